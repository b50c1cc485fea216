import { messageOf } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'
import { shortPath } from '../system/paths.ts'
import { sweep } from '../worktrees/leftovers.ts'
import type { Parts } from './parts.ts'

/** Names the worktrees of this repository that hold work which was never merged. */
export async function nameLeftovers({ workspace, events }: Parts): Promise<void> {
  const checkout = await workspace.checkout()
  try {
    for (const { id, path, task } of checkout.git ? await sweep(checkout) : []) {
      const text = `The worktree ${id}${task && ` (${oneLine(task)})`} has changes that were never merged`
      events.notify('warning', `${text}: ${shortPath(path)}. See /worktrees.`)
    }
  } catch (error) {
    events.notify('warning', `Cannot look for leftover worktrees: ${messageOf(error)}`)
  }
}
