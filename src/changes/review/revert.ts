// Takes back one hunk or one file, exactly as it was shown.
import { dirname, resolve } from 'node:path'
import { runGit } from '../../project/git.ts'
import type { IndexChange, Version } from '../../store/records.ts'
import type { SessionLog } from '../../store/session-log.ts'
import { printable } from '../../system/file-names.ts'
import { directoriesDown, isInside, realPath } from '../../system/paths.ts'
import { BlobStore } from '../checkpoints/blob-store.ts'
import { asFile, blobOf, fromGitMode, isLink, modeOf, versionAt } from '../checkpoints/version.ts'
import { noChanges } from '../net-changes.ts'
import { type Move, planMoves } from '../restore/plan.ts'
import { restore } from '../restore/restore.ts'
import type { FileDiff } from './diff.ts'
import { hasHunks, hunksOf, withoutHunk } from './patch.ts'
import type { Compared } from './scopes.ts'
import { hasFilter, unstagingFile, unstagingHunk, withIndex } from './staged.ts'

/** By absolute path, what is to be there. */
type Wanted = { files: Map<string, Version>; index: IndexChange[] }

interface Job {
  store: BlobStore
  root: string
  file: FileDiff
  versions: Compared['versions']
  /** What a path held when it was compared. */
  shown(path: string): Version
}

function stored(store: BlobStore, mode: string, content: Buffer): string {
  const blob = store.put(content)
  if (!blob) throw new Error(`it cannot be stored: ${store.failure}`)
  return `${mode} ${blob}`
}

/** The file as a checkout of HEAD would write it. */
async function inHead({ store, root, file: { old, from, path }, shown }: Job): Promise<Version> {
  if (!old) return null
  const name = from ?? path
  const git = (...args: string[]): Promise<Buffer> => runGit(args, { cwd: root })
  if (await hasFilter(root, name)) throw new Error('git stores it through a filter, so use git restore')
  const content = await git('cat-file', ...(isLink(old.mode) ? ['blob'] : ['--filters', `--path=${name}`]), old.object)
  return stored(store, fromGitMode(old.mode, shown(resolve(root, path))), content)
}

async function wholeFile(job: Job): Promise<Wanted> {
  const { root, file, versions } = job
  const [path, origin] = [resolve(root, file.path), resolve(root, file.from ?? file.path)]
  const files = new Map<string, Version>([[path, null]])
  files.set(origin, versions ? (versions.get(origin)?.before ?? null) : await inHead(job))
  // Git shows a file that it no longer tracks as gone, and nobody has been shown what that holds now.
  if (!versions && file.status !== 'modified' && file.old && asFile(job.shown(origin))) files.delete(origin)
  // Folders that came with it go with it, if they hold nothing else.
  for (const dir of files.get(path) !== null ? [] : directoriesDown('/', dirname(path))) {
    const isNew = versions ? versions.get(dir)?.before === null : isInside(root, dirname(dir))
    if (isNew && !isInside(dir, process.cwd()) && !isInside(dir, files.get(origin) ? origin : '/')) files.set(dir, null)
  }
  return { files, index: versions ? [] : await unstagingFile(root, file) }
}

async function oneHunk({ store, root, file, versions, shown }: Job, hunk: number): Promise<Wanted> {
  const path = resolve(root, file.path)
  const now = asFile(shown(path))
  const content = BlobStore.read(blobOf(now) ?? '')
  const reverted = content && withoutHunk(file, hunk, content)
  if (!now || !reverted) throw new Error('its lines are not the ones that were shown')
  const asGitSees = (bytes: Buffer): Buffer =>
    reverted.isConverted ? Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1') : bytes
  return {
    files: new Map([[path, stored(store, modeOf(now).toString(8), reverted.content)]]),
    index: versions ? [] : await unstagingHunk(root, file, hunk, asGitSees(content)),
  }
}

/**
 * Either all of that is done, or nothing.
 * @param file one of the files in `compared`, which has only just been worked out
 */
export async function revert(
  log: SessionLog,
  checkoutRoot: string,
  { versions }: Compared,
  file: FileDiff,
  hunk?: number,
): Promise<Move[]> {
  if (file.note) throw new Error(file.note)
  const [store, root] = [BlobStore.current(), realPath(checkoutRoot)]
  const seen = new Map([...(versions ?? [])].map(([path, { after }]) => [path, after]))
  const shown = (path: string): Version => {
    if (!seen.has(path)) seen.set(path, versionAt(store, path))
    return seen.get(path) ?? null
  }
  const job = { store, root, file, versions, shown }
  if (hunk !== undefined && hunk >= (hunksOf(file).match(/^@@ -/gm)?.length ?? 0))
    throw new RangeError('the file has no such hunk')
  const isWhole = hunk === undefined || !hasHunks(file)
  const { files, index } =
    file.staged === 'only'
      ? { files: [], index: await (isWhole ? unstagingFile(root, file) : unstagingHunk(root, file, hunk)) }
      : await (isWhole ? wholeFile(job) : oneHunk(job, hunk))
  const net = noChanges()
  for (const [path, before] of files) net.files.set(path, { runs: [{ before, after: shown(path) }] })
  const { moves, obstacles } = await planMoves(net)
  if (obstacles[0]) throw new Error(`${printable(obstacles[0].path)} ${obstacles[0].problem}`)
  const text = `Revert ${isWhole ? '' : 'a hunk of '}${printable(file.path)}`
  const about = { by: 'revert' as const, text, ...(index.length > 0 && { index }) }
  await withIndex(root, index, () => restore(log, about, moves, (done) => log.record(done)))
  return moves
}
