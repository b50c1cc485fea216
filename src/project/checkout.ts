import { join, resolve } from 'node:path'
import { messageOf } from '../core/errors.ts'
import { CacheFile } from '../system/cache-file.ts'
import { stampOf, statOf, textOf } from '../system/files.ts'
import { directoriesDown, isInside, realPath, worktreesDir } from '../system/paths.ts'
import type { GitFacts } from './git.ts'

/** What git says about a directory, before any alias applies. */
export interface Checkout extends GitFacts {
  cwd: string
  /** Why git could not be used, where that costs the user something. */
  note?: string
  /** Set in a sub-agent's worktree: the checkout that it is a copy of. */
  origin?: Checkout
}

/** The session's own checkout, however many worktrees deep this one is. */
export const homeOf = (checkout: Checkout): Checkout => (checkout.origin ? homeOf(checkout.origin) : checkout)

/** The roots of the checkouts that a worktree of Rille's comes from, nearest first. */
export function originsOf({ origin, root, mainRoot }: Checkout): string[] {
  if (origin) return [origin.root, ...originsOf(origin)]
  return root !== mainRoot && isInside(realPath(worktreesDir()), root) ? [mainRoot] : []
}

/** Git's answers, by the folder that holds `.git`. Asking it again would take a fifth of a start. */
const answers = new CacheFile<GitFacts>('checkouts.json')

/** Changes with whatever git's answer follows from: the config, a worktree's link, and who owns the folder. */
function stampFor(top: string, { git }: GitFacts): string {
  const marker = statOf(join(top, '.git'))
  const config = statOf(join(git?.commonDir ?? top, 'config'))
  return `${stampOf(config)} ${marker?.isFile() ? stampOf(marker) : marker?.ino} ${statOf(top)?.uid}`
}

export const topOf = (cwd: string): string | undefined =>
  directoriesDown('/', cwd).findLast((dir) => statOf(join(dir, '.git')))

const outsideGit = (cwd: string, root = cwd): Checkout => ({ cwd, root, mainRoot: root, remotes: [] })

function withoutGit(cwd: string, top: string, error: unknown): Checkout {
  const message = messageOf(error)
  if (/not a git repository/i.test(message)) return outsideGit(cwd)
  const cause = message.includes('ENOENT')
    ? 'git is not installed'
    : `git refused it (${message.split('\n')[0]?.replace(/^.*fatal: /, '')})`
  return { ...outsideGit(cwd, top), note: `This project is named after its folder because ${cause}.` }
}

/** @param known the last answer for this directory. If git failed then, it is not asked again. */
export async function inspectCheckout(cwd: string, known?: Checkout): Promise<Checkout> {
  const top = topOf(cwd)
  if (!top) return outsideGit(cwd)
  if (known?.note) return known
  const saved = answers.entries().get(top)
  // A config that includes another file can change without changing, so it is read once a run.
  const mayReuse = saved && (known || !saved.value.git?.includesFiles)
  if (mayReuse && saved.stamp === stampFor(top, saved.value)) return { ...saved.value, cwd }
  try {
    const value = await (await import('./git.ts')).askGit(statOf(cwd) ? cwd : top)
    answers.entries().set(top, { stamp: stampFor(top, value), value })
    answers.save()
    return { ...value, cwd }
  } catch (error) {
    return withoutGit(cwd, top, error)
  }
}

/** Read from HEAD on each call: it changes often, and starting git would cost more than a whole step. */
const branchIn = (gitDir: string): string | undefined =>
  /^ref: refs\/heads\/(?!\.invalid)(.+)/.exec(textOf(join(gitDir, 'HEAD')) ?? '')?.[1]

/** A folder's `.git`, or what that names if it is a file. */
export const gitDirOf = (folder: string): string =>
  resolve(folder, /^gitdir: (.+)/.exec(textOf(join(folder, '.git')) ?? '')?.[1]?.trim() ?? '.git')

export const currentBranch = ({ git }: Checkout): string | undefined => git && branchIn(git.dir)

/** For lists of many directories, where git cannot be asked about each. */
export function branchAt(cwd: string): string | undefined {
  const top = statOf(cwd) && topOf(cwd)
  return top && branchIn(gitDirOf(top))
}
