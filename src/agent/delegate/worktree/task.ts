import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { builtInPrompt } from '../../../context/built-in-prompt.ts'
import { messageOf, UsageError } from '../../../core/errors.ts'
import { escapeRegExp, oneLine } from '../../../core/text.ts'
import type { Checkout } from '../../../project/checkout.ts'
import { printable } from '../../../system/file-names.ts'
import { isInside } from '../../../system/paths.ts'
import { listIgnored } from '../../../worktrees/files.ts'
import { gitOf } from '../../../worktrees/places.ts'
import type { Worktree } from '../../../worktrees/worktree.ts'
import type { Turn } from '../../turn.ts'
import { createWorktree, inWorktree, keepIfChanged, removeWorktree } from './enter.ts'
import { merge } from './merge.ts'

/** Names what git ignores in the checkout, unless a `worktree_start` handler has supplied it. The shallowest come first. */
async function whatItLacks(root: string, origin: Checkout): Promise<string> {
  const ignored = await listIgnored(origin.root, gitOf(origin).dir).catch(() => [])
  const depthOf = (name: string): number => name.split('/').filter(Boolean).length
  const names = ignored.filter((name) => !existsSync(join(root, name))).sort((a, b) => depthOf(a) - depthOf(b))
  if (names.length === 0) return ''
  return ` The checkout has these, and your copy lacks them: ${oneLine(names.map(printable).join(', '), 500)}`
}

/** The parent writes of its own checkout, where the sub-agent may change nothing. */
export async function briefed(turn: Turn, prompt: string): Promise<{ turn: Turn; prompt: string }> {
  const { root, origin } = turn.context.project
  if (!origin) return { turn, prompt }
  const note = builtInPrompt('worktree').replace(/\{(\w+)\}/g, (_, name) => (name === 'worktree' ? root : origin.root))
  const paths = new RegExp(`(?<![\\w./-])(?:${escapeRegExp(root)}|${escapeRegExp(origin.root)})(?![\\w-]|\\.\\w)`, 'g')
  return {
    turn: { ...turn, systemPrompt: `${turn.systemPrompt}\n\n${note}${await whatItLacks(root, origin)}` },
    prompt: prompt.replace(paths, () => root),
  }
}

/**
 * Runs a sub-agent's work in a new worktree, and gives the function that merges what it changed, which must be called.
 * @param parent the turn that the merge is an edit of
 */
export async function inOwnWorktree<T>(
  parent: Turn,
  turn: Turn,
  work: (turn: Turn) => Promise<T>,
): Promise<() => Promise<T>> {
  const { agent } = turn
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
  return () => mergeOrKeep(parent, turn, worktree, result)
}

async function mergeOrKeep<T>(parent: Turn, { agent, signal }: Turn, worktree: Worktree, result: T): Promise<T> {
  try {
    await merge({ ...parent, signal, asker: `The merge of ${agent.name}` }, worktree)
  } catch (error) {
    const kept = (await keepIfChanged(agent, worktree, messageOf(error))) ?? messageOf(error)
    if (signal.aborted && !parent.running?.addToResult(kept)) parent.agent.pendingContext.push(kept)
    throw new Error(
      `${kept}\n\nThe sub-agent's reply was:\n${typeof result === 'string' ? result : JSON.stringify(result)}`,
    )
  }
  removeWorktree(agent, worktree)
  return result
}
