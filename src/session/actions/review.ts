// Reviewing and reverting in an open session.

import { Unfinished } from '../../changes/restore/restore.ts'
import { type DiffScope, digestOf } from '../../changes/review/diff.ts'
import { revert } from '../../changes/review/revert.ts'
import { type Compared, changesIn } from '../../changes/review/scopes.ts'
import { messageOf } from '../../core/errors.ts'
import { printable } from '../../system/file-names.ts'
import type { Parts } from '../parts.ts'
import { warnOfGit } from './restoring.ts'

/** Once the scans that are under way have been recorded. */
export async function currentChanges(
  { agents, config, workspace }: Parts,
  scope: DiffScope,
  signal: AbortSignal,
): Promise<Compared> {
  await agents.main.tracker.settle()
  const { isTrusted } = config.trust
  return changesIn({ log: agents.log, checkout: await workspace.checkout(), isTrusted }, scope, signal)
}

/** Reverts the file whose changes have this digest, or one of its hunks, unless it has changed since it was shown. */
export async function revertShown(
  parts: Parts,
  { scope, digest, hunk }: { scope: DiffScope; digest: string; hunk?: number },
  signal: AbortSignal,
): Promise<void> {
  const compared = await currentChanges(parts, scope, signal)
  const file = compared.files.find((each) => digestOf(each) === digest)
  if (!file) throw new Error('That file has changed since it was shown, so nothing was reverted.')
  const { root } = await parts.workspace.checkout()
  const moves = await revert(parts.agents.log, root, compared, file, hunk).catch((cause) => {
    if (cause instanceof RangeError || cause instanceof Unfinished) throw cause
    throw new Error(`${printable(file.path)} cannot be reverted: ${messageOf(cause).replace(/\.?$/, '.')}`)
  })
  if (scope !== 'git') await warnOfGit(parts, moves)
}
