import { appendFileSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { runGit } from '../../project/git.ts'
import type { Version } from '../../store/records.ts'
import { onDisk } from '../../system/file-names.ts'
import { isInside } from '../../system/paths.ts'
import { inScratchDir } from '../../system/scratch-dir.ts'
import { BlobStore } from '../checkpoints/blob-store.ts'
import { asFile, blobOf, isLink, modeOf, versionAt, whyMissing } from '../checkpoints/version.ts'
import { inStore, without } from '../merge.ts'
import { earliest, type NetChanges } from '../net-changes.ts'
import { editsFirst, MAX_BYTES, OVER_BUDGET } from './budget.ts'
import { DIFF_FLAGS, type FileDiff, parseDiff, unshown } from './diff.ts'

/** A file's two versions. The name is relative. */
interface Pair {
  name: string
  before: Version
  after: Version
}

const statusOf = ({ before, after }: Pair): FileDiff['status'] => (!before ? 'added' : after ? 'modified' : 'deleted')

/** What is read once and then deleted is not worth compressing, unpacking or syncing. */
const THROWAWAY = '[core]\ncompression = 0\nfsync = none\n[fastimport]\nunpackLimit = 0\n'

/** Every byte in octal, which is how git takes any name at all. */
const quoted = (name: string): string =>
  `"${[...Buffer.from(onDisk(name))].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`

const gitMode = (version: string): string => (isLink(version) ? '120000' : modeOf(version) & 0o100 ? '755' : '644')

/** One side of the pairs as a commit, in the language of `git fast-import`. */
function commitOf(pairs: Pair[], side: 'before' | 'after', contents: Map<Version, Buffer | undefined>): Buffer[] {
  const files = pairs.flatMap(({ name, [side]: version }) => {
    const content = contents.get(version)
    if (!version || !content) return []
    return [Buffer.from(`M ${gitMode(version)} inline ${quoted(name)}\ndata ${content.length}\n`), content]
  })
  return [Buffer.from(`commit refs/heads/${side}\ncommitter Rille <> 0 +0000\ndata 0\n`), ...files]
}

/** Git compares them, in a repository of their own, since it finds renames and is quick at any size. */
export async function diffPairs(all: Pair[], signal: AbortSignal): Promise<FileDiff[]> {
  const contents = new Map<Version, Buffer | undefined>()
  let bytes = 0
  const whyUnshown = ({ before, after }: Pair): string | undefined => {
    for (const version of [before, after]) {
      if (version && !contents.has(version)) {
        if (bytes > MAX_BYTES) return OVER_BUDGET
        contents.set(version, BlobStore.read(blobOf(version) ?? ''))
        bytes += contents.get(version)?.length ?? 0
      }
      if (version && !contents.get(version)) return whyMissing(version)
    }
    return undefined
  }
  const [pairs, listed]: [Pair[], FileDiff[]] = [[], []]
  for (const pair of editsFirst(all, statusOf)) {
    const note = whyUnshown(pair)
    if (note) listed.push(unshown({ path: pair.name, status: statusOf(pair) }, note))
    else pairs.push(pair)
  }
  if (pairs.length === 0) return listed
  return inScratchDir(async (dir) => {
    const options = { cwd: dir, privateDir: dir, signal }
    const input = Buffer.concat([...commitOf(pairs, 'before', contents), ...commitOf(pairs, 'after', contents)])
    await runGit(['init', '--quiet', '--bare'], options)
    appendFileSync(join(dir, 'config'), THROWAWAY)
    await runGit(['fast-import', '--quiet', '--depth=0'], { ...options, input })
    return [...parseDiff(await runGit(['diff', ...DIFF_FLAGS, 'before', 'after', '--'], options)), ...listed]
  })
}

/** How the files that some work touched differ from what they would be without it. */
export async function sinceCheckpoint(
  { files }: NetChanges,
  root: string,
  signal: AbortSignal,
): Promise<{ files: FileDiff[]; versions: Map<string, Omit<Pair, 'name'>> }> {
  const store = BlobStore.current()
  const versions = new Map<string, Omit<Pair, 'name'>>()
  const [inside, outside]: [Pair[], Pair[]] = [[], []]
  for (const [path, change] of files) {
    const now = versionAt(store, path)
    const runs = await inStore(store, change.runs, now)
    const merged = await without(store, runs, now, true)
    // Where the user has changed the same lines since, the two cannot be told apart.
    const earlier = merged === undefined ? earliest({ runs }) : merged
    versions.set(path, { before: earlier, after: now })
    const [before, after] = [asFile(earlier), asFile(now)]
    if (before === after) continue
    if (isInside(root, path)) inside.push({ name: relative(root, path), before, after })
    else outside.push({ name: path.slice(1), before, after })
  }
  const elsewhere = (await diffPairs(outside, signal)).map((file) => ({
    ...file,
    path: `/${file.path}`,
    from: file.from && `/${file.from}`,
  }))
  const isUnknown = ({ path }: FileDiff): boolean | undefined =>
    files.get(resolve(root, path))?.runs.some((run) => run.isUnknown && run.before !== run.after)
  const found = [...(await diffPairs(inside, signal)), ...elsewhere]
  return { files: found.map((file) => ({ ...file, isUnknown: isUnknown(file) })), versions }
}
