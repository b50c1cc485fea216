// Looks after each confined command for what it has left to be obeyed.
import { messageOf } from '../core/errors.ts'
import { shortPath } from '../system/paths.ts'
import { InspectionNote } from './after-crash.ts'
import { type Confiner, isWithin } from './confinement.ts'
import { describeSetAside, isRepository, type Obeyed, obeyedAmong, plantedIn, putBack, setAside } from './quarantine.ts'
import type { Supervisor } from './supervisor.ts'

export class Inspector {
  /** What no confined command made, or what the user has agreed to. */
  private accepted: Obeyed = new Map()
  /** Each `.git` that has been seen, and whether a command made it. Those stay writable. */
  private readonly repositories = new Map<string, boolean>()
  private readonly note = new InspectionNote()

  /**
   * @param alsoOpen the folders outside the workspace that commands write
   * @param closed gives those in it that none of the running commands can
   */
  constructor(
    private readonly cwd: string,
    private readonly alsoOpen: string[],
    private readonly closed: () => string[],
  ) {}

  readonly isCommands = (path: string): boolean => this.repositories.get(path) === true

  /** Notes which repositories there are, before the mounts are worked out. */
  noteRepositories(found: string[], areCommands = false): void {
    const now = new Set(found.filter(isRepository))
    for (const path of this.repositories.keys()) if (!now.has(path)) this.repositories.delete(path)
    for (const path of now) if (!this.repositories.has(path)) this.repositories.set(path, areCommands)
  }

  /** Takes all as it is now for the user's own. Call it before a command starts. */
  accept(confiner: Confiner, found = confiner.find()): void {
    this.accepted = this.obeyed(confiner, found)
    this.note.write(confiner.workspace, this.closed(), this.accepted)
  }

  /** Call it once nothing is running, and all has been inspected. */
  onIdle(): void {
    this.note.remove()
  }

  /** Sets aside each path that a command has planted. Gives a function that asks whether to keep them, and gives what to tell the model. */
  async inspect(confiner: Confiner, hasJustEnded: boolean): Promise<(supervisor: Supervisor) => Promise<string[]>> {
    const found = confiner.find()
    this.noteRepositories(confiner.obeyedAmong(found), hasJustEnded)
    const now = this.obeyed(confiner, found)
    const planted = await plantedIn(now, this.accepted)
    for (const [path, identity] of now) if (!planted.includes(path)) this.accepted.set(path, identity)
    const asides = planted.map((path) => [path, setAside(path)] as const)
    return async (supervisor) => {
      const notes: string[] = []
      for (const [path, aside] of asides) {
        try {
          await supervisor.mayKeep(path, aside)
          putBack(aside, path)
          this.accepted.set(path, this.obeyed(confiner, found).get(path) ?? '')
          this.note.update(this.accepted)
        } catch (error) {
          const text = describeSetAside(shortPath(path, this.cwd), shortPath(aside, this.cwd))
          supervisor.warn(text)
          notes.push(`${text} ${messageOf(error)}`)
        }
      }
      return notes
    }
  }

  private obeyed(confiner: Confiner, found: string[]): Obeyed {
    const { workspace } = confiner
    const closed = this.closed()
    return obeyedAmong(
      confiner.obeyedAmong(found),
      (dir) => isWithin([...workspace, ...this.alsoOpen], dir) && !isWithin(closed, dir),
    )
  }
}
