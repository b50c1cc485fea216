import { type Dirent, readdirSync, realpathSync, type Stats, statSync } from 'node:fs'
import { causeOf, codeOf } from '../core/errors.ts'
import type { Warning } from '../core/types.ts'
import { isInside } from '../system/paths.ts'
import { cacheByStamp } from './file-cache.ts'

export type ScopeName = 'built-in' | 'plugin' | 'user' | 'prompts' | 'owner' | 'project' | 'repository' | 'registered'

export interface Place {
  path: string
  scope: ScopeName
}

export interface Found extends Place {
  stats: Stats
  /** The same for every path to one real file. */
  id: string
}

/** A file that was passed over by rule, not by fault. */
export interface Skipped {
  path: string
  reason: string
}

const listing = cacheByStamp((dir) =>
  readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1)),
)

export const realPathOf = cacheByStamp((path) => realpathSync.native(path))

export const childOf = (dir: Place, name: string): Place => ({
  path: `${dir.path === '/' ? '' : dir.path}/${name}`,
  scope: dir.scope,
})

const foundAt = ({ path, scope }: Place, stats: Stats): Found => ({
  path,
  scope,
  stats,
  id: `${stats.dev}:${stats.ino}`,
})

/** The one way context files are found and read. A fault becomes a warning and hides nothing else. */
export class Finder {
  readonly warnings: Warning[] = []
  readonly skipped: Skipped[] = []

  constructor(
    private readonly checkoutRoot: string,
    private readonly trusted: boolean,
  ) {}

  warn(path: string, message: string): void {
    this.warnings.push({ path, message })
  }

  skip(path: string, reason: string): void {
    this.skipped.push({ path, reason })
  }

  /** Runs a read, or warns of why it failed. */
  attempt<T>(path: string, read: () => T): T | undefined {
    try {
      return read()
    } catch (error) {
      const cause = codeOf(error) === 'ENOENT' ? 'it does not exist, or links to nothing' : causeOf(error)
      this.warn(path, `skipped: ${cause}`)
      return undefined
    }
  }

  /** A folder's entries by name; none when it is not there. */
  list({ path }: Place): Dirent[] {
    const read = (): Dirent[] => {
      const stats = statSync(path, { throwIfNoEntry: false })
      return stats?.isDirectory() ? listing(path, stats) : []
    }
    return this.attempt(path, read) ?? []
  }

  /** The entries of a folder with this name in any letter case, the exact spelling first. */
  named(dir: Place, name: string): Place[] {
    const lower = name.toLowerCase()
    return this.list(dir)
      .filter((entry) => entry.name.length === name.length && entry.name.toLowerCase() === lower)
      .sort((a, b) => +(b.name === name) - +(a.name === name))
      .map((entry) => childOf(dir, entry.name))
  }

  /** A folder below `dir`, each part in any letter case. */
  folder(dir: Place, ...parts: string[]): Place | undefined {
    let place: Place | undefined = dir
    for (const part of parts) place = place && this.named(place, part)[0]
    return place && this.attempt(place.path, () => statSync(place.path))?.isDirectory() ? place : undefined
  }

  /**
   * Follows links, and holds an untrusted repository to its checkout.
   * @param namedBy the file that asked for this one, if any
   */
  open(place: Place, namedBy = place, known?: Stats): Found | undefined {
    return this.attempt(place.path, () => {
      const stats = known ?? statSync(place.path)
      if (!this.trusted && this.isRepositorys(namedBy) && !isInside(this.checkoutRoot, realPathOf(place.path, stats))) {
        throw new Error('it is outside the checkout, which a repository reaches only after /trust')
      }
      return foundAt(place, stats)
    })
  }

  /** An entry of a folder that has been opened. Only a link can lead out of it, so no other needs its real path. */
  openEntry(dir: Found, entry: Dirent): Found | undefined {
    const place = childOf(dir, entry.name)
    if (entry.isSymbolicLink()) return this.open(place)
    return this.attempt(place.path, () => foundAt(place, statSync(place.path)))
  }

  /** Whether whoever wrote the repository, rather than the user, decides what this path holds. */
  isRepositorys({ path, scope }: Place): boolean {
    return (scope === 'repository' || scope === 'registered') && isInside(this.checkoutRoot, path)
  }

  /** Of entries given lowest first, keeps the highest of each name and of each real file, sorted highest first. */
  highestByName<T extends Place & { name: string; id: string }>(entries: T[]): T[] {
    const byName = new Map<string, T>()
    const ids = new Set<string>()
    for (const entry of entries.toReversed()) {
      if (ids.has(entry.id)) continue
      ids.add(entry.id)
      const key = entry.name.toLowerCase()
      const winner = byName.get(key)
      if (winner) this.skip(entry.path, `shadowed by ${winner.path}`)
      else byName.set(key, entry)
    }
    return [...byName.values()]
  }
}
