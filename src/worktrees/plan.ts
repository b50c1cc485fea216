// Works out a three-way merge of a worktree's changes into a checkout. It changes nothing.
import { readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { mergeLines } from '../changes/merge.ts'
import { listed } from '../core/text.ts'
import { namesIn, onDisk, printable } from '../system/file-names.ts'
import { foldersOf, statsUnder } from './files.ts'
import type { Difference, Entry } from './snapshots.ts'

/** What one path of the checkout holds, and what it is to hold. */
export interface Step {
  name: string
  before?: Entry
  after?: Entry
  /** The permissions of the file that it replaces or is renamed from. */
  mode?: number
}

const CONFLICT = Symbol('conflict')
const MAX_NAMED = 20

export const isSame = (a?: Entry, b?: Entry): boolean =>
  a && b ? a.kind === b.kind && a.content.equals(b.content) : a === b

/** Nothing for a folder, or for what is neither a file nor a link. */
export function entryAt(root: string, name: string): Entry | undefined {
  const [stats, path] = [statsUnder(root)(name), onDisk(join(root, name))]
  if (stats?.isSymbolicLink()) return { kind: 'link', content: readlinkSync(path, 'buffer') }
  return stats?.isFile() ? { kind: stats.mode & 0o100 ? 'executable' : 'file', content: readFileSync(path) } : undefined
}

async function mergeEntry(base?: Entry, ours?: Entry, theirs?: Entry): Promise<Entry | undefined | typeof CONFLICT> {
  if (isSame(base, ours) || isSame(ours, theirs)) return theirs
  if (isSame(base, theirs)) return ours
  if (!base || !ours || !theirs || [base, ours, theirs].some(({ kind }) => kind === 'link')) return CONFLICT
  const kind = base.kind === ours.kind ? theirs.kind : ours.kind
  if (base.content.equals(ours.content)) return { kind, content: theirs.content }
  if (base.content.equals(theirs.content) || ours.content.equals(theirs.content)) return { kind, content: ours.content }
  const content = await mergeLines({ ours: ours.content, base: base.content, theirs: theirs.content })
  return content ? { kind, content } : CONFLICT
}

/** The names that cannot be written, since something that stays is in their way. */
export function obstructed(root: string, steps: Step[]): string[] {
  const statsOf = statsUnder(root)
  const deleted = new Set(steps.flatMap(({ name, after }) => (after ? [] : name)))
  const isCleared = (name: string): boolean =>
    statsOf(name)?.isDirectory()
      ? namesIn(join(root, name)).every((inner) => isCleared(`${name}/${inner}`))
      : !statsOf(name) || deleted.has(name)
  const isFree = ({ name, before }: Step): boolean =>
    before !== undefined ||
    (isCleared(name) && foldersOf(name).every((folder) => statsOf(folder)?.isDirectory() || isCleared(folder)))
  return steps.filter((step) => step.after && !isFree(step)).map(({ name }) => name)
}

/** Throws if any path conflicts. Deletions come first, since they make room. */
export async function planMerge(root: string, differences: Difference[]): Promise<Step[]> {
  const [steps, conflicts]: [Step[], string[]] = [[], []]
  const statsOf = statsUnder(root)
  for (const { name, from, before: base, after: theirs } of differences) {
    const [before, moved] = [entryAt(root, name), from ? entryAt(root, from) : undefined]
    // A rename takes along what the checkout has changed under the old name.
    const after = await mergeEntry(base, from ? moved : before, theirs)
    const isDone = from && !moved && isSame(before, theirs)
    if (isDone) continue
    if (after === CONFLICT || (from && (!moved || (before && !isSame(before, after))))) {
      conflicts.push(from ?? name)
      continue
    }
    const source = statsOf(from ?? name)
    if (from) steps.push({ name: from, before: moved, mode: source?.mode })
    if (!isSame(before, after)) steps.push({ name, before, after, mode: source?.isFile() ? source.mode : undefined })
  }
  conflicts.push(...obstructed(root, steps))
  if (conflicts.length === 0) return steps.toSorted((a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)))
  const names = listed(conflicts.map(printable), MAX_NAMED)
  throw new Error(`There is a conflict with what has since changed in the checkout, in ${names}.`)
}
