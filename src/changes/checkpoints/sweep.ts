// Removes the blobs that no session's log and no running Rille needs, without making any of them wait.
import { readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { causeOf, codeOf } from '../../core/errors.ts'
import { sessionFile } from '../../store/log-file.ts'
import { sessionIds } from '../../store/session-index.ts'
import { listDir, stampOf, statOf } from '../../system/files.ts'
import { checkpointsDir, hashOf, storeNames } from './blob-store.ts'
import { liveClaims } from './claims.ts'
import { Pack, PackWriter, packsDir } from './pack.ts'
import { ASIDE } from './seal.ts'

const BLOB_NAME = /^([\da-f]{64})(?:\.unused)?$/
const UNFINISHED_PACK = /^([\da-f]{64})\.pack\.tmp$/
/** Matched in the raw text, so that a damaged line, or a log of a newer version, keeps its blobs too. */
const REFERENCE = /(?:"(snapshot|listing)":"|"blob":"|\d )([\da-f]{64})|"store":"(\d{4}-\d\d)"/g

function readIfThere(path: string): Buffer | undefined {
  try {
    return readFileSync(path)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined
    throw new Error(`Cannot read ${path}: ${causeOf(error)}.`)
  }
}

const storeDirs = (): string[] => storeNames().map((store) => join(checkpointsDir(), store))

/** The blobs and packs, and the first release's stores, that can be reached from a log or a claim. */
class Needed {
  readonly names = new Set<string>()
  private readonly followed = new Set<string>()
  private readonly stamps = new Map<string, string>()
  private stores: { dir: string; packs: Pack[] }[] = []

  /** Adds what is new since the last call. */
  update(): void {
    // Claims first: a Rille that ends meanwhile has put in its log all that it still needs.
    for (const path of liveClaims()) this.addFile(path)
    for (const id of sessionIds()) this.addFile(sessionFile(id, 'jsonl'))
  }

  private addFile(path: string): void {
    const stamp = stampOf(statOf(path))
    if (this.stamps.get(path) === stamp) return
    this.stamps.set(path, stamp)
    const bytes = readIfThere(path) ?? Buffer.alloc(0)
    // After the file was read, so that every pack that it relies on is there.
    this.stores = storeDirs().map((dir) => ({ dir, packs: Pack.allIn(dir) }))
    for (let start = 0; start < bytes.length; ) {
      const end = bytes.indexOf(10, start) + 1 || bytes.length
      this.addText(bytes.toString('latin1', start, end))
      start = end
    }
  }

  private addText(text: string): void {
    for (const [, holdsMore, hash = '', month] of text.matchAll(REFERENCE)) {
      this.names.add(month ?? hash)
      if (!holdsMore || this.followed.has(hash)) continue
      const copies = this.stores.flatMap(({ dir, packs }) => [
        ...[hash, hash + ASIDE].flatMap((name) => readIfThere(join(dir, name)) ?? []),
        ...packs.flatMap((pack) => pack.read(hash) ?? []),
      ])
      if (copies.length > 0) this.followed.add(hash)
      for (const copy of copies) this.addText(copy.toString('latin1'))
    }
  }
}

/** A damaged pack may hold more than its index says. */
const isAllNeeded = (pack: Pack, { names }: Needed): boolean =>
  pack.isTrusted && (names.has(pack.name) || (pack.index.length > 0 && pack.hashes().every((hash) => names.has(hash))))

/** Replaces a pack that was set aside by one of its needed blobs. Gives the bytes that this frees. */
function repack(dir: string, pack: Pack, { names }: Needed): number {
  const writer = new PackWriter(dir)
  let bytes: number
  try {
    for (const hash of pack.hashes()) {
      const content = names.has(hash) ? pack.read(hash) : undefined
      if (content && hashOf(content) === hash) writer.add(hash, content)
    }
  } finally {
    bytes = writer.finish()
  }
  rmSync(pack.path)
  return pack.bytes - bytes
}

/** The caller sees to it that only one runs at a time. Gives the bytes of the blobs that it removed. */
export function sweep(): number {
  if (!statOf(checkpointsDir())?.isDirectory()) return 0
  const needed = new Needed()
  needed.update()
  // Blobs are first set aside. A Rille that looks for one after that stores it anew, and one that looked before has
  // claimed it by then, so it is put back. A sweep that was cut short has left some aside already.
  const aside = new Map<string, string>()
  const labels: string[] = []
  const unfinished = new Map<string, string>()
  for (const dir of storeDirs()) {
    for (const pack of Pack.allIn(dir))
      if (!pack.path.endsWith(ASIDE) && !isAllNeeded(pack, needed)) renameSync(pack.path, pack.path + ASIDE)
    for (const name of listDir(packsDir(dir))) {
      const pack = UNFINISHED_PACK.exec(name)?.[1]
      if (pack) unfinished.set(join(packsDir(dir), name), pack)
    }
    for (const name of listDir(dir)) {
      if (name.startsWith('label-')) labels.push(join(dir, name))
      const hash = BLOB_NAME.exec(name)?.[1]
      if (!hash || (name === hash && needed.names.has(hash))) continue
      if (name === hash) renameSync(join(dir, hash), join(dir, hash + ASIDE))
      aside.set(join(dir, hash), hash)
    }
  }
  needed.update()

  let freed = 0
  for (const [path, hash] of aside) {
    if (needed.names.has(hash)) renameSync(path + ASIDE, path)
    else {
      freed += statOf(path + ASIDE)?.size ?? 0
      rmSync(path + ASIDE, { force: true })
    }
  }
  for (const [path, pack] of unfinished) if (!needed.names.has(pack)) rmSync(path, { force: true })
  for (const dir of storeDirs()) {
    for (const pack of Pack.allIn(dir).filter(({ path }) => path.endsWith(ASIDE))) {
      // A claim names it, so it keeps its name.
      if (needed.names.has(pack.name)) renameSync(pack.path, pack.path.slice(0, -ASIDE.length))
      else freed += repack(dir, pack, needed)
    }
  }
  const unusedLabels = labels.filter((path) => !needed.names.has(String(readIfThere(path))))
  for (const path of unusedLabels) rmSync(path, { force: true })
  // A git store of the first release goes whole.
  for (const name of listDir(checkpointsDir()).filter((each) => /^\d{4}-\d\d$/.test(each) && !needed.names.has(each)))
    rmSync(join(checkpointsDir(), name), { recursive: true, force: true })
  return freed
}
