// What `rille worktrees` and `/worktrees` do with named worktrees.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { WORKTREE_ACTIONS } from '../core/enums.ts'
import { messageOf, UsageError } from '../core/errors.ts'
import { ago, columns, oneLine, plural } from '../core/text.ts'
import type { Summary } from '../core/types.ts'
import type { Checkout } from '../project/checkout.ts'
import { printable } from '../system/file-names.ts'
import { removeTree, textOf } from '../system/files.ts'
import { lock } from '../system/lock.ts'
import { shortPath } from '../system/paths.ts'
import { named } from './check-out.ts'
import { land, update } from './land.ts'
import type { Listed } from './leftovers.ts'
import { MARKS, type NamedWorktree, type Work } from './named-worktree.ts'
import { liveIn } from './occupants.ts'

export type Verb = Exclude<(typeof WORKTREE_ACTIONS)[number], 'list'>

/** Whoever gave the command. */
export interface User {
  /** The session that it was given in, which is busy only with it. */
  session?: string
  tell(text: string): void
  show(patch: Buffer): void
  /** Whether they mean to lose this. */
  agrees(title: string, detail: string): Promise<boolean>
}

export interface Described {
  /** The same as its name, as every worktree in the list has one. */
  id: string
  name: string
  path: string
  branch: string | null
  ahead?: number
  files?: number
  /** The status of a session that is open there. */
  live: Summary['status'] | null
  state: Listed['state']
  problem?: string
}

export const STATES = { used: 'in use', changes: 'has changes', empty: 'no changes' }

export function parseWords(words: string[]): { verb: Verb | 'list'; id?: string } {
  const [word = 'list', id, extra] = words
  const verb = WORKTREE_ACTIONS.find((known) => known === word)
  if (!verb || extra || (verb === 'list' && id))
    throw new UsageError('Use list, diff [NAME], merge [NAME], update [NAME] or clear [NAME] [--yes] after worktrees.')
  return { verb, id }
}

const hasWork = ({ ahead, files, stranded }: Work): boolean => ahead + files.length + stranded.length > 0

export async function describe(worktree: NamedWorktree): Promise<Described> {
  const { name, path, branch = null } = worktree
  const statuses = [...liveIn(path).values()]
  const live = statuses.find((status) => status !== 'idle') ?? statuses[0] ?? null
  const known = { id: name, name, path, branch, live }
  try {
    const work = await worktree.work()
    const state = live ? 'used' : hasWork(work) ? 'changes' : 'empty'
    return { ...known, ahead: work.ahead, files: work.files.length, state }
  } catch (error) {
    return { ...known, state: live ? 'used' : 'changes', problem: messageOf(error) }
  }
}

export function summaryOf({ name, branch, ahead = 0, files = 0, live, problem }: Described): string {
  const work =
    ahead + files > 0 ? `${plural(ahead, 'commit')} ahead, ${plural(files, 'file')} changed` : 'nothing to land'
  const head = branch ? `branch ${branch}` : `${name} is on no branch`
  return [head, problem ? oneLine(problem) : work, ...(live ? [`a session is ${live}`] : [])].join(' · ')
}

export const listing = (all: (Listed | Described)[]): string =>
  all
    .map((each) => {
      const cells =
        'name' in each ? [summaryOf(each)] : [STATES[each.state], each.at ? ago(each.at) : '', oneLine(each.task)]
      return `${columns([[each.id, ...cells]])}\n  ${shortPath(each.path)}`
    })
    .join('\n') || 'This repository has no worktrees of Rille.'

/** With no name, it is the one that the command was given in. That is never cleared unnamed. */
export const meantBy = (
  all: NamedWorktree[],
  { root }: Checkout,
  verb: string,
  name?: string,
): NamedWorktree | undefined => all.find((each) => (name ? each.name === name : each.path === root && verb !== 'clear'))

async function showDiff(worktree: NamedWorktree, user: User): Promise<void> {
  const work = await worktree.work()
  const files = await worktree.patches(work)
  user.show(Buffer.concat(files.map(({ patch }) => patch)))
  for (const { path, note } of files) if (note) user.tell(`${printable(path)} is not shown: ${note}.`)
  if (work.stranded.length > 0) user.tell(`The work in another repository is not shown: ${named(work.stranded)}.`)
}

async function clear(worktree: NamedWorktree, user: User): Promise<string> {
  const { name, path, gitDir, branch, main } = worktree
  const work = await worktree.work().catch(() => undefined)
  const detail = [shortPath(path), ...[...(work?.files ?? []), ...(work?.stranded ?? [])].map(printable)].join('\n')
  if (
    (!work || hasWork(work) || work.uncommitted.length > 0) &&
    !(await user.agrees(`Delete the worktree ${name}, with work that has not landed?`, detail))
  )
    throw new UsageError(`Kept the worktree ${name}, which has work that has not landed. Add --yes to delete it.`)
  const isSpent = work?.ahead === 0 && textOf(join(gitDir, MARKS.ownBranch)) === branch
  // First, so that after a crash the files that are gone do not pass for deletions to land.
  rmSync(gitDir, { recursive: true, force: true })
  removeTree(path)
  if (!branch) return `Removed the worktree ${name}.`
  if (!isSpent) return `Removed the worktree ${name}. The branch ${branch} stays, with its commits.`
  await main.git(['update-ref', '-d', `refs/heads/${branch}`, work.parents[0]])
  return `Removed the worktree ${name} and its branch.`
}

export async function manage(worktree: NamedWorktree, verb: Verb, user: User): Promise<void> {
  if (verb === 'diff') return showDiff(worktree, user)
  const { name, path } = worktree
  const held = lock(`${path}.lock`, (pid) => new UsageError(`The worktree ${name} is in use, by process ${pid}.`))
  try {
    for (const [id, status] of liveIn(path)) {
      if (verb === 'clear') throw new UsageError(`The session ${id} is open in ${name}. Close it first.`)
      if (status !== 'idle' && id !== user.session)
        throw new UsageError(
          `The session ${id} is still working in ${name}${status === 'waiting' ? ', and waits for your answer' : ''}. Let it finish, or stop it.`,
        )
    }
    user.tell(await { merge: land, update, clear }[verb](worktree, user))
  } finally {
    held.release()
  }
}
