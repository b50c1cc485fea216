import { existsSync, mkdirSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import type { PastFiles } from '../changes/after-turn.ts'
import type { FileDiff } from '../changes/review/diff.ts'
import { both, oneAtATime, randomId } from '../core/async.ts'
import { UsageError } from '../core/errors.ts'
import type { Checkout } from '../project/checkout.ts'
import { isSetAside } from '../sandbox/quarantine.ts'
import { attempt } from '../system/attempt.ts'
import { PRIVATE_FILE, readVersioned } from '../system/data-file.ts'
import { namesIn, printable } from '../system/file-names.ts'
import { removeTree, writeAtomic } from '../system/files.ts'
import { type Lock, lock } from '../system/lock.ts'
import { addWorktree, fillIndex } from './add.ts'
import { foldersOf, listFiles, listIgnored, statsUnder } from './files.ts'
import { writePast } from './past.ts'
import { folderFor, gitOf } from './places.ts'
import { type Difference, Snapshots } from './snapshots.ts'

const VERSION = 1

/** Written once the worktree is ready, and removed first. A worktree without one holds no work. */
interface WorktreeRecord {
  task: string
  at: string
  /** The snapshot that its changes are measured from. */
  base: string
  /** What its set-up made, which is never merged. */
  setUp: string[]
  /** What file tools wrote, which is merged even if git ignores it. */
  written: string[]
}

interface CreateOptions {
  task: string
  signal: AbortSignal
  /** What it holds, if not the checkout as it is now. */
  past?: PastFiles
  /** Prepares it. What that changes is no part of its work. */
  setUp?(worktree: Worktree): Promise<unknown>
}

export const readRecord = (dir: string): WorktreeRecord | undefined =>
  readVersioned(join(dir, 'record.json'), VERSION, 'The worktree beside it was left untouched.')

/** A sub-agent's worktree, locked against other Rilles until it is released or removed. */
export class Worktree {
  readonly path: string
  readonly gitDir: string
  private readonly dir: string
  private readonly snapshots: Snapshots
  private readonly lock: Lock

  /** Throws if a running Rille has it. */
  constructor(
    checkout: Checkout,
    readonly id: string,
  ) {
    this.dir = join(folderFor('agents', checkout), id)
    // Git names its own folder for a worktree after this one.
    this.path = join(this.dir, `rille-${id}`)
    this.gitDir = join(gitOf(checkout).commonDir, 'worktrees', `rille-${id}`)
    this.snapshots = new Snapshots(join(this.dir, 'snapshots'), this.path)
    mkdirSync(dirname(this.dir), { recursive: true, mode: 0o700 })
    this.lock = lock(`${this.dir}.lock`, (pid) => new UsageError(`The worktree ${id} is in use, by process ${pid}.`))
  }

  static async create(checkout: Checkout, { task, signal, past, setUp }: CreateOptions): Promise<Worktree> {
    const worktree = new Worktree(checkout, randomId())
    const { path, gitDir, snapshots } = worktree
    const fill = past && ((now: string[]) => writePast({ from: checkout.root, to: path, gitDir }, now, past, signal))
    try {
      const [names] = await both(
        addWorktree(checkout, path, { signal, fill }),
        snapshots.init(gitOf(checkout).commonDir),
      )
      // An ignored or empty working directory has not been copied.
      mkdirSync(join(path, relative(checkout.root, checkout.cwd)), { recursive: true })
      const statsOf = statsUnder(path)
      const files = names.filter((name) => statsOf(name)?.isDirectory() === false)
      let [base] = await both(snapshots.take(files), fillIndex(path))
      let made: string[] = []
      if (setUp) {
        await setUp(worktree)
        const [now, copied] = [await worktree.snapshot({ written: [], setUp: [] }), new Set(files)]
        const ignored = await listIgnored(path, gitDir)
        made = [...now.files, ...now.repositories, ...ignored].filter((name) => !copied.has(name))
        base = (await worktree.snapshot({ written: [], setUp: made })).tree
      }
      signal.throwIfAborted()
      worktree.save({ task, at: new Date().toISOString(), base, setUp: made, written: [] })
      return worktree
    } catch (error) {
      worktree.remove()
      throw error
    }
  }

  noteWritten(paths: string[]): void {
    const record = readRecord(this.dir)
    const fresh = paths.map((path) => relative(this.path, path)).filter((name) => !record?.written.includes(name))
    if (record && fresh.length > 0) this.save({ ...record, written: [...record.written, ...fresh] })
  }

  async patches(): Promise<FileDiff[]> {
    const work = await this.work()
    return work ? this.snapshots.patches(work.base, work.tree) : []
  }

  /** Throws if it holds work that no merge can carry over. */
  async differences(): Promise<Difference[]> {
    const work = await this.work()
    const [repository] = work?.repositories ?? []
    if (repository) throw new Error(`${printable(repository)} is a git repository of its own, which cannot be merged.`)
    return work ? this.snapshots.differences(work.base, work.tree) : []
  }

  /** What commands have made that git ignores, and so no merge carries over. */
  async ignored(): Promise<string[]> {
    const record = readRecord(this.dir)
    if (!record || !existsSync(this.path)) return []
    const files = await this.snapshots.names()
    const accounted = new Set([...record.setUp, ...files, ...files.flatMap(foldersOf)])
    return (await listIgnored(this.path, this.gitDir)).filter((name) => !accounted.has(name))
  }

  /** When that cannot be told, it has. */
  hasWork(): Promise<boolean> {
    return this.work().then(Boolean, () => true)
  }

  release(): void {
    this.lock.release()
  }

  remove(): void {
    // First, so that after a crash the files that are gone do not pass for deletions to merge.
    rmSync(join(this.dir, 'record.json'), { force: true })
    rmSync(this.gitDir, { recursive: true, force: true })
    removeTree(this.dir)
    this.release()
    // Each stays if it holds another worktree.
    for (const dir of [dirname(this.gitDir), dirname(this.dir), dirname(dirname(this.dir))])
      attempt(() => rmdirSync(dir))
  }

  private save(record: WorktreeRecord): void {
    writeAtomic(join(this.dir, 'record.json'), `${JSON.stringify({ version: VERSION, ...record })}\n`, PRIVATE_FILE)
  }

  private readonly work = oneAtATime(async () => {
    const record = readRecord(this.dir)
    // A folder that was deleted by hand is not a wish to delete every file.
    if (!record || !existsSync(this.path)) return undefined
    const { tree, repositories } = await this.snapshot(record)
    return tree === record.base && repositories.length === 0 ? undefined : { base: record.base, tree, repositories }
  })

  private async snapshot({ written, setUp }: Pick<WorktreeRecord, 'written' | 'setUp'>) {
    const [listed, known] = await both(listFiles(this.path, this.gitDir), this.snapshots.names())
    const [statsOf, leftOut] = [statsUnder(this.path), new Set(setUp)]
    const names = [
      ...new Set([
        ...[...listed.filter((name) => !isSetAside(name)), ...known].filter((name) => !leftOut.has(name)),
        ...written,
      ]),
    ]
    const found = names.map((name) => ({ name, stats: statsOf(name) }))
    const files = found.flatMap(({ name, stats }) => (stats?.isFile() || stats?.isSymbolicLink() ? name : []))
    const [present, folders] = [new Set(files), new Set(files.flatMap(foldersOf))]
    // Git lists a folder only where it does not look inside: a submodule, or another repository.
    const isOpaque = (name: string): boolean => {
      const inside = namesIn(join(this.path, name))
      return inside.includes('.git') || (inside.length > 0 && !folders.has(name) && !known.includes(name))
    }
    const repositories = found.flatMap(({ name, stats }) => (stats?.isDirectory() && isOpaque(name) ? name : []))
    const gone = known.filter((name) => !present.has(name))
    return { tree: await this.snapshots.take(files, gone), files, repositories }
  }
}
