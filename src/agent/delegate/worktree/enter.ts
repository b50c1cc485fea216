// Puts a turn's work in a worktree, and decides what becomes of the worktree afterwards.
import { join, relative } from 'node:path'
import type { PastFiles } from '../../../changes/after-turn.ts'
import { eitherSignal } from '../../../core/async.ts'
import type { Project } from '../../../project/identity.ts'
import { shortPath } from '../../../system/paths.ts'
import { gitOf } from '../../../worktrees/places.ts'
import { Worktree } from '../../../worktrees/worktree.ts'
import { Agent } from '../../agent.ts'
import { fire, type Turn } from '../../turn.ts'

/** The turn as it is in a worktree of its checkout. It stays the same project, with the same approvals. */
export function inWorktree(turn: Turn, worktree: Worktree): Turn {
  const { project: origin } = turn.context
  const project: Project = {
    ...origin,
    root: worktree.path,
    cwd: join(worktree.path, relative(origin.root, origin.cwd)),
    git: { ...gitOf(origin), dir: worktree.gitDir },
    origin,
  }
  return { ...turn, worktree, context: { ...turn.context, project } }
}

/** Runs work there for the turn's agent, with a sandbox and jobs of its own but no conversation. */
export async function visit<T>(turn: Turn, worktree: Worktree, work: (turn: Turn) => Promise<T>): Promise<T> {
  const there = inWorktree(turn, worktree)
  const { host, id, options } = turn.agent
  const agent = new Agent(host, there.context.project.cwd, id, turn.agent, options, `worktree ${worktree.id}`)
  try {
    return await eitherSignal(turn.signal, agent.signal, (signal) => work({ ...there, agent, signal }))
  } finally {
    await agent.end()
  }
}

export function createWorktree(turn: Turn, task: string, past?: PastFiles): Promise<Worktree> {
  const { settings, context, signal } = turn
  const setUp = (worktree: Worktree): Promise<unknown> =>
    visit(turn, worktree, (there) =>
      fire(there, 'worktree_start', { path: worktree.path, checkout: context.project.root }),
    )
  return Worktree.create(context.project, {
    task,
    signal,
    past,
    ...(settings.hooks.has('worktree_start') && { setUp }),
  })
}

export function removeWorktree({ host }: Agent, worktree: Worktree): void {
  host.lsp.endServersIn(worktree.path)
  worktree.remove()
}

/** Removes a worktree, unless it holds work. Then it names it to the user, and gives what it said. */
export async function keepIfChanged(agent: Agent, worktree: Worktree, why = ''): Promise<string | undefined> {
  if (!(await worktree.hasWork())) return void removeWorktree(agent, worktree)
  agent.host.lsp.endServersIn(worktree.path)
  worktree.release()
  const whose = agent.name ? `The changes of ${agent.name}` : 'The changes'
  const text = (path: string): string => `${whose} are kept in the worktree ${path}. See /worktrees.`
  // The agent's own row says why.
  agent.main.notify('warning', text(shortPath(worktree.path)))
  return [why, text(worktree.path)].filter(Boolean).join('\n')
}
