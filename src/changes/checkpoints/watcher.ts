// Tells a scan which folders it may skip, because inotify has reported nothing in or below them since the last one.
// inotify misses writes through a memory map or through a new hard link, so the tracker also scans in full.
import { type FSWatcher, type Stats, statfsSync, watch } from 'node:fs'
import { dirname } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { codeOf } from '../../core/errors.ts'
import { attempt } from '../../system/attempt.ts'
import { onDisk } from '../../system/file-names.ts'
import { textOf } from '../../system/files.ts'
import { isUnchanged, type Node } from './tree.ts'

/** Below this, a scan is too quick to be worth sparing. */
const MIN_PATHS = 5000
/** Editors and build tools need the rest of the user's watches. */
const SHARE_OF_WATCHES = 1 / 4
/** Those that only this kernel writes to: ext4, XFS, Btrfs, tmpfs, F2FS, overlayfs, ZFS and bcachefs. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x1021994, 0xf2f52010, 0x794c7630, 0x2fc12fc1, 0xca451a4e]

const limitOf = (name: string): number => Number(textOf(`/proc/sys/fs/inotify/${name}`) ?? 0)

const isLocal = (path: string): boolean =>
  LOCAL_FILE_SYSTEMS.includes(attempt(() => statfsSync(onDisk(path)).type) ?? 0)

/** All watchers of a process share one queue in the kernel, so these count for all of them. */
const shared = { watches: 0, events: 0 }

/** What a scan found in a folder and all below it. */
export interface Findings {
  node: Node
  /** The stamp of the ignore rules that held around it. */
  rules: string
  paths: number
  repositories: string[]
  unwatched: string[]
}

interface Folder {
  handle?: FSWatcher
  /** Something may have changed in or below it since a scan last entered it. */
  isDirty: boolean
  findings?: Findings
  /** The number of that scan. */
  scan: number
}

export class Watcher {
  /** A change that is not reported has been seen all the same if it was made before this time. */
  checkedMs = Date.now()
  private readonly folders = new Map<string, Folder>()
  private readonly localDevices = new Map<number, boolean>()
  private mounts?: string
  private events = shared.events
  private scans = 0
  private isClosed = false

  constructor(
    private readonly maxWatches = limitOf('max_user_watches') * SHARE_OF_WATCHES,
    private readonly maxQueued = limitOf('max_queued_events'),
  ) {}

  static suits(root: string, paths: number): boolean {
    return process.platform === 'linux' && paths >= MIN_PATHS && isLocal(root)
  }

  /** Call it before each scan. It then knows of every change made so far, or has forgotten what it cannot vouch for. */
  async catchUp(): Promise<void> {
    // The kernel queues an event before the call that caused it returns, and Node empties that queue between any two
    // rounds of immediates.
    await setImmediate()
    await setImmediate()
    // Node does not pass on that the queue overflowed, but it can only have if this many events came. Half leaves room
    // for those that Node drops, and those of its other watches.
    const mayHaveOverflowed = shared.events - this.events >= this.maxQueued / 2
    const mounts = textOf('/proc/self/mountinfo')
    if (mayHaveOverflowed || mounts !== this.mounts) {
      for (const folder of this.folders.values()) folder.isDirty = true
      this.localDevices.clear()
    }
    this.events = shared.events
    this.mounts = mounts
    this.scans++
  }

  /** What was found when `old` was made, if all of that still holds. */
  recall(path: string, stats: Stats, old: Node | undefined, rules: string): Findings | undefined {
    const { isDirty, findings } = this.folders.get(path) ?? {}
    return !isDirty && findings?.rules === rules && findings.node === old && isUnchanged(old, stats)
      ? findings
      : undefined
  }

  /** Call it before reading a folder. Says whether the watch is new, in which case `stats` may be out of date. */
  enter(path: string, stats: Stats, old: Node | undefined): boolean {
    if (this.isClosed) return false
    const known = this.folders.get(path)
    const folder: Folder = { handle: known?.handle, isDirty: false, scan: this.scans }
    this.folders.set(path, folder)
    // A watch follows its folder when that is moved, and dies with it, and a new folder may get the same inode.
    if (folder.handle && known?.findings?.node === old && isUnchanged(old, stats)) return false
    this.release(folder)
    folder.handle = this.watch(path, stats)
    if (!folder.handle) this.markDirty(path)
    return folder.handle !== undefined
  }

  leave(path: string, findings: Findings): void {
    const folder = this.folders.get(path)
    if (folder) folder.findings = findings
  }

  /** Has the next scan look into this folder, and so into those above it. */
  markDirty(path: string): void {
    for (let at = path, folder = this.folders.get(at); folder; at = dirname(at), folder = this.folders.get(at)) {
      folder.isDirty = true
      if (at === '/') return
    }
  }

  /** Call it after a scan that skipped nothing. The folders that it did not come to are gone. */
  noteFullScan(startedMs: number): void {
    this.checkedMs = startedMs
    for (const [path, folder] of this.folders) {
      if (folder.scan === this.scans) continue
      this.release(folder)
      this.folders.delete(path)
    }
  }

  /** From here on it spares a scan nothing. */
  close(): void {
    this.isClosed = true
    for (const folder of this.folders.values()) this.release(folder)
    this.folders.clear()
  }

  private watch(path: string, { dev }: Stats): FSWatcher | undefined {
    if (!this.localDevices.has(dev)) this.localDevices.set(dev, isLocal(path))
    if (!this.localDevices.get(dev) || shared.watches >= this.maxWatches) return undefined
    try {
      const handle = watch(onDisk(path), { persistent: false }, () => {
        shared.events++
        this.markDirty(path)
      })
      shared.watches++
      return handle.on('error', () => this.close())
    } catch (error) {
      // The user has run out of watches, so other programs get these back.
      if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EMFILE') this.close()
      return undefined
    }
  }

  private release(folder: Folder): void {
    if (!folder.handle) return
    folder.handle.close()
    folder.handle = undefined
    shared.watches--
    // The kernel queues an event for this too.
    shared.events++
  }
}
