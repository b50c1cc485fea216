// Makes moves in a repository, with git's plumbing. Carrying a command's work out and undoing it both come here.
import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { joinNames, onDisk } from '../../system/file-names.ts'
import {
  type Change,
  firstWord,
  isDone,
  linesOf,
  type Moves,
  STASH,
  type State,
  shortName,
  startsFrom,
} from './moves.ts'
import { type Git, gitOutside, type Repository, readIndex, readRefs } from './read.ts'
import { harmless, readStopped, writeStopped } from './stopped.ts'

export async function readState(repository: Repository): Promise<State> {
  const git = gitOutside(repository)
  const [{ refs }, index] = await Promise.all([readRefs(git), readIndex(git)])
  return { refs, index, files: harmless(readStopped(repository.dir)) }
}

/** Gives those that git refused, as it does if a ref no longer has the value that it is to be moved from. */
export async function updateRefs(git: Git, changes: Change[], message: string): Promise<Change[]> {
  if (changes.length === 0) return []
  const orders = changes.map(({ name, before, after }) =>
    after === null
      ? `delete ${name} ${before}`
      : before
        ? `update ${name} ${after} ${before}`
        : `create ${name} ${after}`,
  )
  try {
    await git(['update-ref', '--no-deref', '-m', message, '--stdin'], Buffer.from(onDisk(`${orders.join('\n')}\n`)))
    return []
  } catch {
    if (changes.length === 1) return changes
    const half = changes.length >> 1
    const refused = await updateRefs(git, changes.slice(0, half), message)
    return [...refused, ...(await updateRefs(git, changes.slice(half), message))]
  }
}

/** Stashes that someone else has made or dropped meanwhile stay so. */
async function changeStashes(git: Git, { before, after }: Change, current: string | undefined): Promise<void> {
  const [old, next, now] = [linesOf(before), linesOf(after), linesOf(current)]
  const theirs = now.filter((line) => !old.includes(line) && !next.includes(line))
  const wanted = [...theirs, ...next.filter((line) => now.includes(line) || !old.includes(line))]
  for (const [at, line] of [...now.entries()].reverse())
    if (line === wanted.at(-1)) wanted.pop()
    else await git(['stash', 'drop', '--quiet', `stash@{${at}}`])
  for (const line of wanted.reverse())
    await git(['stash', 'store', '--quiet', `--message=${line.slice(line.indexOf(' ') + 1)}`, firstWord(line)])
}

/**
 * Moves each ref only from its `before`, and gives those that stay where they are.
 * @param isRebase whether HEAD moves as part of a rebase, which `git switch -` has to pass over
 */
export async function applyRefs(
  git: Git,
  changes: Change[],
  now: State['refs'],
  { message, isRebase }: { message: string; isRebase: boolean },
): Promise<Change[]> {
  const due = changes.filter((change) => !isDone(now, change))
  const refused = due.filter((change) => change.name !== STASH && !startsFrom(now, change))
  const plain = due.filter((change) => change.name !== STASH && change.name !== 'HEAD' && startsFrom(now, change))
  // Removals go first, since `a` may have to make way for `a/b`.
  for (const isRemoval of [true, false]) {
    const some = plain.filter(({ after }) => (after === null) === isRemoval)
    refused.push(...(await updateRefs(git, some, message)))
  }
  const head = due.find((change) => change.name === 'HEAD' && startsFrom(now, change))
  if (head?.after) {
    const why = isRebase ? message : `checkout: moving from ${shortName(head.before ?? '')} to ${shortName(head.after)}`
    const branch = /^ref: (.*)/.exec(head.after)?.[1]
    await git(
      branch
        ? ['symbolic-ref', '-m', why, 'HEAD', branch]
        : ['update-ref', '--no-deref', '-m', why, 'HEAD', head.after],
    )
  }
  const stashes = due.find(({ name }) => name === STASH)
  if (stashes) await changeStashes(git, stashes, now.get(STASH))
  return refused
}

export const involvesRebase = ({ files }: Pick<Moves, 'files'>): boolean =>
  files.some(({ name }) => name.startsWith('rebase-'))

export async function applyIndex(git: Git, root: string, changes: Change[]): Promise<void> {
  if (changes.length === 0) return
  const removals = changes.flatMap(({ name, before }) =>
    before ? `0 ${before.split(' ')[1]?.replace(/./g, '0')} 0\t${name}` : [],
  )
  const entries = changes.flatMap(({ name, after }) =>
    !after || after.endsWith(' intent')
      ? []
      : after.split(',').map((entry) => `${entry.replace(' skip', '')}\t${name}`),
  )
  await git(['update-index', '-z', '--index-info'], joinNames([...removals, ...entries]))
  const marked = (mark: string): string[] => changes.flatMap(({ name, after }) => (after?.endsWith(mark) ? name : []))
  const skipped = marked(' skip')
  if (skipped.length > 0) await git(['update-index', '--skip-worktree', '-z', '--stdin'], joinNames(skipped))
  const intended = marked(' intent').filter(
    (name) => lstatSync(onDisk(join(root, name)), { throwIfNoEntry: false })?.isDirectory() === false,
  )
  if (intended.length > 0)
    await git(['add', '-N', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'], joinNames(intended), {
      GIT_LITERAL_PATHSPECS: '1',
    })
}

/** New entries lack their files' times, and `git merge --abort` refuses to work until they have them. */
export async function refreshIndex(repository: Repository): Promise<void> {
  const args = ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh']
  await gitOutside(repository)(args).catch(() => {})
}

/** Leaves a ref or a path of the index alone unless it is as `before` says, and gives the refs that it left. */
export async function applyMoves(repository: Repository, moves: Moves, now: State, message: string): Promise<Change[]> {
  const git = gitOutside(repository)
  // The index is the likeliest to be locked, and then nothing has changed yet.
  await applyIndex(
    git,
    repository.root,
    moves.index.filter((change) => startsFrom(now.index, change)),
  )
  const refused = await applyRefs(git, moves.refs, now.refs, { message, isRebase: involvesRebase(moves) })
  writeStopped(repository.dir, moves.files)
  return refused
}
