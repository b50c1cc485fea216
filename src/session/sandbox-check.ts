import { homedir } from 'node:os'
import { messageOf, UsageError } from '../core/errors.ts'
import { findConfiner } from '../sandbox/availability.ts'
import { listDir } from '../system/files.ts'
import { isInside, realPath, uninspectedDir } from '../system/paths.ts'
import type { Parts } from './parts.ts'

/** Before any config is read, in case a killed Rille's command has planted one. */
export async function inspectAfterCrash({ events }: Parts): Promise<void> {
  if (listDir(uninspectedDir()).length === 0) return
  for (const text of await (await import('../sandbox/after-crash.ts')).inspectAfterCrash())
    events.notify('warning', text)
}

/** What can be known against the sandbox without starting it. */
function plainProblem({ workspace: { knownCheckout } }: Parts): string | undefined {
  if (knownCheckout && isInside(knownCheckout.root, realPath(homedir())))
    return 'it never lets commands write to all of your home folder. Start Rille in a project.'
  const found = findConfiner(knownCheckout?.root)
  return 'problem' in found ? found.problem : undefined
}

/** Starts the main agent's sandbox, which proves it. Gives why it does not work, if it does not. */
export async function sandboxProblem(parts: Parts): Promise<string | undefined> {
  const { agents, config, workspace } = parts
  const checkout = workspace.knownCheckout ?? (await workspace.checkout())
  const problem = plainProblem(parts)
  if (problem) return problem
  const { main } = agents
  try {
    const { sandboxOf, profileOf } = await import('../agent/calls/sandbox.ts')
    const sandbox = sandboxOf(main, checkout)
    await sandbox.inspect()
    await sandbox.prepare(profileOf(main, config.settings, workspace.context))
    return undefined
  } catch (error) {
    return main.signal.aborted ? undefined : messageOf(error)
  }
}

/**
 * In sandbox mode, makes sure of the sandbox. Without one, the chat goes on in `edit` and says why,
 * as does a session whose mode nobody chose. All else refuses.
 * @param quickly look only at what costs no time
 */
export async function requireSandbox(parts: Parts, { quickly = false } = {}): Promise<void> {
  const { config, events, frontEnd, options } = parts
  if (config.settings.options.mode !== 'sandbox') return
  const problem = quickly ? plainProblem(parts) : await sandboxProblem(parts)
  if (!problem || config.preferences.lacksSandbox) return
  config.preferences.defaultMode = 'edit'
  config.preferences.lacksSandbox = frontEnd.screen !== undefined && options.mode !== 'sandbox'
  config.refresh()
  if (config.settings.options.mode === 'sandbox') throw new UsageError(`The sandbox cannot be used: ${problem}`)
  events.notify('warning', `The mode is edit, so commands ask first. The sandbox cannot be used: ${problem}`)
}

/** Whenever the mode becomes `sandbox`, starts it in the background, so that neither the prompt nor the first command waits. */
export function startSandboxEarly(parts: Parts): void {
  let mode: string | null = null
  const start = (): void => {
    // One that a turn has started is left alone: inspecting it now would blame a job for what a ! command is making.
    if (!parts.agents.main.sandbox) requireSandbox(parts).catch(() => {})
  }
  parts.events.subscribe((event) => {
    if (event.type !== 'session.updated' || event.session.mode === mode) return
    mode = event.session.mode
    if (mode === 'sandbox') setTimeout(start, 300).unref()
  })
}
