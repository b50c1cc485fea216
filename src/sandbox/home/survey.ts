import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import { attempt } from '../../system/attempt.ts'
import { listDir, readText, stampOf, statOf } from '../../system/files.ts'
import { expandHome, isInside, realPath } from '../../system/paths.ts'
import { linksTo } from '../links.ts'
import { CONFIGURED, DEFAULTS } from './places.ts'

/** One scan of the user's folders. It remembers what it went by, so that a few calls of stat tell whether it still holds. */
export class Survey {
  private readonly inodes = new Map<string, number | undefined>()
  private readonly stamps = new Map<string, string>()

  /** @param writable the real folders that commands write */
  constructor(private readonly writable: string[]) {}

  get isCurrent(): boolean {
    for (const [path, inode] of this.inodes) if (statOf(path)?.ino !== inode) return false
    for (const [path, stamp] of this.stamps) if (stampOf(statOf(path)) !== stamp) return false
    return true
  }

  /** Whether a command could have made it, or a link on the way to it. What it says then counts for nothing. */
  isTainted(path: string): boolean {
    const real = realPath(path)
    const steps = real === path ? [path] : [real, ...linksTo(path).map((link) => link.path)]
    return steps.some((step) => this.writable.some((dir) => isInside(dir, step)))
  }

  has(path: string): boolean {
    this.inodes.set(path, statOf(path)?.ino)
    return this.inodes.get(path) !== undefined
  }

  list(dir: string): string[] {
    return this.take(dir, () => listDir(dir).sort()) ?? []
  }

  read(file: string): string | undefined {
    return this.take(file, () => readText(file))
  }

  /** A place is spelt as `~/name`, `/name` or `$VARIABLE/name`. Undefined if the variable names nothing. */
  locate(place: string): string | undefined {
    const [, name, rest = ''] = /^\$(\w+)(.*)/.exec(place) ?? []
    if (!name) return isAbsolute(expandHome(place)) ? resolve(expandHome(place)) : undefined
    const given = process.env[name] || process.env[name.toUpperCase()] || this.configured(name)
    const top =
      (given && !given.startsWith('$') && this.locate(given.split(':')[0] ?? '')) || this.locate(DEFAULTS[name] ?? '')
    return top && join(top, rest)
  }

  /** The paths that exist at a place, whose names may end in `*`. */
  find(place: string): string[] {
    const path = this.locate(place)
    if (!path) return []
    const [, dir, start = '', rest] = /^([^*]*)\/([^*/]*)\*(.*)/.exec(path) ?? []
    if (!dir) return this.has(path) ? [path] : []
    const names = this.list(dir).filter((name) => name.startsWith(start) && !name.includes('*'))
    return names.flatMap((name) => this.find(join(dir, name) + rest))
  }

  private configured(name: string): string | undefined {
    const [pattern, ...places] = CONFIGURED[name] ?? []
    const texts = places.flatMap((place) => this.find(place)).map((file) => this.read(file) ?? '')
    return pattern
      ?.exec(texts.join('\n'))?.[1]
      ?.trim()
      .replace(/^\$\{(user\.home|HOME)\}/, homedir)
  }

  private take<T>(path: string, read: () => T): T | undefined {
    if (!this.has(path) || this.isTainted(path)) return undefined
    this.stamps.set(path, stampOf(statOf(path)))
    // What Rille cannot read, commands have to do without.
    return attempt(read)
  }
}
