import { dirname } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { branchOf, isEmpty, linesOf, type Moves, STASH, tipOf } from '../../sandbox/git/moves.ts'
import type { Version } from '../../store/records.ts'
import { attempt } from '../../system/attempt.ts'
import { namesIn, onDisk } from '../../system/file-names.ts'
import { directoriesDown, isInside, isWritable } from '../../system/paths.ts'
import { BlobStore } from '../checkpoints/blob-store.ts'
import { describeHead, headOf, stashesOf } from '../checkpoints/git-state.ts'
import { blobOf, isFolder, reasonOf, statsAt, UNKEPT, versionAt, whyMissing } from '../checkpoints/version.ts'
import { inStore, without } from '../merge.ts'
import { earliest, type NetChanges } from '../net-changes.ts'

/** One path's way back. Both contents are in the store. */
export interface Move {
  path: string
  from: Version
  to: Version
  /** It keeps changes that came later. */
  isMerged?: boolean
}

export interface Obstacle {
  path: string
  /** What follows the path in a sentence. */
  problem: string
  /** The user may have it overwritten. */
  isConflict?: boolean
}

export interface Plan {
  /** All that can be done in spite of the obstacles, each folder before what is in it. */
  moves: Move[]
  /** By repository, what takes back the confined commands' work in git. */
  git: Map<string, Moves>
  obstacles: Obstacle[]
  /** What stays as it is and is in nobody's way. */
  leftAlone: string[]
  /** Where changes stay because nobody knows who made them. The user may have these taken back too. */
  unknown: string[]
}

export interface PlanOptions {
  /** The paths whose other changes the user is ready to give up. */
  overwrite?: ReadonlySet<string>
  /** The paths whose changes of unknown authors go back too. */
  disowned?: ReadonlySet<string>
  /** Merge with any later change. Without it, only with those that the log accounts for. */
  mergesAll?: boolean
}

export const noPlan = (): Plan => ({ moves: [], git: new Map(), obstacles: [], leftAlone: [], unknown: [] })

const FOLDER = '40755'

/** Why the earlier version cannot be put back. */
function whyLost(to: Version): string | undefined {
  const blob = blobOf(to)
  return reasonOf(to) || (blob && !BlobStore.read(blob)) ? `cannot be put back, because ${whyMissing(to)}` : undefined
}

/** By repository, its refs once the plan has been carried out. */
type Eventual = Map<string, Map<string, string>>

function headObstacles({ heads }: NetChanges, eventual: Eventual): Obstacle[] {
  return [...heads].flatMap(([folder, { before, after }]) => {
    const refs = eventual.get(folder)
    const now = headOf(folder)
    if (before === after || (refs ? describeHead(branchOf(refs), tipOf(refs)) : now) === before) return []
    const way = `from ${before} to ${after}${now && now !== after ? ` and then to ${now}` : ''}`
    return {
      path: `${folder}/.git`,
      problem: `shows that HEAD moved ${way}. It stays there, so the old files count as uncommitted changes`,
    }
  })
}

/** The work in a stash that was popped is now in the files alone. */
function stashObstacles({ stashes }: NetChanges, eventual: Eventual): Obstacle[] {
  return [...stashes].flatMap(([folder, before]) => {
    const now = [...stashesOf(folder), eventual.get(folder)?.get(STASH)].join()
    const gone = before.filter((commit) => !now.includes(commit)).join(', ')
    return gone
      ? { path: `${folder}/.git`, problem: `no longer has the stash ${gone}, so the files may hold its only copy` }
      : []
  })
}

/** A repository goes back whole or not at all. */
async function planRepositories(net: NetChanges): Promise<Pick<Plan, 'git' | 'obstacles'>> {
  const [git, eventual]: [Plan['git'], Eventual] = [new Map(), new Map()]
  const refusals: Obstacle[] = []
  for (const [root, all] of net.git) {
    const { planGit } = await import('./plan-git.ts')
    const plan = await planGit(root, all).catch((error) => ({ problem: `cannot be read: ${messageOf(error)}` }))
    if ('problem' in plan) refusals.push({ path: `${root}/.git`, problem: plan.problem })
    else {
      eventual.set(root, plan.refs)
      if (!isEmpty(plan.moves)) git.set(root, plan.moves)
    }
  }
  const blocked = headObstacles(net, eventual)
  for (const { path } of blocked) for (const map of [git, eventual]) map.delete(dirname(path))
  return { git, obstacles: [...blocked, ...stashObstacles(net, eventual), ...refusals] }
}

/** A folder of the user's own is made writable for as long as it takes. */
function mayWriteIn(folder: string): boolean {
  const stats = statsAt(folder)
  return !stats?.isDirectory() || stats.uid === process.getuid?.() || isWritable(onDisk(folder))
}

/** Drops the moves that have no folder to go in, and adds the folders that are merely missing. */
function checkFolders(store: BlobStore, moves: Map<string, Move>, plan: Plan): void {
  for (const { path, to } of [...moves.values()]) {
    const above = to ? directoriesDown('/', dirname(path)) : []
    const eventual = above.map((dir) => ({ dir, version: moves.has(dir) ? moves.get(dir)?.to : versionAt(store, dir) }))
    const blocker = eventual.find(({ version }) => version && !isFolder(version))?.dir
    if (blocker || !mayWriteIn(dirname(path))) {
      moves.delete(path)
      const problem = blocker ? 'is no longer a folder' : 'cannot be written to'
      plan.obstacles.push({ path: blocker ?? dirname(path), problem })
    } else {
      for (const { dir, version } of eventual)
        if (!version) moves.set(dir, { path: dir, from: moves.get(dir)?.from ?? null, to: FOLDER })
    }
  }
}

const holdsMore = (folder: string, moves: Map<string, Move>): boolean =>
  attempt(() => namesIn(folder))?.some((name) => moves.get(`${folder}/${name}`)?.to !== null) ?? true

/** A folder goes only if all that it holds goes. */
function checkRemovals(moves: Map<string, Move>, plan: Plan): void {
  for (const { path, from, to } of [...moves.values()].sort((a, b) => b.path.length - a.path.length)) {
    if (!isFolder(from) || isFolder(to) || !holdsMore(path, moves)) continue
    moves.delete(path)
    if (to) plan.obstacles.push({ path, problem: 'is now a folder with other files in it' })
    else plan.leftAlone.push(path)
  }
}

/** Drops the moves that would remove content that is, or may be, nowhere else. */
function checkOnlyCopies(
  moves: Map<string, Move>,
  plan: Plan,
  { wanted, movedIn, isAnyLost }: { wanted: Move[]; movedIn: NetChanges['movedIn']; isAnyLost: boolean },
): void {
  const earlier = new Set(wanted.map(({ to }) => blobOf(to)))
  const staying = new Set(wanted.map(({ path, from, to }) => blobOf(moves.has(path) ? to : from)))
  for (const { path, from, to } of [...moves.values()]) {
    const blob = blobOf(from)
    if (!blob || staying.has(blob)) continue
    const problem = movedIn.has(blob)
      ? 'was moved here from elsewhere, and may be the only copy'
      : (earlier.has(blob) || (isAnyLost && !blobOf(to))) && 'may hold the only copy of what is not put back'
    if (!problem) continue
    moves.delete(path)
    plan.obstacles.push({ path, problem })
  }
}

/** What the turn stashed may be in no file that is put back. */
function spareStashes({ git }: Plan): void {
  for (const { refs } of git.values())
    for (const stashes of refs.filter(({ name }) => name === STASH)) {
      const [now, wanted] = [linesOf(stashes.before), linesOf(stashes.after)]
      stashes.after = [...now.filter((line) => !wanted.includes(line)), ...wanted].join('\n')
    }
}

export async function planMoves(net: NetChanges, { overwrite, disowned, mergesAll }: PlanOptions = {}): Promise<Plan> {
  const plan: Plan = {
    ...noPlan(),
    ...(await planRepositories(net)),
    leftAlone: [...net.unwatched],
  }
  if (net.files.size === 0) return plan
  const store = BlobStore.current()
  const goneRoots = [...net.roots].filter((root) => !isFolder(versionAt(store, root)))
  for (const path of goneRoots) plan.obstacles.push({ path, problem: 'is where the turn worked, and is gone' })

  const moves = new Map<string, Move>()
  const wanted: Move[] = []
  let isAnyLost = false
  for (const [path, change] of net.files) {
    if (change.runs.every(({ before, after }) => before === after)) continue
    if (goneRoots.some((root) => isInside(root, path))) continue
    const from = versionAt(store, path)
    const runs = await inStore(store, change.runs, from)
    const known = runs.filter(({ isUnknown }) => !isUnknown || disowned?.has(path))
    const [first, mayMerge] = [earliest({ runs }), mergesAll || disowned?.has(path) || change.accountedFor === from]
    const found = from === first || overwrite?.has(path) ? first : await without(store, known, from, mayMerge)
    const to = found === undefined ? first : found
    if (known.length < runs.length && to !== first) plan.unknown.push(path)
    wanted.push({ path, from, to })
    if (from === to) continue
    const [lost, reason] = [whyLost(to), reasonOf(from)]
    // What is lost may live on in a file that was made from it.
    isAnyLost ||= lost !== undefined && reasonOf(to) !== 'special'
    const conflict = mayMerge ? 'has later changes that conflict with this' : 'may have later changes of yours'
    if (lost) plan.obstacles.push({ path, problem: lost })
    else if (reason) plan.obstacles.push({ path, problem: `could not be saved for /redo, because ${UNKEPT[reason]}` })
    else if (found === undefined) plan.obstacles.push({ path, problem: conflict, isConflict: true })
    else moves.set(path, { path, from, to, isMerged: runs.every(({ before }) => before !== to) })
  }

  // Each move that is dropped may rule out others.
  for (let count = -1; count !== plan.obstacles.length; ) {
    count = plan.obstacles.length
    checkFolders(store, moves, plan)
    checkRemovals(moves, plan)
    checkOnlyCopies(moves, plan, { wanted, movedIn: net.movedIn, isAnyLost })
  }
  if (plan.obstacles.length + plan.unknown.length > 0) spareStashes(plan)
  plan.moves = [...moves.values()].sort((a, b) => (a.path < b.path ? -1 : 1))
  return plan
}
