// Many blobs in one file, since making a file for each takes most of a large snapshot's time.
import { randomBytes } from 'node:crypto'
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../../system/attempt.ts'
import { PRIVATE_FILE } from '../../system/data-file.ts'
import { listDir, readRange, stampOf, statOf } from '../../system/files.ts'
import { ASIDE, isSealed, seal } from './seal.ts'

/** The contents come first. The index follows, in the order of the hashes, and then the number of its entries. */
const ENTRY = { offset: 32, size: 36, bytes: 40 }
const COUNT_BYTES = 4
const BUFFER_BYTES = 1_000_000
/** A later format gets another extension, so that this version leaves it alone. */
const PACK_NAME = /^([\da-f]{64})\.pack(?:\.unused)?$/

export const packsDir = (store: string): string => join(store, 'packs')

/** A pack that was cut short has none. */
function readIndex(path: string, size: number): Buffer {
  const bytes =
    size < COUNT_BYTES ? size : readRange(path, size - COUNT_BYTES, COUNT_BYTES).readUInt32BE() * ENTRY.bytes
  const start = size - COUNT_BYTES - bytes
  return start < 0 ? Buffer.alloc(0) : readRange(path, start, bytes)
}

/** By store, the packs that were last found in it. */
const opened = new Map<string, Pack[]>()

/** It never changes: a sweep writes a new one and removes the old. */
export class Pack {
  private loaded?: Buffer

  /** @param isTrusted it is neither damaged, as far as is known, nor about to be swept */
  private constructor(
    readonly path: string,
    readonly name: string,
    readonly bytes: number,
    readonly isTrusted: boolean,
    private readonly stamp: string,
  ) {}

  static allIn(store: string): Pack[] {
    const known = new Map(opened.get(store)?.map((pack) => [pack.path, pack]))
    const packs = listDir(packsDir(store)).flatMap((file) => {
      const [path, name] = [join(packsDir(store), file), PACK_NAME.exec(file)?.[1]]
      const [old, stats] = [known.get(path), statOf(path)]
      if (!name || !stats) return []
      if (old?.stamp === stampOf(stats)) return old
      return new Pack(path, name, stats.size, isSealed(stats) && !file.endsWith(ASIDE), stampOf(stats))
    })
    opened.set(store, packs)
    return packs
  }

  /** Throws if the file cannot be read. */
  get index(): Buffer {
    this.loaded ??= readIndex(this.path, this.bytes)
    return this.loaded
  }

  get isUnchanged(): boolean {
    return stampOf(statOf(this.path)) === this.stamp
  }

  hashes(): string[] {
    const { index } = this
    const hashAt = (at: number): string => index.toString('hex', at, at + ENTRY.offset)
    return Array.from({ length: index.length / ENTRY.bytes }, (_, n) => hashAt(n * ENTRY.bytes))
  }

  has(hash: string): boolean {
    return attempt(() => this.find(hash)) !== undefined
  }

  /** As it is on the disk, which may be damaged. */
  read(hash: string): Buffer | undefined {
    const at = this.find(hash)
    if (at === undefined) return undefined
    const size = Math.min(this.index.readUInt32BE(at + ENTRY.size), this.bytes)
    return readRange(this.path, this.index.readUInt32BE(at + ENTRY.offset), size)
  }

  /** A binary search, by the first four bytes. */
  private find(hash: string): number | undefined {
    const { index } = this
    const prefix = Number.parseInt(hash.slice(0, 8), 16)
    let low = 0
    for (let high = index.length / ENTRY.bytes; low < high; ) {
      const middle = (low + high) >>> 1
      if (index.readUInt32BE(middle * ENTRY.bytes) < prefix) low = middle + 1
      else high = middle
    }
    for (let at = low * ENTRY.bytes; at < index.length && index.readUInt32BE(at) === prefix; at += ENTRY.bytes)
      if (index.toString('hex', at, at + ENTRY.offset) === hash) return at
    return undefined
  }
}

/** Its pack appears whole or not at all. Once a write has failed, every call throws that cause. */
export class PackWriter {
  readonly name = randomBytes(32).toString('hex')
  private readonly path: string
  private readonly entries = new Map<string, [offset: number, size: number]>()
  private pending: Buffer[] = []
  private added = 0
  private written = 0
  private failure?: unknown

  /** @param reserve is told of each write beforehand, and may refuse it by throwing */
  constructor(
    private readonly store: string,
    private readonly reserve?: (bytes: number) => void,
  ) {
    this.path = join(packsDir(store), `${this.name}.pack`)
  }

  add(hash: string, content: Buffer): void {
    if (this.failure) throw this.failure
    if (this.entries.has(hash)) return
    this.entries.set(hash, [this.added, content.length])
    this.pending.push(content)
    this.added += content.length
    if (this.added - this.written > BUFFER_BYTES) this.flush()
  }

  /** Gives the size of the pack. There is none if nothing was added. */
  finish(): number {
    if (this.entries.size === 0) return 0
    try {
      if (this.failure) throw this.failure
      this.pending.push(this.index())
      this.flush()
      // A store that was cleared meanwhile has lost the start of it.
      if (statOf(this.temporary)?.size !== this.written) throw new Error('it was removed')
      seal(this.temporary)
      renameSync(this.temporary, this.path)
      return this.written
    } finally {
      attempt(() => rmSync(this.temporary))
    }
  }

  private get temporary(): string {
    return `${this.path}.tmp`
  }

  private index(): Buffer {
    const index = Buffer.alloc(this.entries.size * ENTRY.bytes + COUNT_BYTES)
    let at = 0
    for (const hash of [...this.entries.keys()].sort()) {
      const [offset = 0, size = 0] = this.entries.get(hash) ?? []
      index.write(hash, at, 'hex')
      index.writeUInt32BE(offset, at + ENTRY.offset)
      index.writeUInt32BE(size, at + ENTRY.size)
      at += ENTRY.bytes
    }
    index.writeUInt32BE(this.entries.size, at)
    return index
  }

  private flush(): void {
    const bytes = Buffer.concat(this.pending)
    this.pending = []
    try {
      this.reserve?.(bytes.length)
      mkdirSync(packsDir(this.store), { recursive: true })
      writeFileSync(this.temporary, bytes, { mode: PRIVATE_FILE, flag: 'a' })
      this.written += bytes.length
    } catch (error) {
      this.failure = error
      throw error
    }
  }
}
