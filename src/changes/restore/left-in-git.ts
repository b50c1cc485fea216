// A restore leaves alone what the user, or a command outside the sandbox, did in git. Some of that needs saying.
import { join } from 'node:path'
import { listed } from '../../core/text.ts'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import { splitNames } from '../../system/file-names.ts'
import { realPath } from '../../system/paths.ts'
import { stashesOf } from '../checkpoints/git-state.ts'
import type { NetChanges } from '../net-changes.ts'
import { LIST_FLAGS, parseListing } from '../review/diff.ts'
import type { Move } from './plan.ts'
import { MAX_NAMED, named } from './report.ts'

/** The restored paths for which the index has a change that the file no longer has. */
async function stillStaged({ root, git }: Checkout, moves: Move[]): Promise<string[]> {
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

/** Call it once the moves have been made. */
export async function explainLeftInGit(
  checkout: Checkout,
  moves: Move[],
  cwd: string,
  stashes: NetChanges['stashes'] = new Map(),
): Promise<string[]> {
  // The files are back whether or not git can be asked.
  const staged = (await stillStaged(checkout, moves).catch(() => [])).map((path) => named(path, cwd))
  const stashed = [...stashes].flatMap(([folder, before]) => stashesOf(folder).filter((each) => !before.includes(each)))
  return [
    ...(staged.length > 0
      ? [`Changes to ${listed(staged, MAX_NAMED)} are still staged in git, and a commit would include them.`]
      : []),
    ...stashed.map((commit) => `The stash ${commit} was made since, and stays. It also holds what was staged then.`),
  ]
}
