// Tells whether a git directory has changed, without opening a file or starting a process.
import type { Stats } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { entriesOf, lstatOf, stampOf } from '../../system/files.ts'
import type { Repository } from './read.ts'
import { STOPPED_FILES, STOPPED_FOLDERS } from './stopped.ts'

export const INFO_FILES = ['info/exclude', 'info/attributes', 'info/grafts', 'shallow']

const OWN = [
  ...['HEAD', 'ORIG_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'MERGE_AUTOSTASH', 'commondir', 'config.worktree'],
  ...['info/sparse-checkout', 'reftable', 'rebase-merge/git-rebase-todo', ...STOPPED_FILES, ...STOPPED_FOLDERS],
]
const SHARED = [
  'HEAD',
  'config',
  'packed-refs',
  'reftable',
  'logs/refs/stash',
  'objects/info/alternates',
  ...INFO_FILES,
]
const MAX_FOLDERS = 10_000
/** What changed this recently may change again without its time showing it. */
const CLOCK_TICK_MS = 10

export interface Stamp {
  index: string
  rest: string
  /** Where git keeps a file there is a pipe or the like, on which it would wait for ever. */
  hasSpecial: boolean
}

export const isSameStamp = (a: Stamp | undefined, b: Stamp): boolean => a?.index === b.index && a.rest === b.rest

const foldersIn = (dir: string): string[] => entriesOf(dir).flatMap((entry) => (entry.isDirectory() ? entry.name : []))

export class Stamper {
  private listed = new Map<string, { stamp: string; names: string[] }>()

  constructor(private readonly place: Omit<Repository, 'root'>) {}

  /** @param more other files that count */
  async take(more: string[] = []): Promise<Stamp> {
    let all = this.statAll(more)
    if (all.some((stats) => stats && Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS)) {
      await sleep(CLOCK_TICK_MS)
      this.listed.clear()
      all = this.statAll(more)
    }
    const [index = '', ...rest] = all.map(stampOf)
    return { index, rest: rest.join(' '), hasSpecial: all.some((stats) => stats?.isFIFO() || stats?.isSocket()) }
  }

  /** Git writes a ref by renaming a file, which shows in its folder's time. */
  private statAll(more: string[]): (Stats | undefined)[] {
    const { dir, commonDir } = this.place
    const files = [join(dir, 'index'), ...OWN.map((name) => join(dir, name)), ...more]
    const all = [...files, ...SHARED.map((name) => join(commonDir, name))].map(lstatOf)
    const listed: Stamper['listed'] = new Map()
    const visit = (folder: string): string[] => {
      const [stats, known] = [lstatOf(folder), this.listed.get(folder)]
      all.push(stats)
      if (!stats?.isDirectory() || listed.size >= MAX_FOLDERS) return []
      const now = known?.stamp === stampOf(stats) ? known : { stamp: stampOf(stats), names: foldersIn(folder) }
      listed.set(folder, now)
      return now.names.map((name) => join(folder, name))
    }
    const pending = [...new Set([join(commonDir, 'refs'), join(dir, 'refs')])]
    for (const folder of pending) pending.push(...visit(folder))
    for (const worktree of visit(join(commonDir, 'worktrees'))) all.push(lstatOf(join(worktree, 'HEAD')))
    this.listed = listed
    return all
  }
}
