import { relative } from 'node:path'
import { eitherSignal } from '../../core/async.ts'
import { callDetails } from '../../core/messages.ts'
import { isProtectedName } from '../../policy/protected-paths.ts'
import { reservationOf } from '../../policy/reserved-ports.ts'
import { withoutSecrets } from '../../sandbox/environment.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Supervisor } from '../../sandbox/supervisor.ts'
import { commandEnv } from '../../settings/settings.ts'
import { shortPath } from '../../system/paths.ts'
import type { Shell } from '../../tools/tool.ts'
import type { Turn } from '../turn.ts'
import { authorize, type ProposedCall } from './approval.ts'
import { profileOf, sandboxOf } from './sandbox.ts'

/** What a command wants on its way is judged as a call of its own. */
function supervisorFor(turn: Turn, command: string): Supervisor {
  const { agent, call: id = 'sandbox' } = turn
  const judged = (signal: AbortSignal, call: Omit<ProposedCall, 'id' | 'readOnly'>): Promise<void> =>
    eitherSignal(
      signal,
      agent.signal,
      async (either) => void (await authorize({ ...turn, signal: either }, { ...call, id, readOnly: false })),
    )
  return {
    mayReach: (host, signal) =>
      judged(signal, {
        name: 'network',
        args: { host, command },
        effects: { hosts: [host] },
        question: { title: `Let this command reach ${host}?`, detail: command },
      }),
    mayKeep(path, aside) {
      const [name, newName] = [path, aside].map((each) => shortPath(each, agent.cwd))
      const detail = `This was running in the sandbox: ${command}\n\nUntil you agree, it is kept as ${newName}.`
      return judged(turn.signal, {
        name: 'write',
        args: { path },
        details: callDetails('edit', `${name}`, path),
        effects: { writes: [path] },
        // A repository need not be called .git, and the policy goes by names.
        mustAsk: isProtectedName(relative(turn.context.project.root, path)) ? undefined : 'git would obey it',
        question: { title: `${name} has appeared. Keep it?`, detail },
      })
    },
    reservationOf: (port) => reservationOf(port, agent.host.portUsers()),
    warn: (text) => agent.main.notify('warning', text),
    moved(root, moves) {
      // What /undo takes back of a worktree is its merge.
      if (!turn.worktree && turn.settings.options.checkpoints) agent.tracker.recordGit(root, moves)
    },
  }
}

/**
 * How to run a command in the agent's sandbox.
 * @param ownFolder one that it may write and the model's commands may not, which takes a sandbox apart from theirs
 */
export function confinedShell(
  turn: Turn,
  command: string,
  {
    env = commandEnv(turn.settings),
    ownFolder,
    isReadOnly,
  }: { env?: NodeJS.ProcessEnv; ownFolder?: string; isReadOnly?: boolean } = {},
): Shell {
  const { agent, context, settings } = turn
  const profile = profileOf(agent, settings, context)
  if (isReadOnly) profile.isReadOnly = true
  if (ownFolder) profile.write = [...profile.write, ownFolder]
  const guards = { profile, supervisor: supervisorFor(turn, command) }
  const sandbox = (): Sandbox => sandboxOf(agent, context.project, ownFolder)
  return {
    launch: (argv, options, onChunk) => sandbox().run(guards, argv, options, onChunk),
    confinement: isReadOnly ? 'read-only' : 'sandbox',
    program: settings.options.shell,
    env: withoutSecrets(profile, env),
    explain: (output, ok) => (agent.signal.aborted ? undefined : sandbox().explain(command, output, ok)),
  }
}
