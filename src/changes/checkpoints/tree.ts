// A checkout's files as a tree of hashes. A folder in which nothing changed is neither stored again nor compared.
import type { Stats } from 'node:fs'
import type { Version } from '../../store/records.ts'
import type { BlobStore } from './blob-store.ts'
import { blobOf } from './version.ts'

export interface Node {
  version: Version
  /** While these four stay the same, the path is not read again. */
  ino: number
  size: number
  mtimeMs: number
  ctimeMs: number
  /** The four prove nothing: it was changed just as it was read, or its content is not in the store. */
  isStale?: boolean
  /** Nothing of it was kept, and git ignores it. */
  isIgnored?: boolean
  /** When it was made, unless it has another name as well. */
  bornMs?: number
  /** Absent for a folder that is not looked into. */
  children?: Map<string, Node>
  /** The blob that lists the children. */
  listing?: string
  /** Its path as `node:fs` takes it. Making that anew would take a tenth of a scan. */
  onDisk?: string | Buffer
}

export const isSameFile = (a: Node, b: Node | Stats): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino

export const isUnchanged = (old: Node | undefined, stats: Stats): old is Node =>
  old !== undefined && !old.isStale && isSameFile(old, stats)

type StoredNode = Omit<Node, 'children' | 'onDisk'>

/** Stores the listings that are new. Gives nothing if one could not be stored. */
export function saveTree(store: BlobStore, node: Node): StoredNode | undefined {
  if (node.children && !node.listing) {
    const entries = [...node.children].map(([name, child]) => [name, saveTree(store, child)])
    if (entries.every(([, child]) => child)) node.listing = store.put(Buffer.from(JSON.stringify(entries)))
    if (!node.listing) return undefined
  }
  // Naming them is several times quicker than a rest pattern.
  const { version, ino, size, mtimeMs, ctimeMs, isStale, isIgnored, bornMs, listing } = node
  return { version, ino, size, mtimeMs, ctimeMs, isStale: isStale || undefined, isIgnored, bornMs, listing }
}

/** Gives nothing if a listing is missing. `has` says whether a file's content is still stored. */
export function loadTree(
  node: Node,
  read: (hash: string) => Buffer | undefined,
  has: (hash: string, size: number) => boolean,
): Node | undefined {
  const blob = blobOf(node.version)
  if (blob && !has(blob, node.size)) node.isStale = true
  if (!node.listing) return node
  const listing = read(node.listing)
  if (!listing) return undefined
  node.children = new Map(JSON.parse(String(listing)))
  return [...node.children.values()].every((child) => loadTree(child, read, has)) ? node : undefined
}
