// The files of a checkout as bytes, with names that need not be UTF-8.
import { constants, copyFileSync, lstatSync, mkdirSync, readlinkSync, type Stats, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { isGone } from '../changes/checkpoints/version.ts'
import { causeOf } from '../core/errors.ts'
import { runGit } from '../project/git.ts'
import { onDisk, printable, splitNames } from '../system/file-names.ts'

/** Copying blocks, so the screen and Esc get their turn this often. */
export const BATCH = 250

/** The folders that lead to a relative name, outermost first. */
export const foldersOf = (name: string): string[] =>
  dirname(name) === '.' ? [] : [...foldersOf(dirname(name)), dirname(name)]

/** Tells what is at each name under a root, through no link. It remembers the folders, so it serves for one moment. */
export function statsUnder(root: string): (name: string) => Stats | undefined {
  const folders = new Map([['.', true]])
  function statsOf(name: string): Stats | undefined {
    const folder = dirname(name)
    if (!folders.has(folder)) folders.set(folder, statsOf(folder)?.isDirectory() ?? false)
    return folders.get(folder) ? lstatSync(onDisk(`${root}/${name}`), { throwIfNoEntry: false }) : undefined
  }
  return statsOf
}

async function list(flags: string[], root: string, gitDir: string, signal?: AbortSignal): Promise<string[]> {
  // Named outright, since a command may have changed what `.git` points to.
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: root }
  const listing = await runGit(['ls-files', '-z', '--others', '--exclude-standard', ...flags], {
    cwd: root,
    env,
    signal,
  })
  return [...new Set(splitNames(listing).map((name) => name.replace(/\/$/, '')))]
}

/** All that git tracks, and all else that it does not ignore. A repository inside is one name. */
export const listFiles = (root: string, gitDir: string, signal?: AbortSignal): Promise<string[]> =>
  list(['--cached'], root, gitDir, signal)

/** A folder that is ignored whole is one name. */
export const listIgnored = (root: string, gitDir: string): Promise<string[]> =>
  list(['--ignored', '--directory', '--no-empty-directory'], root, gitDir)

/** Copies rather than checks out, so that the bytes are the user's own, whatever filters and line ends git is set to. */
export async function copyFiles(from: string, to: string, names: string[], signal?: AbortSignal): Promise<void> {
  const statsOf = statsUnder(from)
  const made = new Set(['.'])
  for (const [index, name] of names.entries()) {
    if (index % BATCH === 0) await setImmediate()
    signal?.throwIfAborted()
    const [source, target] = [onDisk(`${from}/${name}`), onDisk(`${to}/${name}`)]
    try {
      const stats = statsOf(name)
      if (!stats) continue
      const folder = stats.isDirectory() ? name : dirname(name)
      if (!made.has(folder)) mkdirSync(onDisk(join(to, folder)), { recursive: true })
      made.add(folder)
      if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, 'buffer'), target)
      else if (stats.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL)
    } catch (error) {
      if (!isGone(error)) throw new Error(`Cannot copy ${printable(name)} to a worktree: ${causeOf(error)}.`)
    }
  }
}
