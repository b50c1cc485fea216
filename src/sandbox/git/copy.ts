// Keeps the git directory that commands write in step with the real one.

import { mkdirSync } from 'node:fs'
import { join, relative } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { listed, oneLine } from '../../core/text.ts'
import { lstatOf } from '../../system/files.ts'
import { applyRefs, involvesRebase } from './apply.ts'
import { carryMoves, mayCarry } from './carry.ts'
import { keyOf } from './config.ts'
import type { Folder } from './folder.ts'
import type { Gitlinks } from './gitlinks.ts'
import { Damaged, type Inside } from './inside.ts'
import { mountPointsOf } from './mounts.ts'
import {
  changesBetween,
  idsIn,
  isEmpty,
  linesOf,
  type Moves,
  movesBetween,
  type State,
  swapped,
  withChanges,
} from './moves.ts'
import { carryLargeFiles, carryObjects, newRevisions } from './objects.ts'
import { gitOutside, type Repository, readIndex, readRefs } from './read.ts'
import type { Files, Real, RealRepository } from './real.ts'
import { type Hiding, isHidden, type Stage } from './stage.ts'
import { isSameStamp, type Stamp, Stamper } from './stamps.ts'
import { harmless, STOPPED_FILES, STOPPED_FOLDERS } from './stopped.ts'

export interface Outcome {
  /** Not what an earlier Rille left, which is no turn's work. */
  done?: Moves
  /** For the model alone. */
  notes: string[]
  /** For the user too. */
  warnings: string[]
}

/** Git LFS sets this by itself. */
const UNIMPORTANT = /^lfs\.repositoryformatversion\n/

const MAX_NOTED_COMMITS = 100

export class Copy {
  /** What it held when it last agreed with the real repository. Nothing until it has been filled. */
  private base?: State
  /** As it was when it was last read. */
  private stamp?: Stamp
  private brought?: { real: Real; settings: Files; indexStamp: string; isOutdated?: true }
  /** The last try to carry its work out failed. */
  private isStuck = false
  private readonly made = new Set<string>()
  /** What is not carried is named once. */
  private readonly named = new Set<string>()
  private readonly stamper: Stamper
  private readonly own: string

  constructor(
    private readonly repository: Repository,
    private readonly folder: Folder,
    private readonly source: RealRepository,
    private readonly gitlinks: Gitlinks,
  ) {
    this.own = relative(repository.commonDir, repository.dir)
    this.stamper = new Stamper({ commonDir: folder.copy, dir: join(folder.copy, this.own) })
    this.base = folder.loadBase()
    // No command has had it yet, or these are there already.
    for (const name of mountPointsOf(repository))
      if (!lstatOf(join(folder.copy, name))) mkdirSync(join(folder.copy, name), { recursive: true })
  }

  /** Whether it may hold work that the real repository lacks. */
  async holdsWork(): Promise<boolean> {
    return this.base !== undefined && (this.isStuck || !isSameStamp(this.stamp, await this.stamper.take()))
  }

  /** @param isIdle whether no command is running */
  async carryOut(inside: Inside, hiding: Hiding, isIdle: boolean): Promise<Outcome> {
    const outcome: Outcome = { notes: [], warnings: [] }
    const { base } = this
    if (!base || (this.isLocked && !isIdle)) return outcome
    const stamp = await this.stamper.take()
    if (isSameStamp(this.stamp, stamp) && !this.isLocked && !(this.isStuck && isIdle)) return outcome
    try {
      if (this.isLocked) await inside.removeLocks()
      if (stamp.hasSpecial) throw new Damaged('it held a pipe or a socket')
      await this.carry(inside, base, stamp, hiding, outcome)
      this.isStuck = false
    } catch (error) {
      const cause = oneLine(messageOf(error), 300).replace(/\.$/, '')
      // What an earlier Rille left gets one try, or it would be in the way of every later session.
      const givesUp = isIdle && (error instanceof Damaged || !this.brought)
      if (givesUp) {
        this.setBase(undefined)
        outcome.warnings.push(
          `The sandbox's copy of .git could not be used (${cause}), so it is made afresh, without its latest changes. The real repository is unharmed.`,
        )
      } else if (!this.isStuck || !isSameStamp(this.stamp, stamp))
        outcome.warnings.push(`What git did in the sandbox has not reached the real repository yet: ${cause}.`)
      this.isStuck = !givesUp
    }
    this.stamp = stamp
    return outcome
  }

  /** Gives it what has changed in the real repository. */
  async bringIn(inside: Inside, real: Real, stage: Stage, isIdle: boolean): Promise<void> {
    const { base, brought, own } = this
    const { settings, indexStamp } = stage
    const isCurrent = brought?.real === real && brought.settings === settings && brought.indexStamp === indexStamp
    if (base && ((isCurrent && !brought.isOutdated) || this.isLocked)) return
    const isRead = isSameStamp(this.stamp, await this.stamper.take())
    if (!base || !brought) {
      await inside.copyAllIn(mountPointsOf(this.repository))
      this.setBase(real)
    } else {
      const moves = movesBetween(base, real)
      // A job may be using its index, which is then replaced only if it has to be, and never over what it staged.
      const mayReplace = isRead && !this.isStuck
      const takesIndex = mayReplace && (moves.index.length > 0 || (isIdle && brought.indexStamp !== indexStamp))
      const takesFiles = mayReplace && moves.files.length > 0
      await inside.copyIn([
        ...changesBetween(brought.settings, settings).map(({ name }) => name),
        ...(takesFiles ? [...STOPPED_FILES, ...STOPPED_FOLDERS].map((name) => join(own, name)) : []),
        ...(takesIndex ? [join(own, 'index')] : []),
      ])
      const how = { message: 'rille: changed outside the sandbox', isRebase: involvesRebase(moves) }
      const refs = moves.refs.length === 0 || mayReplace ? base.refs : (await readRefs(inside.git)).refs
      const refused = await applyRefs(inside.git, moves.refs, refs, how)
      this.setBase({
        refs: withChanges(real.refs, refused.map(swapped)),
        index: takesIndex ? real.index : base.index,
        files: takesFiles ? real.files : base.files,
      })
      if (!mayReplace) return
    }
    this.brought = { real, settings, indexStamp }
    if (isIdle) this.stamp = await this.stamper.take()
  }

  private get isLocked(): boolean {
    return lstatOf(join(this.folder.copy, this.own, 'index.lock')) !== undefined
  }

  private setBase(base: State | undefined): void {
    this.base = base
    this.folder.saveBase(base)
  }

  private async carry(inside: Inside, base: State, stamp: Stamp, hiding: Hiding, outcome: Outcome): Promise<void> {
    const { repository, source, made } = this
    const known = this.isStuck ? undefined : this.stamp
    const real = await source.read()
    const [index, rest] = await Promise.all([
      known?.index === stamp.index ? base.index : this.readIndex(inside, base, real, hiding),
      known?.rest === stamp.rest ? base : this.readRest(inside, real, outcome),
    ])
    const now: State = { refs: rest.refs, files: rest.files, index }
    const moves = movesBetween(base, now)
    if (isEmpty(moves)) return
    const barred = moves.refs.filter((change) => !mayCarry(change)).map(({ name }) => name)
    if (barred.length > 0) outcome.notes.push(`A command in the sandbox cannot change ${listed(barred)}.`)
    moves.refs = moves.refs.filter(mayCarry)
    for (const id of await carryObjects(inside, repository, moves, real)) made.add(id)
    if (lstatOf(join(this.folder.copy, 'lfs'))) await carryLargeFiles(inside, repository)
    const tips = moves.refs.flatMap(({ after }) => idsIn(after)).filter((id) => made.has(id))
    const revisions = tips.length > 0 && newRevisions(tips, real)
    if (revisions) await this.gitlinks.addFromCommits(revisions)
    this.gitlinks.addFromIndex(index)
    const listing = revisions ? await gitOutside(repository)(['rev-list', '--stdin'], revisions) : ''
    // Whatever is pushed takes the oldest of them along.
    const commits = linesOf(String(listing)).slice(-MAX_NOTED_COMMITS)
    const spareIndex = join(this.folder.path, 'index')
    const { done, kept, clash } = await carryMoves(moves, { repository, source, base, now, made, spareIndex })
    for (const { name, after } of done.refs) for (const id of idsIn(after)) made.add(`${name} ${id}`)
    this.setBase(now)
    if (this.brought) {
      // Whatever gave way has to be brought in again, even if the real repository has not changed.
      this.brought.isOutdated = true
      outcome.done = { ...done, commits }
    } else if (!isEmpty(done))
      outcome.warnings.push('An earlier Rille ended before its work in git had reached the repository. It has now.')
    if (kept) outcome.notes.push(kept)
    if (clash) outcome.warnings.push(clash)
  }

  /** The skip-worktree marks stay the user's. Only in a sparse checkout does git itself set them. */
  private async readIndex(inside: Inside, base: State, real: Real, hiding: Hiding): Promise<State['index']> {
    const index = await readIndex(inside.git)
    for (const [path, entry] of index) {
      if (entry === base.index.get(path) || (real.config.isSparse && !isHidden(hiding, path))) continue
      const plain = entry.replace(' skip', '')
      index.set(path, /^\w+ \w+ 0$/.test(plain) && base.index.get(path)?.endsWith(' skip') ? `${plain} skip` : plain)
    }
    return index
  }

  private async readRest(inside: Inside, real: Real, { warnings }: Outcome): Promise<Omit<State, 'index'>> {
    const [files, { refs }, config, worktrees] = await Promise.all([
      inside.readFiles(),
      readRefs(inside.git),
      inside.git(['config', '--local', '--list', '-z']),
      lstatOf(join(this.folder.copy, 'worktrees')) ? inside.list('worktrees', '-maxdepth', '2', '-name', 'gitdir') : [],
    ])
    const given = this.brought?.real ?? real
    const isNew = (what: string): boolean => !this.named.has(what) && Boolean(this.named.add(what))
    const [before, after] = [new Set(given.config.settings), new Set(String(config).split('\0').filter(Boolean))]
    const changed = [...before, ...after].filter((each) => before.has(each) !== after.has(each))
    const keys = new Set(changed.filter((each) => !UNIMPORTANT.test(each) && isNew(each)).map(keyOf))
    const [sparse, todo] = [files.get('info/sparse-checkout'), files.get('rebase-merge/git-rebase-todo') ?? '']
    const unkept = [
      keys.size > 0 && `the change to git's config (${listed([...keys])})`,
      sparse !== given.layout.settings.get(join(this.own, 'info/sparse-checkout')) &&
        isNew(`sparse ${sparse}`) &&
        "the sparse checkout's patterns",
      /^\s*(x|exec)\s/m.test(todo) && isNew(`todo ${files.get('rebase-merge/orig-head')}`) && "the rebase's exec lines",
      ...worktrees
        .filter((path) => !given.layout.settings.has(path) && isNew(path))
        .map((path) => `the new worktree ${path.split('/')[1]}`),
    ].flatMap((each) => each || [])
    if (unkept.length > 0)
      warnings.push(oneLine(`Not kept outside the sandbox: ${listed(unkept)}. That takes an unconfined command.`, 1000))
    return { refs, files: harmless(files) }
  }
}
