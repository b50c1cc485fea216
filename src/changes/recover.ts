// Finds out what happened where a crash or a full disk kept Rille from saying so.
import { lstatSync } from 'node:fs'
import { hostname } from 'node:os'
import { join, resolve } from 'node:path'
import { inspectCheckout } from '../project/checkout.ts'
import type { Changes, Watch } from '../store/records.ts'
import type { SessionLog } from '../store/session-log.ts'
import { listDir } from '../system/files.ts'
import { isRunningSince } from '../system/lock.ts'
import { removeNoted, temporariesDir } from '../system/temporary.ts'
import { endAbandoned } from './activity.ts'
import { changesBetween } from './authors.ts'
import { BlobStore } from './checkpoints/blob-store.ts'
import { loadSnapshot, snapshotAgain } from './checkpoints/snapshot.ts'
import { isFolder, versionAt } from './checkpoints/version.ts'
import { rootsNow } from './history.ts'
import { applyMoves } from './restore/apply.ts'

const NEW_FOLDER = '40700'

/** Those of any Rille that was killed as it wrote a file. */
export function removeTemporaries(): void {
  for (const name of listDir(temporariesDir())) {
    const [pid, host] = name.split('@')
    const link = join(temporariesDir(), name)
    const stats = lstatSync(link, { throwIfNoEntry: false })
    if (stats && host === hostname() && !isRunningSince(Number(pid), stats.mtimeMs)) removeNoted(link)
  }
}

/** What has changed since a watch began. Any of it may be the user's. */
export async function changesSince({ watch, snapshot }: Watch, root: string): Promise<Changes> {
  const nothing: Changes = { type: 'changes', author: 'unknown', root, files: [], watch }
  try {
    const before = loadSnapshot(snapshot)
    if (!before) return { ...nothing, unwatched: ['.'] }
    const after = await snapshotAgain(BlobStore.current(), { ...(await inspectCheckout(root)), root }, before)
    return { ...nothing, ...(await changesBetween({ ...before, root }, after, ''))[0] }
  } catch {
    return { ...nothing, unwatched: ['.'] }
  }
}

export async function finishWatches(log: SessionLog, watches: Watch[]): Promise<void> {
  for (const watch of watches) {
    log.append(log.main, await changesSince(watch, rootsNow(log)(watch.root)))
    endAbandoned(watch.watch)
  }
}

/** Notes as much of a restore that was cut short as the disk shows to be done. */
export function finishRestore(log: SessionLog): void {
  const planned = log.openRestore
  if (!planned) return
  const [store, root] = [BlobStore.current(), rootsNow(log)(planned.root)]
  const files = planned.files.filter(({ path: name, before, after }) => {
    const path = resolve(root, name)
    const now = versionAt(store, path)
    // A folder gets its mode last, and a file that gives way to a folder is removed first.
    const isHalfDone =
      now === null
        ? before && isFolder(before) !== isFolder(after)
        : now === NEW_FOLDER && isFolder(after) && !isFolder(before)
    try {
      if (isHalfDone && now !== after) applyMoves([{ path, from: now, to: after }])
    } catch {
      // It stays as it is, and is named by the next try.
    }
    return versionAt(store, path) === after
  })
  log.record({ ...planned, type: 'restored', files, cut_short: true })
}
