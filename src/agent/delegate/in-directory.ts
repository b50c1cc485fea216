import { callDetails } from '../../core/messages.ts'
import { statOf } from '../../system/files.ts'
import { isInside, realPath, resolvePath } from '../../system/paths.ts'
import { authorize } from '../calls/approval.ts'
import type { Turn } from '../turn.ts'
import { HeldWorktree } from './worktree/held.ts'

/** Runs work with another working directory. Only a worktree that Lua holds becomes a root of its own. */
export async function inDirectory<T>(turn: Turn, given: string, work: (turn: Turn) => Promise<T>): Promise<T> {
  const cwd = realPath(resolvePath(turn.agent.cwd, given))
  if (!statOf(cwd)?.isDirectory()) throw new Error(`There is no folder ${given}.`)
  const there = ({ context, ...rest }: Turn): Promise<T> =>
    work({ ...rest, context: { ...context, project: { ...context.project, cwd } } })
  const held = HeldWorktree.around(turn.agent, cwd)
  if (held) return held.enter(turn, there)
  if (!isInside(turn.context.project.root, cwd)) {
    await authorize(turn, {
      id: turn.call ?? 'task',
      name: 'task',
      args: { cwd },
      details: callDetails('delegate', `in ${cwd}`, cwd),
      effects: { reads: [cwd] },
      readOnly: true,
      question: { title: `Let a sub-agent work in ${cwd}?` },
    })
  }
  return there(turn)
}
