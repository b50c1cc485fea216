// What a repository holds, and the difference between two such states.

export const STASH = 'refs/stash'

export interface State {
  /** Object ids. `HEAD` may be `ref: NAME`, and the stash is its whole list, newest first, as lines of `ID MESSAGE`. */
  refs: Map<string, string>
  /** By path, entries of `MODE OBJECT STAGE`, joined by commas. One may end in ` skip` or ` intent`. */
  index: Map<string, string>
  /** The files of a stopped merge, rebase or the like, in Latin-1, without what would run a program. */
  files: Map<string, string>
}

export interface Change {
  name: string
  before: string | null
  after: string | null
}

export interface Moves extends Record<keyof State, Change[]> {
  /** The commit that was checked out, whether or not that changed. */
  tip: Omit<Change, 'name'>
  /** The oldest of the commits that came with them. */
  commits?: string[]
}

export const isId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text)

export const linesOf = (text: string | null | undefined): string[] => (text ?? '').split('\n').filter(Boolean)

export const firstWord = (line: string): string => line.split(' ', 1)[0] ?? ''

/** The objects that a value of `refs` names. */
export const idsIn = (value: string | null | undefined): string[] => linesOf(value).map(firstWord).filter(isId)

export const branchOf = (refs: State['refs']): string | undefined => /^ref: (.*)/.exec(refs.get('HEAD') ?? '')?.[1]

export const tipOf = (refs: State['refs']): string | null => refs.get(branchOf(refs) ?? 'HEAD') ?? null

/** Whether a ref belongs to one worktree, as HEAD does. */
export const isOfWorktree = (name: string): boolean => !name.startsWith('refs/') || name.startsWith('refs/rewritten/')

export const shortName = (name: string): string => name.replace(/^(ref: )?refs\/(heads\/|tags\/)?/, '')

export function changesBetween(old: Map<string, string>, now: Map<string, string>): Change[] {
  if (old === now) return []
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((name) => old.get(name) !== now.get(name))
    .map((name) => ({ name, before: old.get(name) ?? null, after: now.get(name) ?? null }))
}

export const movesBetween = (old: State, now: State): Moves => ({
  refs: changesBetween(old.refs, now.refs),
  index: changesBetween(old.index, now.index),
  files: changesBetween(old.files, now.files),
  tip: { before: tipOf(old.refs), after: tipOf(now.refs) },
})

export const isEmpty = ({ refs, index, files }: Moves): boolean => refs.length + index.length + files.length === 0

export const startsFrom = (values: Map<string, string>, { name, before }: Change): boolean =>
  (values.get(name) ?? null) === before

export const isDone = (values: Map<string, string>, { name, after }: Change): boolean =>
  (values.get(name) ?? null) === after

export function withChanges(values: Map<string, string>, changes: Change[]): Map<string, string> {
  const changed = new Map(values)
  for (const { name, after } of changes)
    if (after === null) changed.delete(name)
    else changed.set(name, after)
  return changed
}

export const swapped = <T extends { before: unknown; after: unknown }>(change: T): T => ({
  ...change,
  before: change.after,
  after: change.before,
})

export const reversed = ({ refs, index, files, tip }: Moves): Moves => ({
  refs: refs.map(swapped),
  index: index.map(swapped),
  files: files.map(swapped),
  tip: swapped(tip),
})
