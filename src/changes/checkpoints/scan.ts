// Walks a checkout, and stores what has changed since the last walk.
import { lstatSync, type Stats } from 'node:fs'
import { dirname, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { withCommas } from '../../core/text.ts'
import type { Checkout } from '../../project/checkout.ts'
import { attempt } from '../../system/attempt.ts'
import { uptimeMs } from '../../system/clock.ts'
import { namesIn, onDisk } from '../../system/file-names.ts'
import { cacheDir, dataDir, realPath } from '../../system/paths.ts'
import { isTemporary } from '../../system/temporary.ts'
import type { BlobStore } from './blob-store.ts'
import type { Committed } from './committed.ts'
import { countTracked } from './git-state.ts'
import { IgnoreRules } from './ignore-rules.ts'
import { isUnchanged, type Node } from './tree.ts'
import {
  asCommitted,
  isGone,
  keep,
  lagOf,
  MAX_FILE_BYTES,
  MAX_NEW_BYTES,
  reasonOf,
  UNKNOWN,
  unkept,
} from './version.ts'
import type { Watcher } from './watcher.ts'

/** A large folder outside git, such as a home, is seldom one project. */
const MAX_PATHS = { inGit: 600_000, elsewhere: 100_000 }
/** With less than this to read, copying it is as quick as asking git what it has. */
const WORTH_ASKING = { files: 5000, bytes: 50_000_000 }
/** An ignored folder that holds more than this is not looked into. */
const IGNORED_FOLDER = { paths: 1000, bytes: 50_000_000 }
const PAUSE_EVERY_MS = 30

export class TooManyFiles extends Error {}

/** What an ignored folder may still hold. */
interface Allowance {
  paths: number
  bytes: number
  /** It has a CACHEDIR.TAG, which says that its files can be made again. */
  isCache?: boolean
}

/** Where a path is: under some rules, or inside an ignored folder. */
type Within = IgnoreRules | Allowance

const isSpent = (within: Within): boolean => !(within instanceof IgnoreRules) && (within.paths < 0 || within.bytes < 0)

/** A file is read some time after it was looked at. Its time says whose change it is, so it must go with what was read. */
function noteLaterChange(path: string, node: Node): void {
  const ctimeMs = attempt(() => lstatSync(onDisk(path)).ctimeMs)
  if (ctimeMs && ctimeMs !== node.ctimeMs) Object.assign(node, { ctimeMs, isStale: true })
}

export interface ScanOptions {
  signal?: AbortSignal
  /** It is kept up to date by the scan. */
  watcher?: Watcher
  /** Skips the folders that the watcher vouches for. */
  isQuick?: boolean
}

export class Scan {
  readonly startedMs = Date.now()
  /** The folders that hold a `.git`. */
  readonly repositories: string[] = []
  /** The ignored folders that were too large to look into. */
  readonly unwatched: string[] = []
  /** How many files and folders it came across. */
  paths = 0
  /** Without their `Stats`, which would take more memory than all the rest. */
  private readonly unread: { path: string; mode: number; node: Node }[] = []
  private readonly ownFolders = [dataDir(), cacheDir()].map(realPath)
  private maxPaths = MAX_PATHS.elsewhere
  private pausedAt = uptimeMs()

  constructor(
    private readonly store: BlobStore,
    private readonly committed: Committed,
    private readonly options: ScanOptions,
  ) {}

  async run(root: string, git: Checkout['git'], old: Node | undefined): Promise<Node> {
    const rules = git ? IgnoreRules.DEFAULT.with(join(git.commonDir, 'info', 'exclude'), root) : IgnoreRules.DEFAULT
    const { watcher, isQuick } = this.options
    if (git) this.maxPaths = MAX_PATHS.inGit
    if (git && !old) this.checkCount(countTracked(git.dir))
    await watcher?.catchUp()
    const tree = await this.watched(root, lstatSync(root), old, rules, (stats) => this.folder(root, stats, old, rules))
    const unread = await this.leaveToGit(root)
    let bytes = 0
    // The smallest first, so that a heap of data does not crowd out the source.
    for (const { path, mode, node } of unread.sort((a, b) => a.node.size - b.node.size)) {
      const stats = { mode, ino: node.ino, size: node.size, mtimeMs: node.mtimeMs, ctimeMs: node.ctimeMs }
      bytes += stats.size
      const isSurplus = bytes > MAX_NEW_BYTES && stats.size <= MAX_FILE_BYTES
      node.version = isSurplus ? unkept(stats, 'surplus') : keep(this.store, path, stats)
      if (node.version === null || reasonOf(node.version) === 'failed') node.isStale = true
      if (old) noteLaterChange(path, node)
      if (this.isPauseDue) await this.pause()
    }
    if (!isQuick) watcher?.noteFullScan(this.startedMs)
    return tree
  }

  /** Gives the files that still have to be read. */
  private async leaveToGit(root: string): Promise<Scan['unread']> {
    const small = this.unread.filter(({ node }) => node.size <= MAX_FILE_BYTES)
    const bytes = small.reduce((sum, { node }) => sum + node.size, 0)
    if (small.length < WORTH_ASKING.files && bytes < WORTH_ASKING.bytes) return this.unread
    const files = new Map(small.map(({ path, node }) => [path.slice(root.length + 1), node]))
    const objects = await this.committed.objectsOf(files)
    return this.unread.filter(({ mode, node }) => {
      const object = objects.get(node)
      if (object) node.version = asCommitted(mode, object, node.size)
      return !object
    })
  }

  private checkCount(paths: number): void {
    if (paths > this.maxPaths) throw new TooManyFiles(`it has over ${withCommas(this.maxPaths)} files and folders`)
  }

  private get isPauseDue(): boolean {
    return uptimeMs() - this.pausedAt > PAUSE_EVERY_MS
  }

  /** The calls to the file system block, as that is several times faster. This lets keys and signals in. */
  private async pause(): Promise<void> {
    await setImmediate()
    this.options.signal?.throwIfAborted()
    this.pausedAt = uptimeMs()
  }

  private nodeOf({ ino, size, mtimeMs, ctimeMs, birthtimeMs, nlink }: Stats, version: string): Node {
    const isStale = ctimeMs > this.startedMs - lagOf(ctimeMs)
    const bornMs = nlink === 1 ? birthtimeMs : 0
    return { version, ino, size, mtimeMs, ctimeMs, isStale, bornMs, onDisk: undefined }
  }

  private file(path: string, stats: Stats, old: Node | undefined, within: Within): Node {
    const isLarge = stats.size > MAX_FILE_BYTES
    if (!(within instanceof IgnoreRules))
      within.bytes -= isLarge ? (within.isCache ? Number.POSITIVE_INFINITY : 0) : stats.size
    // What is written through its other name is not reported here.
    if (stats.nlink > 1) this.options.watcher?.markDirty(dirname(path))
    if (isUnchanged(old, stats)) return old
    const node = this.nodeOf(stats, UNKNOWN)
    if (isLarge || !(stats.isFile() || stats.isSymbolicLink()))
      node.isIgnored = !(within instanceof IgnoreRules) || within.ignores(path)
    this.unread.push({ path, mode: stats.mode, node })
    return node
  }

  /** Reads a folder under the watcher's eye, or takes the watcher's word that there is no need. */
  private async watched(
    path: string,
    stats: Stats,
    old: Node | undefined,
    within: Within,
    read: (stats: Stats) => Promise<Node>,
  ): Promise<Node> {
    const { watcher, isQuick } = this.options
    if (!watcher) return read(stats)
    // An ignored folder is skipped whole or not at all, since all that it holds counts against its allowance.
    const rules = within instanceof IgnoreRules ? within.stamp : 'ignored'
    const known = isQuick && within instanceof IgnoreRules && watcher.recall(path, stats, old, rules)
    if (known) {
      this.paths += known.paths
      this.repositories.push(...known.repositories)
      this.unwatched.push(...known.unwatched)
      return known.node
    }
    const [paths, repositories, unwatched] = [this.paths, this.repositories.length, this.unwatched.length]
    const node = await read(watcher.enter(path, stats, old) ? lstatSync(onDisk(path)) : stats)
    watcher.leave(path, {
      node,
      rules,
      paths: this.paths - paths,
      repositories: this.repositories.slice(repositories),
      unwatched: this.unwatched.slice(unwatched),
    })
    return node
  }

  private subfolder(path: string, stats: Stats, old: Node | undefined, within: Within): Node | Promise<Node> {
    if (path.endsWith('/.git')) return isUnchanged(old, stats) ? old : this.nodeOf(stats, unkept(stats, 'git'))
    return this.watched(path, stats, old, within, (now) => this.unlessIgnored(path, now, old, within))
  }

  private async unlessIgnored(path: string, stats: Stats, old: Node | undefined, within: Within): Promise<Node> {
    if (!(within instanceof IgnoreRules && within.ignores(`${path}/`))) return this.folder(path, stats, old, within)
    if (old?.isIgnored && isUnchanged(old, stats)) {
      this.unwatched.push(path)
      return old
    }
    const allowance = { ...IGNORED_FOLDER }
    const [unread, repositories, paths] = [this.unread.length, this.repositories.length, this.paths]
    const node = await this.folder(path, stats, old, allowance)
    if (!isSpent(allowance)) return node
    this.unread.length = unread
    this.repositories.length = repositories
    this.paths = paths
    this.unwatched.push(path)
    return { ...this.nodeOf(stats, unkept(stats, 'ignored')), isIgnored: true }
  }

  private async folder(path: string, stats: Stats, old: Node | undefined, outer: Within): Promise<Node> {
    if (this.isPauseDue) await this.pause()
    const known = isUnchanged(old, stats) ? old.children : undefined
    let names: string[]
    try {
      names = known ? [...known.keys()] : namesIn(path).filter((name) => !isTemporary(name))
    } catch {
      return { ...this.nodeOf(stats, unkept(stats, 'failed')), isStale: true }
    }
    const within = this.enter(path, names, outer)
    if (isSpent(within)) return this.nodeOf(stats, UNKNOWN)

    const prefix = path === '/' ? path : `${path}/`
    // Only copied once a child has changed, which is rare.
    let children = known ?? new Map<string, Node>()
    for (const name of names) {
      const before = old?.children?.get(name)
      const at = before?.onDisk ?? onDisk(prefix + name)
      let node: Node | undefined
      try {
        const found = lstatSync(at)
        const child = typeof at === 'string' ? at : prefix + name
        if (!found.isDirectory()) node = this.file(child, found, before, within)
        else if (!this.ownFolders.includes(child)) node = await this.subfolder(child, found, before, within)
      } catch (error) {
        if (error instanceof TooManyFiles || this.options.signal?.aborted) throw error
        if (!isGone(error)) node = { version: UNKNOWN, ino: 0, size: 0, mtimeMs: 0, ctimeMs: 0 }
      }
      if (isSpent(within)) break
      if (node) node.onDisk = at
      if (known && node === before) continue
      if (children === known) children = new Map(known)
      if (node) children.set(name, node)
      else children.delete(name)
    }
    return old && children === known ? old : { ...this.nodeOf(stats, stats.mode.toString(8)), children }
  }

  /** Counts a folder's names against the limits, and gives what holds inside it. */
  private enter(path: string, names: string[], outer: Within): Within {
    this.paths += names.length
    if (names.includes('.git')) this.repositories.push(path)
    if (!(outer instanceof IgnoreRules)) {
      outer.paths -= names.length
      outer.isCache ||= names.includes('CACHEDIR.TAG')
      return outer
    }
    this.checkCount(this.paths)
    return names.includes('.gitignore') ? outer.with(join(path, '.gitignore'), path) : outer
  }
}
