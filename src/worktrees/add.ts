import { oneAtATime } from '../core/async.ts'
import type { Checkout } from '../project/checkout.ts'
import { AUTHOR, runGit } from '../project/git.ts'
import { copyFiles, listFiles } from './files.ts'
import { gitOf } from './places.ts'

/** Git fails if it comes across another worktree that is half made. */
export const gitInTurn = oneAtATime(runGit)

/** HEAD, or before the first commit an empty one, since a worktree needs some commit. */
export async function startingPoint(cwd: string): Promise<string> {
  const line = async (...args: string[]): Promise<string> =>
    String(await runGit(args, { cwd, env: AUTHOR, input: '' })).trim()
  return line('rev-parse', '--verify', '-q', 'HEAD').catch(async () =>
    line('commit-tree', '--no-gpg-sign', '-m', 'Start', await line('mktree')),
  )
}

/**
 * Adds a git worktree at the checkout's commit, with its files as they are now. Gives their names.
 * It has no index until `fillIndex`.
 * @param fill puts other files there instead
 */
export async function addWorktree(
  checkout: Checkout,
  path: string,
  { signal, fill }: { signal?: AbortSignal; fill?(names: string[]): Promise<string[]> },
): Promise<string[]> {
  const { root } = checkout
  const [names, commit] = await Promise.all([listFiles(root, gitOf(checkout).dir, signal), startingPoint(root)])
  const add = (): Promise<unknown> =>
    gitInTurn(['worktree', 'add', '--quiet', '--no-checkout', '--detach', path, commit], { cwd: root })
  // It may also have met one that another process is making, or one that is being removed.
  await add().catch(add)
  if (fill) return fill(names)
  await copyFiles(root, path, names, signal)
  return names
}

/** What was uncommitted in the checkout then shows as uncommitted in the worktree. */
export const fillIndex = (path: string): Promise<unknown> =>
  runGit(['reset', '--quiet', '--no-recurse-submodules'], { cwd: path })
