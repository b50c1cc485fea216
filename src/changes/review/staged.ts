// Takes a reverted change out of git's index, and puts it back.
import { runGit } from '../../project/git.ts'
import { applyIndex } from '../../sandbox/git/apply.ts'
import { swapped } from '../../sandbox/git/moves.ts'
import type { IndexChange } from '../../store/records.ts'
import { splitNames } from '../../system/file-names.ts'
import { mergeLines } from '../merge.ts'
import { Unfinished } from '../restore/restore.ts'
import type { FileDiff } from './diff.ts'
import { withoutHunk } from './patch.ts'

async function entriesOf(root: string): Promise<(path: string) => string[]> {
  const lines = splitNames(await runGit(['ls-files', '--stage', '-z'], { cwd: root }))
  return (path) =>
    lines.flatMap((line) => (line.slice(line.indexOf('\t') + 1) === path ? line.slice(0, line.indexOf('\t')) : []))
}

const changed = (changes: IndexChange[]): IndexChange[] =>
  changes.filter(({ before, after }) => String(before) !== String(after))

/** What gives the file the entries that it has in HEAD. */
export async function unstagingFile(root: string, { path, from, old }: FileDiff): Promise<IndexChange[]> {
  const entries = await entriesOf(root)
  const inHead = (name: string): string[] => (old && name === (from ?? path) ? [`${old.mode} ${old.object} 0`] : [])
  return changed([path, from ?? []].flat().map((name) => ({ path: name, before: entries(name), after: inHead(name) })))
}

/** @param shown the content that the patch leads to, if that is not the staged one */
export async function unstagingHunk(
  root: string,
  file: FileDiff,
  hunk: number,
  shown?: Buffer,
): Promise<IndexChange[]> {
  const { path, old } = file
  const before = (await entriesOf(root))(path)
  const [mode, object, stage] = before[0]?.split(' ') ?? []
  if (!object || stage !== '0' || object === old?.object) return []
  // The hunk has the file's real lines, which must not be merged into a pointer or ciphertext.
  if (shown && (await hasFilter(root, path))) return []
  const ours = await runGit(['cat-file', 'blob', object], { cwd: root })
  const base = shown ?? ours
  const theirs = withoutHunk(file, hunk, base)?.content
  const input = theirs && ours.length > 0 && (await mergeLines({ ours, base, theirs }, '--theirs'))
  if (!input) return []
  const merged = String(await runGit(['hash-object', '-w', '--stdin'], { cwd: root, input })).trim()
  return changed([{ path, before, after: [`${mode} ${merged} 0`] }])
}

export const hasFilter = async (root: string, name: string): Promise<boolean> =>
  !/\0(unspecified|unset)\0$/.test(String(await runGit(['check-attr', '-z', 'filter', '--', name], { cwd: root })))

/** All at once. It leaves out a path that the user has staged anew. */
async function changeIndex(root: string, changes: IndexChange[]): Promise<void> {
  if (changes.length === 0) return
  const entries = await entriesOf(root)
  const due = changes
    .filter(({ path, before }) => String(entries(path)) === String(before))
    .map(({ path, before, after }) => ({ name: path, before: before.join(','), after: after.join(',') }))
  await applyIndex((args, input) => runGit(args, { cwd: root, input }), root, due)
}

export const reversed = (changes: IndexChange[] = []): IndexChange[] => changes.map(swapped)

/** Changes the files, which puts it all in the log, and then the index. It first makes sure that git can write that. */
export async function withIndex(root: string, changes: IndexChange[], changeFiles: () => unknown): Promise<void> {
  if (changes.length > 0) await runGit(['update-index', '--force-write-index'], { cwd: root })
  await changeFiles()
  await changeIndex(root, changes).catch((error) => {
    throw new Unfinished(`The files were changed, but git's index was not: ${error.message}`)
  })
}
