import { join, relative, resolve } from 'node:path'
import { type Checkout, gitDirOf } from '../../project/checkout.ts'
import { attempt } from '../../system/attempt.ts'
import { splitNames } from '../../system/file-names.ts'
import { readRange, stampOf, statOf, textOf } from '../../system/files.ts'

const trimmedText = (path: string): string | undefined => textOf(path)?.trim()

/** A linked worktree has a HEAD of its own, and shares the rest. */
function gitDirsOf(folder: string): { dir: string; common: string } {
  const dir = gitDirOf(folder)
  return { dir, common: resolve(dir, trimmedText(join(dir, 'commondir')) ?? '.') }
}

/** The commits that the repository in a folder has stashed. */
export function stashesOf(folder: string): string[] {
  const log = trimmedText(join(gitDirsOf(folder).common, 'logs', 'refs', 'stash'))
  return log ? log.split('\n').map((line) => line.split(' ')[1]?.slice(0, 10) ?? '') : []
}

export function describeHead(ref: string | undefined, commit: string | null | undefined): string {
  const short = commit?.slice(0, 10) ?? ''
  return ref ? `${ref.replace('refs/heads/', '')} ${short ? `at ${short}` : 'with no commit'}` : short
}

/** The branch and the commit of the repository in a folder. Starting git for it would cost as much as a whole scan. */
export function headOf(folder: string): string {
  const { dir, common } = gitDirsOf(folder)
  const head = trimmedText(join(dir, 'HEAD')) ?? ''
  if (!head.startsWith('ref: ')) return describeHead(undefined, head)
  const ref = head.slice(5)
  const commit =
    trimmedText(join(common, ref)) ??
    trimmedText(join(common, 'packed-refs'))
      ?.split('\n')
      .find((line) => line.endsWith(` ${ref}`))
  return describeHead(ref, commit)
}

/** How many files the index lists, from its header. A sparse checkout lists more than it has, so it counts as 0. */
export function countTracked(gitDir: string): number {
  if (statOf(join(gitDir, 'info', 'sparse-checkout'))) return 0
  return attempt(() => readRange(join(gitDir, 'index'), 8, 4).readUInt32BE()) ?? 0
}

/** Changes whenever HEAD moves, also where the refs are in a reftable. */
export function headStampOf(folder: string): string {
  const tables = Object.values(gitDirsOf(folder)).map((dir) => stampOf(statOf(join(dir, 'reftable', 'tables.list'))))
  return [headOf(folder), ...tables].join(' ')
}

/** Runs git on the objects as they are stored. A partial clone fetches none, which could run a program of its choosing. */
export async function localGit(
  cwd: string,
  args: string[],
  { lines, signal }: { lines?: string[]; signal?: AbortSignal },
): Promise<Buffer> {
  const { runGit } = await import('../../project/git.ts')
  const env = { GIT_NO_REPLACE_OBJECTS: '1', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }
  return runGit(args, { cwd, env, input: lines && `${lines.join('\n')}\n`, signal })
}

export interface Tracked {
  /** Changes with the index and with the folders that were asked about. */
  stamp: string
  paths: string[]
}

/** The files that git tracks inside these folders, although it ignores the folders. */
export async function trackedIn(folders: string[], { root, git }: Checkout, known?: Tracked): Promise<Tracked> {
  const index = git && folders.length > 0 ? statOf(join(git.dir, 'index')) : undefined
  if (!index) return { stamp: '', paths: [] }
  const stamp = [stampOf(index), ...folders].join('\0')
  if (known?.stamp === stamp) return known
  const { runGit } = await import('../../project/git.ts')
  const options = { cwd: root, env: { GIT_LITERAL_PATHSPECS: '1' } }
  // If git fails, these files are in a folder that /undo names as left alone.
  const listing = await runGit(['ls-files', '-z', '--', ...folders.map((at) => relative(root, at))], options).catch(
    () => Buffer.alloc(0),
  )
  return { stamp, paths: splitNames(listing) }
}
