import { hash as digest } from 'node:crypto'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { randomId } from '../../core/async.ts'
import { causeOf, UsageError } from '../../core/errors.ts'
import { attempt } from '../../system/attempt.ts'
import { PRIVATE_FILE, privateDir } from '../../system/data-file.ts'
import { listDir, statOf, textOf } from '../../system/files.ts'
import { isKeeping } from '../../system/keeping.ts'
import { dataDir } from '../../system/paths.ts'
import { claim } from './claims.ts'
import { Pack, PackWriter } from './pack.ts'
import { breakSeal, isSealed, seal } from './seal.ts'

/** A store of this size gives way to a new one. Work that is under way may fill it to twice as much. */
const FULL_BYTES = 1_000_000_000
const BLOCK_BYTES = 4096
const STORE_NAME = /^\d{4}-\d\d\.\d+$/
/** Bulk work keeps this many blobs in a file each before it starts a pack, so that small packs do not pile up. */
const MAX_LOOSE = 100

export const checkpointsDir = (): string => join(dataDir(), 'checkpoints')

export const hashOf = (content: Buffer | string): string => digest('sha256', content)

export function requireCheckpoints(): void {
  if (!isKeeping()) throw new UsageError('That needs checkpoints, and --no-session keeps none.')
}

/** The oldest first. */
export function storeNames(): string[] {
  const names = listDir(checkpointsDir())
  return names.filter((name) => STORE_NAME.test(name)).sort()
}

/** Contents by their SHA-256. Any number of Rilles may share it, since a blob appears whole or not at all. */
export class BlobStore {
  readonly dir: string
  /** Tells it from a store of the same name that was deleted. */
  readonly id: string
  /** Why something could not be stored. */
  failure?: string
  private listed?: Pack[]
  private bulk?: { loose: number; pack?: PackWriter }

  /** @param onlyHashes it takes every content for stored, and writes nothing */
  private constructor(
    name: string,
    private readonly onlyHashes = false,
  ) {
    this.dir = join(checkpointsDir(), name)
    const stats = statOf(this.dir)
    this.id = `${name} ${stats?.ino} ${stats?.birthtimeMs}`
  }

  /** The store to write to. A new one begins each month and when it is full, and only the one before it is kept. */
  static current(): BlobStore {
    requireCheckpoints()
    const month = new Date().toISOString().slice(0, 7)
    const latest = storeNames().at(-1)
    const store = latest && latest > month ? new BlobStore(latest) : undefined
    if (store && statOf(store.dir)?.isDirectory() && store.bytes < FULL_BYTES) return store
    const number = store ? Number(latest?.slice(8)) + 1 : 1
    const name = `${store ? latest?.slice(0, 7) : month}.${String(number).padStart(6, '0')}`
    const parent = privateDir('checkpoints')
    mkdirSync(join(parent, name), { recursive: true })
    const lastMonth = new Date(Date.parse(month) - 1).toISOString().slice(0, 7)
    const ofFirstRelease = readdirSync(parent).filter((old) => /^\d{4}-\d\d$/.test(old) && old < lastMonth)
    for (const old of [...storeNames().slice(0, -2), ...ofFirstRelease])
      rmSync(join(parent, old), { recursive: true, force: true })
    return new BlobStore(name)
  }

  /** Enough to tell what has changed, even where nothing may be kept. */
  static forWatching(): BlobStore {
    return isKeeping() ? BlobStore.current() : new BlobStore('none', true)
  }

  /** A blob from whichever store has it undamaged. */
  static read(hash: string): Buffer | undefined {
    for (const name of storeNames().reverse()) {
      const content = new BlobStore(name).get(hash)
      if (content) return content
    }
    return undefined
  }

  /** The file `blocks` grows by a byte for each block that is stored, so every Rille knows the size without a lock. */
  private get bytes(): number {
    return (statOf(join(this.dir, 'blocks'))?.size ?? 0) * BLOCK_BYTES
  }

  /** As they were when first asked for. */
  private get packs(): Pack[] {
    this.listed ??= attempt(() => Pack.allIn(this.dir)) ?? []
    return this.listed
  }

  private packWith(hash: string): Pack | undefined {
    return this.packs.find((pack) => pack.isTrusted && pack.has(hash))
  }

  private hasLoose(hash: string, size: number): boolean {
    const stats = statOf(`${this.dir}/${hash}`)
    return stats?.size === size && isSealed(stats)
  }

  has(hash: string, size: number): boolean {
    return this.onlyHashes || this.packWith(hash) !== undefined || this.hasLoose(hash, size)
  }

  get(hash: string): Buffer | undefined {
    // What cannot be read is as good as missing.
    const checked = (path: string, read: () => Buffer | undefined): Buffer | undefined =>
      attempt(() => {
        const content = read()
        if (!content || hashOf(content) === hash) return content
        breakSeal(path)
        return undefined
      })
    const { packs } = this
    for (const pack of packs) {
      const content = checked(pack.path, () => pack.read(hash))
      if (content) return content
    }
    const path = join(this.dir, hash)
    const content = checked(path, () => readFileSync(path))
    if (content) return content
    // A sweep may just have moved it to another pack.
    this.listed = undefined
    return this.packs.some((pack) => !packs.includes(pack)) ? this.get(hash) : undefined
  }

  /** Gives the content's hash, or nothing if it could not be stored. */
  put(content: Buffer): string | undefined {
    const hash = hashOf(content)
    const [holder, pack] = [this.packWith(hash), this.bulk?.pack]
    // A new pack is claimed as a whole, which spares a write for each of its blobs.
    if (holder || !pack) claim('blob', hash)
    if (this.onlyHashes || holder?.isUnchanged || (!pack && this.hasLoose(hash, content.length))) return hash
    return this.attempt(() => {
      if (pack) pack.add(hash, content)
      else this.putLoose(hash, content)
      return hash
    })
  }

  /**
   * Runs work that may put very many blobs. They can be read only once it has ended.
   * `isStored` is false if some are lost although `put` gave their hash.
   */
  async inBulk<T>(work: () => Promise<T>): Promise<{ result: T; isStored: boolean }> {
    this.bulk = { loose: 0 }
    try {
      return { result: await work(), isStored: this.endBulk() }
    } finally {
      this.endBulk()
    }
  }

  private endBulk(): boolean {
    const pack = this.bulk?.pack
    this.bulk = undefined
    this.listed = undefined
    return !pack || this.attempt(() => pack.finish()) !== undefined
  }

  private putLoose(hash: string, content: Buffer): void {
    this.reserve(content.length)
    this.write(hash, content)
    if (!this.bulk || ++this.bulk.loose < MAX_LOOSE) return
    this.bulk.pack = new PackWriter(this.dir, (bytes) => this.reserve(bytes))
    claim('blob', this.bulk.pack.name)
  }

  private reserve(bytes: number): void {
    if (this.bytes + bytes > 2 * FULL_BYTES) throw new Error('it is full')
    appendFileSync(join(this.dir, 'blocks'), Buffer.alloc(Math.ceil(bytes / BLOCK_BYTES) || 1))
  }

  /** The snapshot that was last given this label. */
  labelled(label: string): string | undefined {
    const hash = textOf(join(this.dir, `label-${hashOf(label)}`))
    if (hash) claim('snapshot', hash)
    return hash
  }

  label(label: string, hash: string): void {
    if (!this.onlyHashes) this.attempt(() => this.write(`label-${hashOf(label)}`, hash))
  }

  private write(name: string, content: Buffer | string): void {
    const temporary = join(this.dir, `${randomId()}.tmp`)
    try {
      writeFileSync(temporary, content, { mode: PRIVATE_FILE })
      seal(temporary)
      renameSync(temporary, join(this.dir, name))
    } catch (error) {
      rmSync(temporary, { force: true })
      throw error
    }
  }

  private attempt<T>(write: () => T): T | undefined {
    try {
      return write()
    } catch (error) {
      this.failure = causeOf(error)
      return undefined
    }
  }
}
