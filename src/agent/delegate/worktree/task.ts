import { builtInPrompt } from '../../../context/built-in-prompt.ts'
import { messageOf, UsageError } from '../../../core/errors.ts'
import { escapeRegExp } from '../../../core/text.ts'
import { isInside } from '../../../system/paths.ts'
import type { Turn } from '../../turn.ts'
import { createWorktree, inWorktree, keepIfChanged, removeWorktree } from './enter.ts'
import { merge } from './merge.ts'

/** The parent writes of its own checkout, where the sub-agent may change nothing. */
export function briefed(turn: Turn, prompt: string): { turn: Turn; prompt: string } {
  const { root, origin } = turn.context.project
  if (!origin) return { turn, prompt }
  const note = builtInPrompt('worktree').replace(/\{(\w+)\}/g, (_, name) => (name === 'worktree' ? root : origin.root))
  const paths = new RegExp(`(?<![\\w./-])(?:${escapeRegExp(root)}|${escapeRegExp(origin.root)})(?![\\w-]|\\.\\w)`, 'g')
  return {
    turn: { ...turn, systemPrompt: `${turn.systemPrompt}\n\n${note}` },
    prompt: prompt.replace(paths, () => root),
  }
}

/**
 * Runs a sub-agent's work in a new worktree, and merges what it changed.
 * @param parent the turn that the merge is an edit of
 */
export async function inOwnWorktree<T>(parent: Turn, turn: Turn, work: (turn: Turn) => Promise<T>): Promise<T> {
  const { agent, signal } = turn
  const { root, cwd } = turn.context.project
  if (!isInside(root, cwd)) throw new UsageError(`A worktree cannot hold ${cwd}, which is outside the checkout.`)
  const worktree = await createWorktree(turn, agent.options.task ?? '')
  const there = inWorktree(turn, worktree)
  agent.cwd = there.context.project.cwd
  let result: T
  try {
    // Nothing may still be writing when its changes are read.
    result = await work(there).finally(() => agent.endWhatItStarted())
  } catch (error) {
    const kept = await keepIfChanged(agent, worktree, `${agent.name} did not finish, so nothing was merged.`)
    if (kept && !parent.running?.addToResult(kept)) parent.agent.pendingContext.push(kept)
    throw error
  }
  try {
    await merge({ ...parent, signal, asker: `The merge of ${agent.name}` }, worktree)
  } catch (error) {
    const kept = (await keepIfChanged(agent, worktree, messageOf(error))) ?? messageOf(error)
    if (signal.aborted) parent.running?.addToResult(kept)
    throw new Error(
      `${kept}\n\nThe sub-agent's reply was:\n${typeof result === 'string' ? result : JSON.stringify(result)}`,
    )
  }
  removeWorktree(agent, worktree)
  return result
}
