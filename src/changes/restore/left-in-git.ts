// A restore leaves alone what the user, or a command outside the sandbox, did in git. Some of that needs saying.
import { join } from 'node:path'
import { listed } from '../../core/text.ts'
import type { Checkout } from '../../project/checkout.ts'
import { runGit } from '../../project/git.ts'
import { splitNames } from '../../system/file-names.ts'
import { realPath } from '../../system/paths.ts'
import { BlobStore } from '../checkpoints/blob-store.ts'
import { stashesOf } from '../checkpoints/git-state.ts'
import { blobOf } from '../checkpoints/version.ts'
import { mergeLines } from '../merge.ts'
import type { NetChanges } from '../net-changes.ts'
import { LIST_FLAGS, parseListing } from '../review/diff.ts'
import type { Move } from './plan.ts'
import { MAX_NAMED, named } from './report.ts'

/** Whether taking the move's change out of the staged content would leave that as it is. */
async function lacksChange(cwd: string, object: string, { from, to }: Move): Promise<boolean> {
  const [base, theirs] = [from, to].map((version) => BlobStore.read(blobOf(version) ?? ''))
  if (!base || !theirs) return false
  const ours = await runGit(['cat-file', 'blob', object], { cwd })
  return (await mergeLines({ ours, base, theirs }))?.equals(ours) ?? false
}

/** The restored paths for which the index has a change that the file no longer has. */
async function stillStaged({ root, git }: Checkout, moves: Move[]): Promise<string[]> {
  if (!git || moves.length === 0) return []
  const [cwd, byPath] = [realPath(root), new Map(moves.map((move) => [move.path, move]))]
  const listing = parseListing(await runGit(['diff', ...LIST_FLAGS, '--cached', '--no-renames'], { cwd }))
  const staged = listing.flatMap(({ path, object }) => {
    const move = byPath.get(join(cwd, path))
    return move ? { name: path, object, move } : []
  })
  if (staged.length === 0) return []
  const modified = new Set(splitNames(await runGit(['ls-files', '-z', '--modified'], { cwd })))
  const differing = staged.filter(({ name, object, move }) => (object ? modified.has(name) : move.to))
  const paths: string[] = []
  // A file that the user had staged in part differs anyway. Few are, and each look takes several calls to git.
  for (const { object, move } of differing)
    if (!object || paths.length >= MAX_NAMED || !(await lacksChange(cwd, object, move))) paths.push(move.path)
  return paths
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
