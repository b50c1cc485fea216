import type { Checkout } from '../project/checkout.ts'
import { lookUpSession } from '../store/session-index.ts'
import { statOf } from '../system/files.ts'
import { nameOfWorktree } from './places.ts'

/**
 * Where a saved session goes on, if a named worktree decides that: its user kept that work apart on purpose.
 * So one from a worktree returns to it, and one from the checkout is not drawn into a worktree.
 */
export function placeOfSession(
  id: string,
  here: Checkout,
): { cwd: string; root: string; worktree?: string } | undefined {
  const last = lookUpSession(id)?.locations.at(-1)
  if (!last || !statOf(last.root)) return undefined
  const worktree = nameOfWorktree(last.root)
  if (!worktree && !(nameOfWorktree(here.root) && last.mainRoot === here.mainRoot)) return undefined
  const cwd = last.root === here.root ? here.cwd : statOf(last.cwd) ? last.cwd : last.root
  return { cwd, root: last.root, worktree }
}
