// Lands a named worktree. The result is worked out among git's objects, and the main checkout only moves forward to it.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { filteredAmong } from '../changes/review/filters.ts'
import { messageOf, UsageError } from '../core/errors.ts'
import { plural, shellQuoted } from '../core/text.ts'
import { branchAt } from '../project/checkout.ts'
import { AUTHOR } from '../project/git.ts'
import { splitNames } from '../system/file-names.ts'
import { shortPath } from '../system/paths.ts'
import { named, UNFILTERED_HINT } from './check-out.ts'
import type { NamedWorktree, Side, Work } from './named-worktree.ts'
import { sessionsOf } from './occupants.ts'

const STOPPED = ['rebase-merge', 'rebase-apply', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'BISECT_LOG']
/** Whatever the user's config says of merges. */
const MERGE =
  'merge --quiet --no-squash --no-autostash --no-overwrite-ignore --no-verify-signatures --no-gpg-sign'.split(' ')

const isStopped = ({ gitDir }: Side, ...more: string[]): boolean =>
  [...STOPPED, ...more].some((name) => existsSync(join(gitDir, name)))

/** The user's, if git knows who they are. */
const identity = (side: Side): Promise<object> =>
  side.git(['var', 'GIT_COMMITTER_IDENT']).then(
    () => ({}),
    () => AUTHOR,
  )

async function commit(side: Side, tree: string, parents: string[], message: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((id) => ['-p', id]), '-m', message, tree]
  return String(await side.git(args, undefined, { env: await identity(side) })).trim()
}

async function mergeTrees(side: Side, ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs]
  const output = await side.git(args, undefined, { mayExitWith: 1 }).catch((error) => {
    throw /usage: |unknown rev/.test(messageOf(error)) ? new UsageError('Landing needs git 2.38 or later.') : error
  })
  const [tree, ...conflicts] = splitNames(output)
  if (!tree) throw new Error(`git cannot merge ${theirs} into ${ours}.`)
  return { tree, conflicts }
}

/** Of a merge that has stopped: the files that still have markers, and the conflicts without any that nobody has touched. */
async function unresolved(worktree: NamedWorktree, { parents: [ours, theirs], tree }: Work): Promise<string[]> {
  const unmerged = await worktree.unmerged()
  if (!theirs) return unmerged
  const marked = (parent: string): Promise<string[]> => worktree.changed(parent, tree, '-G^(<{7}|>{7}) ')
  const [inOurs, inTheirs] = [await marked(ours), new Set(await marked(theirs))]
  const touched = new Set(await worktree.changed((await mergeTrees(worktree, ours, theirs)).tree, tree))
  return [
    ...new Set([...inOurs.filter((name) => inTheirs.has(name)), ...unmerged.filter((name) => !touched.has(name))]),
  ]
}

function howToResolve({ name, path }: NamedWorktree): string {
  const [id] = sessionsOf(path)
  const session = id ? `--resume ${id}` : `--worktree ${name}`
  return [
    `Edit the conflicts in ${shortPath(path)}, or have the model do it:`,
    `  rille ${session} 'Find and resolve the merge conflicts'`,
    'Then land it:',
    `  rille worktrees merge ${name}`,
  ].join('\n')
}

async function requireFilters(side: Side, names: string[]): Promise<void> {
  const raw = [...(await filteredAmong(side.git, side.filters, names))].flatMap(([name, mayRun]) =>
    mayRun ? [] : name,
  )
  if (raw.length > 0)
    throw new UsageError(`Git stores ${named(raw)} through a filter, so use git itself to merge. ${UNFILTERED_HINT}`)
}

/** All of its work as one commit, which no branch has yet, and the branch that it is for. */
async function prepare(worktree: NamedWorktree): Promise<{ work: Work; tip: string; branch: string }> {
  const { name, main } = worktree
  const branch = branchAt(main.path)
  if (isStopped(main, 'MERGE_HEAD') || (!branch && !(await main.ask('symbolic-ref', '-q', 'HEAD'))))
    throw new UsageError(`${shortPath(main.path)} has to be on a branch, with no merge or rebase under way.`)
  if (isStopped(worktree))
    throw new UsageError(`Git has stopped halfway in ${shortPath(worktree.path)}. Finish or abort that first.`)
  const work = await worktree.work()
  const { parents, tree, stranded, uncommitted } = work
  if (stranded.length > 0)
    throw new UsageError(`${name} has work in another repository, ${named(stranded)}. Commit and push that first.`)
  const open = await unresolved(worktree, work)
  if (open.length > 0)
    throw new UsageError(
      `${name} still has conflicts in ${named(open)}. To keep a file that has no markers as it is, git add it.\n${howToResolve(worktree)}`,
    )
  await requireFilters(worktree, [...work.files, ...uncommitted])
  const into = branch ?? (await main.ask('symbolic-ref', '--short', 'HEAD'))
  const message = parents.length > 1 ? `Merge ${into} into ${name}` : `Finish ${name}`
  const isCommitted = parents.length === 1 && uncommitted.length === 0
  return { work, branch: into, tip: isCommitted ? parents[0] : await commit(worktree, tree, parents, message) }
}

/** Puts the worktree's branch on the commit that `prepare` made, which changes none of its files. Says so. */
async function adopt(worktree: NamedWorktree, { parents, uncommitted }: Work, tip: string): Promise<string[]> {
  if (tip === parents[0]) return []
  await worktree.git(['reset', '--quiet', '--no-recurse-submodules', tip, '--'])
  const what =
    parents.length > 1 ? 'The resolved merge' : `Its uncommitted work, in ${plural(uncommitted.length, 'file')},`
  return [`${what} is now the commit ${tip.slice(0, 10)}.`]
}

/** Gives what to tell the user. If it throws, nothing has changed. */
export async function land(worktree: NamedWorktree): Promise<string> {
  const { name, main } = worktree
  const { work, tip, branch } = await prepare(worktree)
  const { target } = work
  const base = target && (await main.ask('merge-base', target, tip))
  if (base === tip) return `${branch} already has all of ${name}.`
  let result = tip
  if (target && base !== target) {
    const { tree, conflicts } = await mergeTrees(main, target, tip)
    if (conflicts.length > 0)
      throw new UsageError(
        `${name} conflicts with ${branch} in ${named(conflicts)}, so nothing was changed. Bring ${branch} into the worktree:\n  rille worktrees update ${name}\n${howToResolve(worktree)}`,
      )
    result = await commit(main, tree, [target, tip], `Merge branch '${worktree.branch ?? name}'`)
  }
  await requireFilters(main, work.files)
  await main.git([...MERGE, '--ff-only', result]).catch((error) => {
    const inTheWay = messageOf(error).match(/(?<=^\t).+/gm)
    throw new UsageError(
      inTheWay
        ? `${name} would overwrite your uncommitted ${named(inTheWay)}, so nothing was changed. Commit, stash or move that first.`
        : `Cannot land ${name}: ${messageOf(error)}`,
    )
  })
  const adopted = await adopt(worktree, work, tip).catch((error) => [
    `Its uncommitted work landed as ${tip.slice(0, 10)}, but its own branch did not move there: ${messageOf(error)}`,
  ])
  const movesSubmodule = target && /^:\d+ 160000 /m.test(await main.ask('diff-tree', '-r', target, result))
  return [
    `Landed ${name} on ${branch}: ${plural(work.ahead + adopted.length, 'commit')}, ${plural(work.files.length, 'file')}.`,
    ...adopted,
    ...(movesSubmodule ? ['It moves a submodule, so run: git submodule update --init'] : []),
    // Unlike git reset --keep, this leaves what is staged as it is.
    ...(target
      ? [`To take it back, in ${shortPath(main.path)}: git switch -C ${shellQuoted(branch)} ${target.slice(0, 10)}`]
      : []),
    `To remove the worktree: rille worktrees clear ${name}`,
  ].join('\n')
}

/** Merges the main checkout's branch into the worktree, and leaves any conflicts there to be edited. */
export async function update(worktree: NamedWorktree): Promise<string> {
  const { name } = worktree
  const { work, tip, branch } = await prepare(worktree)
  const { target, base } = work
  if (!target || base === target) return `${name} already has all of ${branch}.`
  await requireFilters(worktree, await worktree.changed(base, target))
  const adopted = await adopt(worktree, work, tip)
  const args = [...MERGE, '--ff', '--commit', '--no-edit', '-m', `Merge ${branch} into ${name}`, target]
  const failure = await worktree.git(args, undefined, { env: await identity(worktree) }).then(() => '', messageOf)
  const conflicts = await worktree.unmerged()
  if (failure && !(await worktree.resolve('MERGE_HEAD')))
    throw new UsageError([...adopted, `Cannot merge ${branch} into ${name}: ${failure}`].join('\n'))
  const outcome = conflicts.length > 0 ? `, with conflicts in ${named(conflicts)}.\n${howToResolve(worktree)}` : '.'
  return [...adopted, `Merged ${branch} into ${name}${outcome}`].join('\n')
}
