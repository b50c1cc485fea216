// What the session, its last turn or anyone at all has changed in the checkout.
import { relative } from 'node:path'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import type { Version } from '../../store/records.ts'
import type { SessionState } from '../../store/session-state.ts'
import { isInside, realPath } from '../../system/paths.ts'
import { requireCheckpoints } from '../checkpoints/blob-store.ts'
import { History, rootsNow } from '../history.ts'
import { changesSince } from '../recover.ts'
import type { ChangeSet, DiffScope } from './diff.ts'
import { sinceCheckpoint } from './since-checkpoint.ts'
import { uncommitted } from './uncommitted.ts'

export interface Reviewed {
  log: SessionState
  checkout: Checkout
  /** No Rille is there to finish its watches. */
  isClosed?: boolean
  /** The filters in the repository's own git config may run. */
  isTrusted?: boolean
}

/** Outside the scope `git`, it has the two versions that were compared, by absolute path and for folders too. */
export type Compared = ChangeSet & { versions?: Map<string, { before: Version; after: Version }> }

async function ignoredAmong(paths: string[], { root, git }: Checkout, signal: AbortSignal): Promise<string[]> {
  const inside = paths.filter((path) => isInside(root, path))
  if (!git || inside.length === 0) return []
  const input = inside.map((path) => `./${relative(root, path)}\0`).join('')
  // It also fails when nothing is ignored.
  const listing = await runGit(['check-ignore', '-z', '--stdin'], { cwd: root, input, signal }).catch(() => '')
  const ignored = new Set(String(listing).split('\0'))
  return inside.filter((path) => ignored.has(`./${relative(root, path)}`))
}

export async function changesIn(
  { log, checkout, isClosed, isTrusted }: Reviewed,
  scope: DiffScope,
  signal: AbortSignal,
): Promise<Compared> {
  if (scope === 'git') return { files: await uncommitted(checkout, signal, isTrusted), ignored: 0 }
  if (log.changes.length + log.openWatches.size === 0) return { files: [], ignored: 0 }
  requireCheckpoints()
  const unlogged = isClosed ? [...log.openWatches.values()] : []
  const found = unlogged.map(async (watch) => ({
    ...(await changesSince(watch, rootsNow(log)(watch.root))),
    time: watch.id,
  }))
  const history = new History(log, await Promise.all(found))
  const net = scope === 'turn' ? history.lastTurn() : history.wholeSession()
  const isSeen = (path: string): boolean => [...log.conversations.values()].some(({ seen }) => seen.has(path))
  const ignored = (await ignoredAmong([...net.files.keys()], checkout, signal)).filter((path) => !isSeen(path))
  for (const path of ignored) net.files.delete(path)
  return { ...(await sinceCheckpoint(net, realPath(checkout.root), signal)), ignored: ignored.length }
}
