// Outside the sandbox a restore leaves git's index alone, so the next commit could bring back what was undone.
import { join } from 'node:path'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import { splitNames } from '../../system/file-names.ts'
import { realPath } from '../../system/paths.ts'
import { LIST_FLAGS, parseListing } from '../review/diff.ts'
import type { Move } from './plan.ts'

/** The restored paths for which the index has a change that the file no longer has. */
export async function stillStaged({ root, git }: Checkout, moves: Move[]): Promise<string[]> {
  if (!git || moves.length === 0) return []
  const [cwd, restored] = [realPath(root), new Map(moves.map(({ path, to }) => [path, to]))]
  const staged = parseListing(await runGit(['diff', ...LIST_FLAGS, '--cached', '--no-renames'], { cwd })).filter(
    ({ path }) => restored.has(join(cwd, path)),
  )
  if (staged.length === 0) return []
  const modified = new Set(splitNames(await runGit(['ls-files', '-z', '--modified'], { cwd })))
  return staged
    .filter(({ path, status }) => (status === 'deleted' ? restored.get(join(cwd, path)) : modified.has(path)))
    .map(({ path }) => join(cwd, path))
}
