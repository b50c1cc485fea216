// Lets confined commands use git. They write a directory of their own, and Rille carries out what is safe to carry.
import { relative } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { type Checkout, originsOf } from '../../project/checkout.ts'
import { lstatOf, removeTree } from '../../system/files.ts'
import { isInside } from '../../system/paths.ts'
import type { Confiner } from '../confinement.ts'
import type { Instance, Plan } from '../instance.ts'
import type { Supervisor } from '../supervisor.ts'
import { hidingAttributes } from './attributes.ts'
import { Copy } from './copy.ts'
import { Folder } from './folder.ts'
import { Gitlinks } from './gitlinks.ts'
import { Inside } from './inside.ts'
import { mayReplace, mountPointsOf, withGitMounts } from './mounts.ts'
import { isEmpty } from './moves.ts'
import type { Repository } from './read.ts'
import { type Real, RealRepository } from './real.ts'
import { type Hiding, Stage } from './stage.ts'

export class PrivateGit {
  private readonly source: RealRepository
  private readonly gitlinks: Gitlinks
  private parts?: { folder: Folder; stage: Stage; copy: Copy }
  /** Nothing while git cannot read the repository. Commands then see it as it is, read-only. */
  private real?: Real
  private hiding: Hiding = { paths: new Set(), attributes: '' }

  private constructor(
    private readonly repository: Repository,
    private readonly roots: string[],
  ) {
    this.source = new RealRepository(repository)
    this.gitlinks = new Gitlinks(repository)
  }

  /** Only mounts can put one folder in another's place, so there is none on macOS. */
  static of(checkout: Checkout): PrivateGit | undefined {
    const { root, git } = checkout
    if (process.platform !== 'linux' || !git || !isInside(git.commonDir, git.dir)) return undefined
    return new PrivateGit({ root, dir: git.dir, commonDir: git.commonDir }, [root, ...originsOf(checkout)])
  }

  /** Call it before an instance is planned. */
  async refresh(): Promise<void> {
    this.real = await this.source.read().catch(() => undefined)
    if (this.real) this.gitlinks.addFromIndex(this.real.index)
  }

  /** The files that the config includes, and the repositories that the index links to. */
  obeyed(): string[] {
    return [...(this.real?.config.includes.filter(lstatOf) ?? []), ...this.gitlinks.find()]
  }

  /** The plan, with git's mounts. */
  async addTo(plan: Plan, confiner: Confiner): Promise<Plan> {
    const { repository, real } = this
    if (!real || !mayReplace(plan, confiner, repository)) return plan
    const { root, commonDir } = repository
    const { folder, stage } = this.open()
    const paths = plan.confinement.hidden.filter((path) => isInside(root, path)).map((path) => relative(root, path))
    this.hiding = { paths: new Set(paths), attributes: hidingAttributes(confiner.profile, this.roots, paths) }
    await stage.update(real, this.hiding)
    const mayWrite = plan.confinement.writable.includes(root) && !confiner.isLocked(`${commonDir}/HEAD`)
    const copy = mayWrite ? folder.copy : undefined
    return withGitMounts(plan, confiner, { repository, real, stage: stage.dir, copy })
  }

  /** Whether this instance's commands write the private directory. */
  isIn({ plan }: Instance): boolean {
    return plan.extra.some((mount) => mount.kind === 'bind' && mount.source === this.parts?.folder.copy)
  }

  /**
   * Takes what commands have done to the real repository. Gives what to tell the model.
   * @param isIdle whether no command is running
   */
  async carryOut(instance: Instance, supervisor: Supervisor, isIdle: boolean): Promise<string[]> {
    if (!this.isIn(instance)) return []
    const inside = new Inside(instance, this.repository)
    const { done, notes, warnings } = await this.open().copy.carryOut(inside, this.hiding, isIdle)
    if (done && !isEmpty(done)) supervisor.moved(this.repository.root, done)
    for (const text of warnings) supervisor.warn(text)
    return [...warnings, ...notes]
  }

  /** Makes the two agree, before a command starts. */
  async synchronize(instance: Instance, supervisor: Supervisor, isIdle: boolean): Promise<string[]> {
    if (!this.isIn(instance)) return []
    const notes = await this.carryOut(instance, supervisor, isIdle)
    const { stage, copy } = this.open()
    try {
      const real = await this.source.read()
      await stage.update(real, this.hiding)
      await copy.bringIn(new Inside(instance, this.repository), real, stage, isIdle)
    } catch (error) {
      notes.push(`Git in the sandbox may not show the latest changes: ${messageOf(error)}`)
    }
    return notes
  }

  /** Work that could not be carried out is left for the next sandbox in this checkout. */
  async end(): Promise<void> {
    if (this.parts && !(await this.parts.copy.holdsWork())) removeTree(this.parts.folder.path)
  }

  private open(): NonNullable<PrivateGit['parts']> {
    if (this.parts) return this.parts
    const { repository, source } = this
    const folder = new Folder(repository.dir)
    const stage = new Stage(folder.stage, repository, mountPointsOf(repository))
    this.parts = { folder, stage, copy: new Copy(repository, folder, source, this.gitlinks) }
    return this.parts
  }
}
