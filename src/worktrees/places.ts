// Where Rille's worktrees lie.
import { basename, dirname, join } from 'node:path'
import { crc32 } from 'node:zlib'
import { UsageError } from '../core/errors.ts'
import type { Checkout } from '../project/checkout.ts'
import { realPath, worktreesDir } from '../system/paths.ts'

export function gitOf({ git, cwd, note }: Checkout): NonNullable<Checkout['git']> {
  if (git) return git
  throw new UsageError(`A worktree needs a git repository, and ${cwd} is not in one.${note ? ` ${note}` : ''}`)
}

/** The folder for a repository's worktrees of one kind, the same from each of its checkouts. */
export function folderFor(kind: 'agents' | 'sessions', checkout: Checkout): string {
  const name = basename(checkout.mainRoot).replace(/\W+/g, '-').slice(0, 40)
  return realPath(join(worktreesDir(), kind, `${name}-${crc32(gitOf(checkout).commonDir).toString(16)}`))
}

/** The name that `--worktree` has for the checkout at this real path, if it is one of those. */
export const nameOfWorktree = (root: string): string | undefined =>
  dirname(dirname(root)) === realPath(join(worktreesDir(), 'sessions'))
    ? basename(root).replaceAll('+', '/')
    : undefined
