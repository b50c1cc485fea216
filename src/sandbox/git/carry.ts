// Makes in the real repository the moves that commands made in their own, where the user has made none.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { listed } from '../../core/text.ts'
import { statOf } from '../../system/files.ts'
import { applyMoves, refreshIndex } from './apply.ts'
import { commitIndex, keep, tipsAfter, worthKeeping } from './keep.ts'
import {
  branchOf,
  type Change,
  changesBetween,
  isDone,
  isOfWorktree,
  type Moves,
  reversed,
  STASH,
  type State,
  shortName,
  startsFrom,
  tipOf,
  withChanges,
} from './moves.ts'
import { gitOutside, type Repository } from './read.ts'
import type { Real, RealRepository } from './real.ts'

const LOCK_TRIES = 20
const LOCK_PAUSE_MS = 50

/** A replacement would change what the user's git shows for a commit. */
export const mayCarry = ({ name }: Change): boolean => !/^refs\/(replace|rille)(\/|$)/i.test(name)

/** An editor takes the lock for a moment each time that it looks at the status. */
async function staysLocked(dir: string): Promise<boolean> {
  for (let tries = 0; statOf(join(dir, 'index.lock')); tries++) {
    if (tries === LOCK_TRIES) return true
    await sleep(LOCK_PAUSE_MS)
  }
  return false
}

/** HEAD, its branch, the index and a stopped operation make sense only together, so they give way together. */
function divide(
  moves: Moves,
  { base, now, real, isLocked }: { base: State; now: State; real: Real; isLocked: boolean },
) {
  const due = (part: keyof State): Change[] => moves[part].filter((change) => !isDone(real[part], change))
  const [refs, index, files] = [due('refs'), due('index'), due('files')]
  const clashes = (change: Change): boolean =>
    change.name !== STASH && (!startsFrom(real.refs, change) || real.taken.includes(change.name))
  const isAt = ({ refs }: State): boolean =>
    refs.get('HEAD') === real.refs.get('HEAD') && tipOf(refs) === tipOf(real.refs)
  const givesWay =
    isLocked ||
    !(isAt(base) || isAt(now)) ||
    refs.some((change) => change.name === branchOf(now.refs) && clashes(change)) ||
    (files.length > 0 && files.length === moves.files.length && changesBetween(base.files, real.files).length > 0)
  const isHeld = (change: Change): boolean =>
    clashes(change) || (givesWay && (isOfWorktree(change.name) || change.name === branchOf(real.refs)))
  const isPathHeld = (change: Change): boolean => givesWay || !startsFrom(real.index, change)
  const free = refs.filter((change) => !isHeld(change))
  return {
    held: { refs: refs.filter(isHeld), index: index.filter(isPathHeld), files: givesWay ? files : [] },
    free: {
      refs: free,
      index: index.filter((change) => !isPathHeld(change)),
      files: givesWay ? [] : files,
      tip: { before: tipOf(real.refs), after: tipOf(withChanges(real.refs, free)) },
    },
  }
}

interface CarryOptions {
  repository: Repository
  source: RealRepository
  /** What the commands' directory held when it last agreed with the real one, and what it holds now. */
  base: State
  now: State
  made: Set<string>
  /** A file of Rille's own for an index. */
  spareIndex: string
}

/** The objects have to be there already. Gives the moves that it made, and what to say of the others. */
export async function carryMoves(
  moves: Moves,
  { repository, source, base, now, made, spareIndex }: CarryOptions,
): Promise<{ done: Moves; kept?: string; clash?: string }> {
  const git = gitOutside(repository)
  const touchesCheckout = moves.index.length > 0 || moves.tip.before !== moves.tip.after
  const isLocked = touchesCheckout && (await staysLocked(repository.dir))
  const real = await source.read()
  const { held, free } = divide(moves, { base, now, real, isLocked })
  const gone = await worthKeeping(git, tipsAfter(reversed(free)), free, real, made)
  const old = await keep(git, 'old', gone, real.refs)
  const refused = await applyMoves(repository, free, real, 'rille: a command in the sandbox')
  if (free.index.length > 0) await refreshIndex(repository)
  held.refs.push(...refused)

  const staged = held.index.length > 0 ? await commitIndex(git, now, spareIndex) : []
  const results = await keep(git, 'new', [...tipsAfter(held), ...staged], real.refs)
  const names = [
    ...held.refs.flatMap(({ name }) => (name === 'HEAD' || !isOfWorktree(name) ? shortName(name) : [])),
    ...(held.index.length > 0 ? ['the index'] : []),
    ...(held.files.length > 0 ? ['the unfinished merge or rebase'] : []),
  ]
  const landed = free.refs.flatMap((change) =>
    change.name.startsWith('refs/heads/') && !refused.includes(change) ? shortName(change.name) : [],
  )
  const where = [
    results.length > 0 ? ` Its result is kept as ${listed(results)}, which git can show, merge or cherry-pick.` : '',
    landed.length > 0 ? ` Its change to ${listed(landed)} was made.` : '',
    ' The files are as the command left them, so check git status.',
  ].join('')
  return {
    done: { ...free, refs: free.refs.filter((change) => !refused.includes(change)) },
    kept: old.length > 0 ? `What git replaced or removed is kept as ${listed(old)}.` : undefined,
    clash:
      names.length > 0
        ? `The repository was also in use outside the sandbox, so a command's change to ${listed(names)} was not made.${where}`
        : undefined,
  }
}
