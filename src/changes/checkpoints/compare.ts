import type { Changes, FileChange, Version } from '../../store/records.ts'
import type { Snapshot } from './snapshot.ts'
import { isSameFile, type Node } from './tree.ts'
import { blobOf, committedOf, isFolder, lagOf, reasonOf } from './version.ts'

/** With the time of each file's last change, where that is known. */
type Comparison = Omit<Changes, 'type' | 'author'> & { times: Map<FileChange, number> }

const isKept = (version: Version): boolean => Boolean(blobOf(version) ?? committedOf(version))

/** A save empties a file before it gives it a new time. So one that differs and still has its old time is being saved. */
const changedAt = (old: Node | undefined, now: Node, { takenMs }: Snapshot): number =>
  old?.ino === now.ino && old.ctimeMs === now.ctimeMs && !old.isStale ? takenMs : now.ctimeMs

function compareTrees(before: Snapshot, after: Snapshot): Required<Pick<Comparison, 'files' | 'unwatched' | 'times'>> {
  const files: FileChange[] = []
  const times: Comparison['times'] = new Map()
  const unwatched: string[] = []
  const vacated = new Set<number>()
  const arrivals = new Map<FileChange, Node>()

  /** @param folder when the nearest folder above last changed, and when it came there if it is new */
  const visit = (
    path: string,
    old: Node | undefined,
    now: Node | undefined,
    folder: { changed: number; came: number },
  ): void => {
    if (old === now || (old?.listing && old.listing === now?.listing && old.version === now.version)) return
    const [from, to] = [old?.version ?? null, now?.version ?? null]
    // What a build or an install leaves behind is in nobody's way.
    const isBuilt = now?.isIgnored && (from === null || (isFolder(from) && isFolder(to)))
    const isUnignored = old?.isIgnored && isFolder(from) && old.ino === now?.ino
    if (isBuilt || isUnignored) {
      unwatched.push(path)
      return
    }
    // A file that could be kept only one of the two times has two versions, and yet has not changed.
    const isUntouched = old && now && !isFolder(to) && !(blobOf(from) && blobOf(to)) && isSameFile(old, now)
    // What is moved along with its folder keeps its own time.
    const changed = now ? Math.max(changedAt(old, now, after), folder.came) : folder.changed
    if (from !== to && !isUntouched) {
      const change = { path: path || '.', before: from, after: to }
      files.push(change)
      times.set(change, changed)
      if (old) vacated.add(old.ino)
      if (now && now.ino !== old?.ino) arrivals.set(change, now)
    }
    // Of a folder that was not looked into, nothing can be said to be new or gone.
    if ([from, to].some((version) => isFolder(version) && reasonOf(version))) return
    const inside = { changed, came: now?.ino === old?.ino ? folder.came : changed }
    for (const name of new Set([...(old?.children?.keys() ?? []), ...(now?.children?.keys() ?? [])]))
      visit(path ? `${path}/${name}` : name, old?.children?.get(name), now?.children?.get(name), inside)
  }
  visit('', before.tree, after.tree, { changed: 0, came: 0 })

  for (const [change, { ino, bornMs, version }] of arrivals)
    if (isKept(version) && bornMs && bornMs < before.takenMs - lagOf(bornMs) && !vacated.has(ino))
      change.moved_in = true
  return { files, unwatched, times }
}

/** What happened between two snapshots of the same paths. */
export function compare(before: Snapshot, after: Snapshot): Comparison {
  const { files, unwatched, times } = compareTrees(before, after)
  const versions = new Map(after.files.map(([path, version]) => [path, version]))
  for (const [path, version] of before.files) {
    const now = versions.get(path)
    if (now !== undefined && now !== version) files.push({ path, before: version, after: now })
  }
  const headsNow = new Map(after.heads.map(([path, head, stashes]) => [path, { head, stashes }]))
  const heads = before.heads
    .map(([path, head]) => ({ path, before: head, after: headsNow.get(path)?.head ?? head }))
    .filter((head) => head.before !== head.after)
  const stashes = before.heads
    .filter(([path, , stashes]) => String(stashes) !== String(headsNow.get(path)?.stashes ?? stashes))
    .map(([path, , stashes]) => ({ path, before: stashes }))
  const notSeen = [...new Set([...unwatched, ...(after.unwatched ?? [])])]
  return {
    times,
    root: before.root,
    files,
    ...(notSeen.length > 0 && { unwatched: notSeen }),
    ...(heads.length > 0 && { heads }),
    ...(stashes.length > 0 && { stashes }),
  }
}
