// A comparison takes some ten times as much memory as its files, so the files beyond a budget are only listed.
import { join } from 'node:path'
import { statsAt } from '../checkpoints/version.ts'
import type { FileDiff, Git, Listed } from './diff.ts'

export const MAX_BYTES = 50_000_000
export const OVER_BUDGET = `the changed files come to over ${MAX_BYTES / 1e6} MB`
/** Git takes the names of the files that are shown as arguments. */
const MAX_SHOWN = 1000

/** Edits are what most needs reading. */
export const editsFirst = <T>(files: T[], statusOf: (file: T) => FileDiff['status']): T[] =>
  files.toSorted((a, b) => Number(statusOf(b) === 'modified') - Number(statusOf(a) === 'modified'))

async function sizesOf(git: Git, objects: string[]): Promise<Map<string | undefined, number>> {
  if (objects.length === 0) return new Map()
  const sizes = await git(
    ['cat-file', '--buffer', '--batch-check=%(objectsize)'],
    Buffer.from(`${objects.join('\n')}\n`),
  )
  const lines = String(sizes).split('\n')
  return new Map(objects.map((object, at) => [object, Number(lines[at]) || 0]))
}

/** The paths whose changes can be shown, or nothing if all can. A renamed file must be unchanged otherwise. */
export async function withinBudget(git: Git, root: string, changes: Listed[]): Promise<string[] | undefined> {
  const inGit = await sizesOf(
    git,
    changes.flatMap(({ old, object }) => [old?.object ?? [], object ?? []].flat()),
  )
  const bytesOf = ({ path, status, old, object }: Listed): number =>
    status === 'renamed'
      ? 0
      : (inGit.get(old?.object) ?? 0) + (inGit.get(object) ?? statsAt(join(root, path))?.size ?? 0)
  const beyond = new Set<string>()
  const ordered = editsFirst(changes, ({ status }) => status)
  let total = 0
  for (const change of ordered) {
    const bytes = bytesOf(change)
    if (total + bytes > MAX_BYTES) beyond.add(change.path)
    else total += bytes
  }
  if (beyond.size === 0) return undefined
  const within = ordered.filter(({ path }) => !beyond.has(path)).slice(0, MAX_SHOWN)
  return within.flatMap(({ path, from }) => [path, from ?? []].flat())
}
