import { dirname, relative, resolve } from 'node:path'
import type { Checkout } from '../../project/checkout.ts'
import type { Version } from '../../store/records.ts'
import { stampOf, statOf } from '../../system/files.ts'
import { directoriesDown, isInside, realPath } from '../../system/paths.ts'
import { BlobStore } from './blob-store.ts'
import { type Base, Committed } from './committed.ts'
import { headOf, stashesOf, type Tracked, trackedIn } from './git-state.ts'
import { Scan, type ScanOptions } from './scan.ts'
import { loadTree, type Node, saveTree } from './tree.ts'
import { blobOf, isLink, lagOf, versionAt } from './version.ts'

/** A whole checkout at one moment, or some single paths. Paths are relative to `root` when inside it. */
export interface Snapshot {
  root: string
  takenMs: number
  /** If a watcher spared it a full scan, it may lack an unreported change that was made since this time. */
  checkedMs?: number
  tree?: Node
  /** Set if the tree leaves files to git. */
  base?: Base
  /** How many files and folders the tree holds. */
  paths?: number
  /** The paths that are watched apart from the tree. */
  files: [path: string, version: Version, stamp?: string][]
  heads: [repository: string, head: string, stashes: string[]][]
  /** The ignored folders that were too large to look into, and the files that git tracks in them. */
  unwatched?: string[]
  tracked?: Tracked
  /** Its blob, and the id of the store that holds it. The first is absent if it could not be stored. */
  hash?: string
  store?: string
}

export const nameIn = (root: string, path: string): string =>
  isInside(root, path) ? relative(root, path) || '.' : path

const versionsOf = (store: BlobStore, root: string, paths: Iterable<string>): Snapshot['files'] =>
  [...new Set(paths)].map((path) => [path, versionAt(store, resolve(root, path))])

/** As `versionsOf`, without reading again what has not changed. Some projects track a whole `node_modules`. */
function trackedVersions(store: BlobStore, root: string, paths: string[], last?: Snapshot): Snapshot['files'] {
  const known = new Map(last?.files.map((file) => [file[0], file]))
  return [...new Set(paths)].map((name) => {
    const [path, old] = [resolve(root, name), known.get(name)]
    const stats = statOf(path)
    const blob = blobOf(old?.[1] ?? null)
    if (stats && blob && old?.[2] === stampOf(stats) && store.has(blob, stats.size)) return old
    const isSettled = stats && stats.ctimeMs < Date.now() - lagOf(stats.ctimeMs)
    const version = versionAt(store, path)
    return [name, version, isSettled && !isLink(version) ? stampOf(stats) : '']
  })
}

function saved(store: BlobStore, snapshot: Snapshot): Snapshot {
  const tree = snapshot.tree && saveTree(store, snapshot.tree)
  if (snapshot.tree && !tree) return snapshot
  return { ...snapshot, store: store.id, hash: store.put(Buffer.from(JSON.stringify({ ...snapshot, tree }))) }
}

/** @param store the one that has to hold all of it. Without it, any will do. */
export function loadSnapshot(hash: string | undefined, store?: BlobStore): Snapshot | undefined {
  const read = (blob: string): Buffer | undefined => (store ? store.get(blob) : BlobStore.read(blob))
  const content = hash && /^[\da-f]{64}$/.test(hash) ? read(hash) : undefined
  if (!content) return undefined
  const snapshot: Snapshot = JSON.parse(String(content))
  const has = (blob: string, size: number): boolean => store?.has(blob, size) ?? true
  return !snapshot.tree || loadTree(snapshot.tree, read, has) ? snapshot : undefined
}

/** Some files, wherever they are, and the folders that would have to be made for them. */
export function snapshotFiles(store: BlobStore, checkout: Checkout, paths: string[]): Snapshot {
  const root = realPath(checkout.root)
  const folders = paths.flatMap((path) => directoriesDown('/', dirname(path)).filter((dir) => !statOf(dir)))
  const names = [...folders, ...paths].map((path) => nameIn(root, path))
  return saved(store, { root, takenMs: Date.now(), files: versionsOf(store, root, names), heads: [] })
}

/**
 * @param before the snapshot that it will be compared with
 * @param latest one whose unchanged files need not be read again. Without it, the store's latest is checked and used.
 */
export async function snapshotCheckout(
  store: BlobStore,
  checkout: Checkout,
  { before, latest, ...options }: { before?: Snapshot; latest?: Snapshot } & ScanOptions = {},
): Promise<Snapshot> {
  const root = realPath(checkout.root)
  const isAtHand = latest?.store === store.id && latest.root === root
  const last = isAtHand ? latest : loadSnapshot(store.labelled(root), store)
  const committed = new Committed(root, checkout.git?.dir, last?.base, options.signal)
  if (await committed.followHead(last?.tree)) options.isQuick = false
  const scan = new Scan(store, committed, options)
  const { result: snapshot, isStored } = await store.inBulk(async () => {
    const tree = await scan.run(root, checkout.git, last?.tree)
    const tracked = await trackedIn(scan.unwatched, { ...checkout, root }, last?.tracked)
    const files = trackedVersions(store, root, [...tracked.paths, ...(before?.tracked?.paths ?? [])], last)
    const heads = scan.repositories.map((folder): Snapshot['heads'][number] => [
      nameIn(root, folder),
      headOf(folder),
      stashesOf(folder),
    ])
    const unwatched = scan.unwatched.map((folder) => nameIn(root, folder))
    const times = { takenMs: scan.startedMs, checkedMs: options.isQuick ? options.watcher?.checkedMs : undefined }
    return saved(store, {
      root,
      ...times,
      tree,
      base: committed.base,
      paths: scan.paths,
      files,
      heads,
      unwatched,
      tracked,
    })
  })
  // It still tells what changes, but the next one does not build on it.
  if (!isStored) return { ...snapshot, hash: undefined, store: undefined }
  const { tree, base, tracked } = snapshot
  if (snapshot.hash && (tree !== last?.tree || base !== last?.base || tracked?.stamp !== last?.tracked?.stamp))
    store.label(root, snapshot.hash)
  return snapshot
}

/** The same paths as they are now. */
export async function snapshotAgain(store: BlobStore, checkout: Checkout, before: Snapshot): Promise<Snapshot> {
  if (before.tree) return snapshotCheckout(store, checkout, { before })
  const paths = before.files.map(([path]) => path)
  return {
    root: checkout.root,
    takenMs: Date.now(),
    files: versionsOf(store, realPath(checkout.root), paths),
    heads: [],
  }
}
