// What has changed in a checkout, file by file, as git's own patches.
import { createHash } from 'node:crypto'
import type { DIFF_SCOPES } from '../../core/enums.ts'
import { splitNames } from '../../system/file-names.ts'

export type DiffScope = (typeof DIFF_SCOPES)[number]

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

/** The options that make git's output what `parseDiff` reads, whatever the user's config says. */
export const DIFF_FLAGS = [
  ...[
    '--raw',
    '--no-abbrev',
    '-z',
    '--patch',
    '--binary',
    '--find-renames',
    '--unified=3',
    '--no-color',
    '--no-relative',
  ],
  ...['--no-ext-diff', '--no-textconv', '--src-prefix=a/', '--dst-prefix=b/', '--ignore-submodules=all'],
]

const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'deleted', R: 'renamed' }

/** Git first lists the files, with their exact names, and then gives their patches in the same order. */
export function parseDiff(output: Buffer): FileDiff[] {
  const text = output.toString('latin1')
  const listEnd = text.indexOf('\0\0')
  const fields = splitNames(output.subarray(0, listEnd + 1)).reverse()
  const patches = text
    .slice(listEnd + 2)
    .split(/(?<=\n)(?=diff --git )/)
    .reverse()
  const files: FileDiff[] = []
  while (fields.length > 0) {
    const [mode = '', , object = '', , [letter = ''] = ''] = (fields.pop() ?? '').slice(1).split(' ')
    const from = letter === 'R' ? fields.pop() : undefined
    const path = fields.pop() ?? ''
    // A file that became a link, or the reverse, is removed by one patch and added by the next.
    const patch = Buffer.from(`${patches.pop()}${letter === 'T' ? patches.pop() : ''}`, 'latin1')
    files.push({
      path,
      status: STATUSES[letter] ?? 'modified',
      from,
      patch,
      old: letter === 'A' ? undefined : { mode, object },
    })
  }
  return files
}
