// Git has most of a large checkout already. A snapshot names git's object for such a file, and its content is copied
// to the store only once the file has changed.
import { join } from 'node:path'
import type { FileChange, Version } from '../../store/records.ts'
import { splitNames } from '../../system/file-names.ts'
import { statOf } from '../../system/files.ts'
import { BlobStore } from './blob-store.ts'
import type { Node } from './tree.ts'
import { lagOf, MAX_NEW_BYTES, modeOf } from './version.ts'

/** How much content one call to git may hold in memory. */
const BATCH_BYTES = 20_000_000
const LOCAL_OBJECTS = { GIT_NO_REPLACE_OBJECTS: '1', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }
/** These may change a file on its way into git without changing its size, as line ends cannot. */
const UNCONVERTED = ':(attr:!filter !ident !working-tree-encoding)'
/** As `ls-files --stage --debug` prints it. Should that change, nothing matches, and every file is copied. */
const INDEX_ENTRY =
  /\d+ (\w+) 0\t([^\0]+)\0 {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*ino: (\d+)\n.*\n {2}size: (\d+).*\n/g

async function git(cwd: string, args: string[], lines?: string[], signal?: AbortSignal): Promise<Buffer> {
  const { runGit } = await import('../../project/git.ts')
  return runGit(args, { cwd, env: LOCAL_OBJECTS, input: lines && `${lines.join('\n')}\n`, signal })
}

/** As Node works it out, so that the two are equal. */
const msOf = (seconds?: string, nanoseconds?: string): number => Number(seconds) * 1000 + Number(nanoseconds) / 1e6

/** The files that are just as they were when git hashed them, and that HEAD has too, each with its object. */
async function untouched(root: string, gitDir: string, files: Map<string, Node>, signal?: AbortSignal) {
  const writtenMs = statOf(join(gitDir, 'index'))?.mtimeMs ?? 0
  const [index, staged] = await Promise.all([
    git(root, ['ls-files', '-z', '--stage', '--debug', '--', UNCONVERTED], undefined, signal),
    git(root, ['diff-index', '-z', '--cached', '--name-only', 'HEAD'], undefined, signal),
  ])
  for (const name of splitNames(staged)) files.delete(name)
  const found: { node: Node; object: string }[] = []
  for (const [, object = '', name = '', cs, cn, ms, mn, ino, size] of String(index).matchAll(INDEX_ENTRY)) {
    const node = files.get(name)
    if (!node || node.ctimeMs !== msOf(cs, cn) || node.mtimeMs !== msOf(ms, mn) || node.size !== Number(size)) continue
    // A file that was written in the same moment as the index may have been written again.
    if (node.ino % 2 ** 32 === Number(ino) && node.ctimeMs < writtenMs - lagOf(node.ctimeMs))
      found.push({ node, object })
  }
  return found
}

/**
 * Gives the name of git's object for each file whose very bytes git has.
 * @param files by their names in the checkout
 */
export async function committedObjects(
  root: string,
  gitDir: string,
  files: Map<string, Node>,
  signal?: AbortSignal,
): Promise<Map<Node, string>> {
  try {
    const found = await untouched(root, gitDir, files, signal)
    if (found.length === 0) return new Map()
    const objects = found.map(({ object }) => object)
    const sizes = await git(root, ['cat-file', '--buffer', '--batch-check=%(objectsize)'], objects, signal)
    const lines = String(sizes).split('\n')
    return new Map(
      found.filter(({ node }, at) => lines[at] === `${node.size}`).map(({ node, object }) => [node, object]),
    )
  } catch {
    signal?.throwIfAborted()
    // Such as before the first commit. The files are copied then.
    return new Map()
  }
}

export const asCommitted = (mode: number, object: string, size: number): string =>
  `${mode.toString(8)} committed:${object}:${size}`

interface Wanted {
  version: string
  object: string
  size: number
}

function wantedIn(versions: Iterable<Version>): Wanted[] {
  return [...new Set(versions)].flatMap((version) => {
    const [, object, size] = / committed:(\w+):(\d+)$/.exec(version ?? '') ?? []
    return version && object ? { version, object, size: Number(size) } : []
  })
}

function* inBatches(wanted: Wanted[]): Generator<Wanted[]> {
  for (let [start, end, bytes] = [0, 1, 0]; end <= wanted.length; end++) {
    bytes += wanted[end - 1]?.size ?? 0
    if (bytes < BATCH_BYTES && end < wanted.length) continue
    yield wanted.slice(start, end)
    ;[start, bytes] = [end, 0]
  }
}

/** The contents of those versions that were left to git, as far as it still has them. */
export async function* committedContents(
  root: string,
  versions: Iterable<Version>,
): AsyncGenerator<[version: string, content: Buffer]> {
  for (const batch of inBatches(wantedIn(versions))) {
    const objects = batch.map(({ object }) => object)
    const output = await git(root, ['cat-file', '--buffer', '--batch'], objects).catch(() => Buffer.alloc(0))
    let at = 0
    for (const { version, object, size } of batch) {
      const header = `${object} blob ${size}\n`
      const start = output.indexOf('\n', at) + 1
      const isThere = output.toString('latin1', at, start) === header
      at = isThere ? start + size + 1 : start
      if (isThere) yield [version, output.subarray(start, start + size)]
    }
  }
}

/** Copies to the store what these changes need from git, while git is sure to have it, and has them name the copies. */
export async function copyCommitted(root: string, changes: FileChange[]): Promise<void> {
  const versions = [...changes.map(({ before }) => before), ...changes.map(({ after }) => after)]
  if (!versions.some((version) => version?.includes(' committed:'))) return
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
