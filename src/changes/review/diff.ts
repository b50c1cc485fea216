// What has changed in a checkout, file by file, as git's own patches.
import { createHash } from 'node:crypto'
import type { DIFF_SCOPES } from '../../core/enums.ts'
import { splitNames } from '../../system/file-names.ts'

export type DiffScope = (typeof DIFF_SCOPES)[number]

export type Git = (args: string[], input?: Buffer) => Promise<Buffer>

export interface FileDiff {
  /** Relative to the root of the checkout, or absolute for a file outside it. */
  path: string
  status: 'added' | 'modified' | 'deleted' | 'renamed'
  /** Where a renamed file was. */
  from?: string
  /** Its part of a patch that `git apply` takes, byte for byte. Empty where there is a note instead. */
  patch: Buffer
  /** Why its changes cannot be shown. */
  note?: string
  /** Some of its changes may be the user's. */
  isUnknown?: boolean
  /** Git's index has a third version of it, or is the only place where it differs. */
  staged?: 'otherwise' | 'only'
  /** What git had for it before. */
  old?: { mode: string; object: string }
}

/** Names exactly these changes. */
export const digestOf = ({ path, patch }: FileDiff): string =>
  createHash('sha256').update(`${path}\0`).update(patch).digest('base64url')

export interface ChangeSet {
  files: FileDiff[]
  /** How many files were left out because git ignores them and no agent has read or written them, such as a build's. */
  ignored: number
}

/** What a viewer of changes works on. */
export interface Review {
  scope: DiffScope
  changes: ChangeSet
  load(scope: DiffScope): Promise<ChangeSet>
  /** Without a hunk, the whole file. */
  revert(file: FileDiff, hunk: number | undefined, scope: DiffScope): Promise<void>
}

/** The options that make git's output what `parseListing` reads, whatever the user's config says. */
export const LIST_FLAGS = ['--raw', '--no-abbrev', '-z', '--no-color', '--no-relative', '--ignore-submodules=all']

/** The same for `parseDiff`. */
export const DIFF_FLAGS = [
  ...LIST_FLAGS,
  ...['--patch', '--binary', '--find-renames', '--unified=3'],
  ...['--no-ext-diff', '--no-textconv', '--src-prefix=a/', '--dst-prefix=b/'],
]

const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'deleted', R: 'renamed' }

/** A change without its patch. */
export interface Listed extends Pick<FileDiff, 'path' | 'status' | 'from' | 'old'> {
  /** What it has become, if git holds that. */
  object?: string
  /** A file became a link, or the reverse. */
  isRetyped?: boolean
}

/** A change that is only listed, with why. */
export const unshown = ({ path, status, from }: Listed, note: string): FileDiff => ({
  path,
  status,
  from,
  patch: Buffer.alloc(0),
  note,
})

export function parseListing(output: Buffer): Listed[] {
  const fields = splitNames(output).reverse()
  const files: Listed[] = []
  while (fields.length > 0) {
    const [mode = '', , object = '', now = '', [letter = ''] = ''] = (fields.pop() ?? '').slice(1).split(' ')
    const from = letter === 'R' ? fields.pop() : undefined
    files.push({
      path: fields.pop() ?? '',
      status: STATUSES[letter] ?? 'modified',
      from,
      old: letter === 'A' ? undefined : { mode, object },
      object: /^0+$/.test(now) ? undefined : now,
      isRetyped: letter === 'T',
    })
  }
  return files
}

/** Git first lists the files, with their exact names, and then gives their patches in the same order. */
export function parseDiff(output: Buffer): FileDiff[] {
  const text = output.toString('latin1')
  const listEnd = text.indexOf('\0\0')
  const patches = text
    .slice(listEnd + 2)
    .split(/(?<=\n)(?=diff --git )/)
    .reverse()
  return parseListing(output.subarray(0, listEnd + 1)).map(({ path, status, from, old, isRetyped }) => {
    // One patch removes what was retyped, and the next adds it.
    const patch = Buffer.from(`${patches.pop()}${isRetyped ? patches.pop() : ''}`, 'latin1')
    return { path, status, from, patch, old }
  })
}
