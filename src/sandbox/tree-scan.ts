import { entriesOf, statOf } from '../system/files.ts'

const MAX_FOLDERS = 100_000
/** A folder that changed this recently may change again without its time showing it. */
const CLOCK_TICK_MS = 20

interface Folder {
  changedAt?: number
  folders: string[]
  found: string[]
}

/** Finds the paths of a tree that pass a test, again and again. It reads only the folders that have changed. */
export class TreeScan {
  /** Any other path that it has found is a real one, if the top is. */
  readonly links = new Set<string>()
  private known = new Map<string, Folder>()

  constructor(
    private readonly top: string,
    private readonly isWanted: (path: string) => boolean,
    private readonly depth = Number.POSITIVE_INFINITY,
    private readonly entersPackages = false,
  ) {}

  /** It enters no folder that it finds, no link and, unless it is told to, no node_modules. */
  find(): string[] {
    const now = new Map<string, Folder>()
    const pending = [this.top]
    for (const dir of pending) {
      if (now.size === MAX_FOLDERS) throw new Error(`${this.top} holds more than ${MAX_FOLDERS} folders`)
      const changedAt = statOf(dir)?.ctimeMs ?? 0
      const known = this.known.get(dir)
      const folder = known?.changedAt === changedAt ? known : this.read(dir, changedAt)
      now.set(dir, folder)
      const isDeepest = dir.slice(this.top.length).split('/').length >= this.depth
      for (const below of isDeepest ? [] : folder.folders) pending.push(below)
    }
    this.known = now
    return [...now.values()].flatMap(({ found }) => found)
  }

  private read(dir: string, changedAt: number): Folder {
    const folder: Folder = { folders: [], found: [], ...(Date.now() - changedAt > CLOCK_TICK_MS && { changedAt }) }
    for (const entry of entriesOf(dir)) {
      const path = `${dir}/${entry.name}`
      const isWanted = this.isWanted(path)
      if (isWanted && entry.isSymbolicLink()) this.links.add(path)
      if (isWanted) folder.found.push(path)
      else if (entry.isDirectory() && (this.entersPackages || entry.name !== 'node_modules')) folder.folders.push(path)
    }
    return folder
  }
}
