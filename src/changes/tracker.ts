import { resolve } from 'node:path'
import { oneAtATime, randomId } from '../core/async.ts'
import { messageOf } from '../core/errors.ts'
import type { Warning } from '../core/types.ts'
import type { Checkout } from '../project/checkout.ts'
import type { Moves } from '../sandbox/git/moves.ts'
import type { Changes, FileChange } from '../store/records.ts'
import type { SessionLog } from '../store/session-log.ts'
import { isKeeping } from '../system/keeping.ts'
import { realPath } from '../system/paths.ts'
import type { Job } from '../tools/jobs.ts'
import type { Snapshot } from './checkpoints/snapshot.ts'
import type { Watcher } from './checkpoints/watcher.ts'

interface Watching {
  checkout: Checkout
  snapshot: Snapshot
  /** That of its activity, and of its entry in the log. */
  id: string
}

/** The scan after a command waits this long. It then runs while the model thinks, or the next command's scan serves for both. */
const PUT_OFF_MS = 50

const isEmpty = ({ author, files }: Changes): boolean => author === 'unknown' && files.length === 0

const watching = () => import('./watching.ts')

/**
 * Notes in the main agent's turn what any agent changes. Commands, jobs and sub-agents overlap, so they share one line
 * of snapshots of the checkout, and each change is noted once and in order. If files cannot be kept, it warns, and
 * the work goes on. If the log cannot be written, no more work starts.
 *
 * In a large checkout, the snapshot that a command waits for takes a watcher's word for what has not changed. All others
 * scan in full, so the log is exact before an edit, at the end of a turn, and for /undo.
 */
export class Tracker {
  /** The last snapshot, for as long as a command or a job is running. */
  private watching?: Watching
  /** Spares the next snapshot most of its work. */
  private latest?: Snapshot
  /** Any other watch that is open in the log was cut short. */
  private readonly running = new Set<string>()
  private putOff?: NodeJS.Timeout
  /** Stops the scan that was put off, when something would have to wait for it. */
  private spare = new AbortController()
  /** The checkout, if it is worth watching and a command has run in it in this turn or the one before. */
  private large?: { checkout: Checkout; turn: number }
  private turns = 0
  /** It lasts for one turn, so that an idle Rille holds none of the user's watches. */
  private watcher?: Watcher
  private mayWatch = false
  private commands = 0
  private readonly jobs = new Set<Job>()
  /** Jobs that count as running commands, each with what ends that. */
  private readonly driven = new Map<Job, () => void>()
  private isInTurn = false
  /** Work of Lua's outside any turn, which gets a turn of its own once it changes a file. */
  private ownWork?: { text: string; owner: object }
  private lastOwner?: object
  /** Trying again would cost every command the same wait. */
  private isTooLarge = false
  private readonly inOrder = oneAtATime((work: () => Promise<void>) => work())

  constructor(
    private readonly log: SessionLog,
    private readonly showWarnings: (warnings: Warning[]) => void,
  ) {}

  /**
   * Watches the whole checkout. Call the result once the command has run, with the jobs that it left running,
   * and the one whose changes go on being the command's until it or the turn ends.
   * @param added the workspace's other folders, which are not watched
   */
  async watchCheckout(
    checkout: Checkout,
    signal: AbortSignal,
    added: string[],
  ): Promise<(jobs: Job[], driven?: Job) => Promise<void>> {
    const { beginActivity, endActivity, Watcher } = await watching()
    this.stopSpareScan()
    await this.inOrder(async () => {
      await this.checkpoint(checkout, signal)
      const isLarge = !this.isTooLarge && this.latest && Watcher.suits(this.latest.root, this.latest.paths ?? 0)
      this.large = isLarge ? { checkout, turn: this.turns } : undefined
      this.commands++
    })
    const command = beginActivity({ kind: 'command', session: this.log.id, root: realPath(checkout.root) })
    return (jobs, driven) => {
      if (driven?.isRunning && this.isInTurn && !this.driven.has(driven)) {
        this.driven.set(driven, () => endActivity(command))
        void driven.ended.then(() => this.stopDriving(driven))
      } else endActivity(command)
      return this.inOrder(async () => {
        if (added.length > 0) this.recordUnwatched(checkout, added)
        for (const job of jobs) this.follow(job)
        this.commands--
        if (this.isInTurn) this.scanSoon()
        else await this.checkpoint()
      })
    }
  }

  /** Watches some files, wherever they are. Call the result once they have been written. */
  async watchFiles(checkout: Checkout, paths: string[]): Promise<() => Promise<void>> {
    await this.settle()
    const { BlobStore, beginActivity, compare, endActivity, snapshotAgain, snapshotFiles } = await watching()
    let store: ReturnType<typeof BlobStore.current>
    let snapshot: Snapshot
    try {
      store = BlobStore.forWatching()
      snapshot = snapshotFiles(store, checkout, paths)
    } catch (error) {
      this.warn(checkout, 'edits', error)
      return async () => this.recordUnwatched(checkout, paths)
    }
    this.warnOf(store)
    const { root } = snapshot
    const id = randomId()
    this.begin(id, snapshot)
    const write = beginActivity({
      kind: 'write',
      files: snapshot.files.map(([path, before]) => ({ path: resolve(root, path), before })),
    })
    return async () => {
      let written: FileChange[] = []
      try {
        const { files } = compare(snapshot, await snapshotAgain(store, checkout, snapshot))
        this.record({ type: 'changes', author: 'tool', root, files, watch: id })
        written = files.map((file) => ({ ...file, path: resolve(root, file.path) }))
      } catch {
        // Its watch stays open, and is finished when the log can be written again.
      }
      endActivity(write, written)
      this.running.delete(id)
    }
  }

  /** Notes what a confined command did in git. What it fetched is not for /undo to take back. */
  recordGit(root: string, moves: Moves): void {
    const git = [{ path: '.', ...moves, refs: moves.refs.filter(({ name }) => !name.startsWith('refs/remotes/')) }]
    this.tryToRecord({ type: 'changes', author: 'command', root, files: [], git })
  }

  /**
   * Runs a turn of the main agent. What jobs do before and after it is kept apart from it.
   * @param isOn whether its commands get checkpoints
   */
  async during<T>(turn: () => Promise<T>, isOn: boolean): Promise<T> {
    await this.settle()
    this.isInTurn = true
    this.mayWatch = isOn
    this.lastOwner = undefined
    if (this.large?.turn !== this.turns++ || !isOn) this.large = undefined
    if (this.large) this.scanSoon()
    try {
      return await turn()
    } finally {
      for (const job of this.driven.keys()) this.stopDriving(job)
      this.mayWatch = false
      this.watcher?.close()
      this.watcher = undefined
      await this.settle()
      this.isInTurn = false
    }
  }

  /** Runs work that no turn asked for. All work of one owner, such as a Lua command, is undone together. */
  async onItsOwn<T>(owner: object, text: string, work: () => Promise<T>): Promise<T> {
    const own = { text, owner }
    this.ownWork = own
    try {
      return await work()
    } finally {
      if (this.ownWork === own) this.ownWork = undefined
    }
  }

  /** Brings the log up to date with the disk, also where a crash or a full disk has left it behind. */
  settle(): Promise<void> {
    if (!this.watching) this.stopSpareScan()
    return this.inOrder(async () => {
      await this.recover()
      await this.checkpoint()
    })
  }

  /** Has the next snapshot check the store, in which a restore may have come across damage. */
  distrustStore(): void {
    this.latest = undefined
  }

  /** Scans while the model thinks: to note what a command did, or to have the watcher ready for the turn's first. */
  private scanSoon(): void {
    const { signal } = this.spare
    const scan = async (): Promise<void> => {
      if (signal.aborted) return
      await this.recover()
      if (this.watching) await this.checkpoint(undefined, signal)
      else if (this.large) await this.scan(this.large.checkout, { signal }).catch(() => {})
    }
    clearTimeout(this.putOff)
    this.putOff = setTimeout(() => void this.inOrder(scan), PUT_OFF_MS)
  }

  private stopSpareScan(): void {
    this.spare.abort()
    this.spare = new AbortController()
  }

  private async recover(): Promise<void> {
    const { log } = this
    const cutShort = [...log.openWatches.values()].filter(({ watch }) => !this.running.has(watch))
    if (!isKeeping() || (cutShort.length === 0 && !log.openRestore)) return
    const { finishRestore, finishWatches } = await import('./recover.ts')
    try {
      finishRestore(log)
      await finishWatches(log, cutShort)
    } catch {
      // Whatever writes to the log next finds out why it cannot, and says so.
    }
  }

  private stopDriving(job: Job): void {
    this.driven.get(job)?.()
    this.driven.delete(job)
  }

  private follow(job: Job): void {
    if (this.jobs.has(job)) return
    this.jobs.add(job)
    void job.ended.then(() =>
      this.inOrder(() => {
        this.jobs.delete(job)
        return this.checkpoint()
      }),
    )
  }

  /** Notes what changed since the last snapshot, and goes on watching if anything is running or about to. */
  private async checkpoint(begin?: Checkout, signal?: AbortSignal): Promise<void> {
    clearTimeout(this.putOff)
    const last = this.watching
    const checkout = last?.checkout ?? begin
    if (!checkout) return
    if (this.isTooLarge) return this.recordUnwatched(checkout)
    const { beginActivity, changesBetween, endActivity } = await watching()
    const goesOn = begin || this.commands + this.jobs.size > 0
    const id = goesOn ? beginActivity({ kind: 'watch' }, this.watcher?.checkedMs) : undefined
    try {
      const snapshot = await this.scan(checkout, { before: last?.snapshot, signal, isQuick: begin !== undefined })
      if (last && snapshot) {
        const entries = await changesBetween(last.snapshot, snapshot, this.log.id)
        // While a job runs and nothing happens, the log does not grow.
        if (id && snapshot.tree === last.snapshot.tree && this.running.has(last.id) && entries.every(isEmpty)) return
        for (const each of entries) this.record(each === entries.at(-1) ? { ...each, watch: last.id } : each)
      }
      if (last) endActivity(last.id)
      this.running.delete(last?.id ?? '')
      this.watching = id && snapshot ? { checkout, snapshot, id } : undefined
      if (id && snapshot) this.begin(id, snapshot)
      else if (begin) this.recordUnwatched(checkout)
    } catch (error) {
      // The next checkpoint notes what this one could not.
      if (begin) throw error
    } finally {
      if (id && id !== this.watching?.id) endActivity(id)
    }
  }

  private async scan(
    checkout: Checkout,
    options: { before?: Snapshot; signal?: AbortSignal; isQuick?: boolean },
  ): Promise<Snapshot | undefined> {
    const { BlobStore, snapshotCheckout, TooManyFiles, Watcher } = await watching()
    if (this.large && this.mayWatch) this.watcher ??= new Watcher()
    try {
      const store = BlobStore.forWatching()
      this.latest = await snapshotCheckout(store, checkout, { ...options, latest: this.latest, watcher: this.watcher })
      this.warnOf(store)
      return this.latest
    } catch (error) {
      options.signal?.throwIfAborted()
      this.isTooLarge = error instanceof TooManyFiles
      return void this.warn(checkout, 'changes made by commands', error)
    }
  }

  /** Puts the snapshot in the log first, so that a crash cannot hide what follows. */
  private begin(watch: string, { root, hash }: Snapshot): void {
    if (!this.hasTurn) return
    this.log.append(this.log.main, { type: 'watch', watch, root, snapshot: hash })
    this.running.add(watch)
  }

  /** A job can outlive the turn that started it, even if that was the only one and has been undone. */
  private get hasTurn(): boolean {
    return this.log.changes.length > 0 || this.log.main.entries.some(({ type }) => type === 'turn')
  }

  private record(changes: Changes): void {
    const own = this.isInTurn ? undefined : this.ownWork
    if (own && own.owner !== this.lastOwner && changes.files.length > 0 && changes.author !== 'unknown') {
      this.log.append(this.log.main, { type: 'turn', text: own.text })
      this.lastOwner = own.owner
    }
    if (this.hasTurn || this.log.openWatches.has(changes.watch ?? '')) this.log.append(this.log.main, changes)
  }

  private recordUnwatched({ root }: Checkout, unwatched = ['.']): void {
    this.tryToRecord({ type: 'changes', author: 'unknown', root, files: [], unwatched })
  }

  private tryToRecord(changes: Changes): void {
    try {
      this.record(changes)
    } catch {
      // The next message finds that the log cannot be written, and says so.
    }
  }

  private warnOf({ dir, failure }: { dir: string; failure?: string }): void {
    if (failure) this.showWarnings([{ path: dir, message: `Some files could not be kept for /undo: ${failure}.` }])
  }

  private warn({ root }: Checkout, what: string, error: unknown): void {
    this.showWarnings([{ path: root, message: `/undo cannot take back ${what} here: ${messageOf(error)}` }])
  }
}
