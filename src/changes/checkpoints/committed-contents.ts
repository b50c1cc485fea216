// Gets from git the contents that a snapshot left to it.
import { parseBatch } from '../../project/cat-file.ts'
import type { FileChange, Version } from '../../store/records.ts'
import { BlobStore } from './blob-store.ts'
import { localGit } from './git-state.ts'
import { committedOf, MAX_NEW_BYTES, modeOf } from './version.ts'

/** How much content one call to git may hold in memory. */
const BATCH_BYTES = 20_000_000

interface Wanted {
  version: string
  object: string
  size: number
}

function wantedIn(versions: Iterable<Version>): Wanted[] {
  return [...new Set(versions)].flatMap((version) => {
    const committed = committedOf(version)
    return version && committed ? { version, ...committed } : []
  })
}

function inBatches(wanted: Wanted[]): Wanted[][] {
  const batches: Wanted[][] = []
  let bytes = BATCH_BYTES
  for (const each of wanted) {
    if (bytes >= BATCH_BYTES) {
      batches.push([])
      bytes = 0
    }
    batches.at(-1)?.push(each)
    bytes += each.size
  }
  return batches
}

/** The contents of those versions that were left to git, as far as it still has them. */
export async function* committedContents(
  root: string,
  versions: Iterable<Version>,
): AsyncGenerator<[version: string, content: Buffer]> {
  for (const batch of inBatches(wantedIn(versions))) {
    const objects = batch.map(({ object }) => object)
    const output = await localGit(root, ['cat-file', '--buffer', '--batch'], { lines: objects }).catch(() =>
      Buffer.alloc(0),
    )
    const contents = parseBatch(output)
    for (const { version, object, size } of batch) {
      const content = contents.get(object)
      if (content?.length === size) yield [version, content]
    }
  }
}

/** Copies to the store what these changes need from git, while git is sure to have it, and has them name the copies. */
export async function copyCommitted(root: string, changes: FileChange[]): Promise<void> {
  const versions = [...changes.map(({ before }) => before), ...changes.map(({ after }) => after)]
  if (!versions.some(committedOf)) return
  const store = BlobStore.forWatching()
  const copies = new Map<Version, string>()
  const { isStored } = await store.inBulk(async () => {
    let bytes = 0
    for await (const [version, content] of committedContents(root, versions)) {
      bytes += content.length
      if (bytes > MAX_NEW_BYTES) return
      const blob = store.put(content)
      if (blob) copies.set(version, `${modeOf(version).toString(8)} ${blob}`)
    }
  })
  for (const change of isStored ? changes : []) {
    change.before = copies.get(change.before) ?? change.before
    change.after = copies.get(change.after) ?? change.after
  }
}
