// Commands that the user has typed.
import { UsageError } from '../../core/errors.ts'
import { commandEnv, type Settings } from '../../settings/settings.ts'
import type { ShellResult } from '../../tools/shell.ts'
import type { Turn } from '../turn.ts'

export function requireShell(settings: Settings): void {
  if (settings.options.shell_commands) return
  throw new UsageError(
    'Shell commands are off. Turn them on in /settings, or with agent.set_options { shell_commands = true }.',
  )
}

/** The user typed this command, so no rule has a say in it. It runs code that the model can write, so a sandbox does. */
export async function runVerify(turn: Turn, command: string, onOutput?: (text: string) => void): Promise<ShellResult> {
  const { settings, agent, signal } = turn
  const { runShell } = await import('../../tools/shell.ts')
  const { findSecrets } = await import('./secrets.ts')
  requireShell(settings)
  findSecrets(settings)
  const { launch, env } =
    agent.host.mode() === 'sandbox'
      ? (await import('./confine.ts')).confinedShell(turn, command)
      : { launch: undefined, env: commandEnv(settings) }
  return runShell(
    command,
    { cwd: agent.cwd, signal, launch, env, timeoutMs: settings.options.verify_timeout_ms },
    onOutput,
  )
}
