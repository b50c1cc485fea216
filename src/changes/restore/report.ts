// Says what a plan does, and what it cannot.
import { dirname } from 'node:path'
import { listed } from '../../core/text.ts'
import { isOfWorktree, shortName } from '../../sandbox/git/moves.ts'
import { printable } from '../../system/file-names.ts'
import { shortPath } from '../../system/paths.ts'
import { isFolder } from '../checkpoints/version.ts'
import type { Move, Obstacle, Plan } from './plan.ts'

/** A folder that came or went whole with more names than this stands for all that is in it. */
const MAX_IN_FOLDER = 8
export const MAX_NAMED = 30

export const named = (path: string, cwd: string): string => printable(shortPath(path, cwd))

/** One line for each problem, with all the paths that have it. */
export function explain(obstacles: Obstacle[], cwd: string): string[] {
  const paths = new Map<string, Set<string>>()
  for (const { path, problem } of obstacles) paths.set(problem, (paths.get(problem) ?? new Set()).add(named(path, cwd)))
  return [...paths].map(
    ([problem, names]) => `${names.size > 1 ? 'Each of ' : ''}${listed([...names], MAX_NAMED)} ${problem}.`,
  )
}

/** The moves that tell people what a plan does. */
export function worthNaming(moves: Move[]): Move[] {
  const counts = new Map<string, number>()
  for (const { path } of moves) counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1)
  const covered = new Set<string>()
  return moves.filter(({ path, from, to }) => {
    const count = isFolder(from) !== isFolder(to) ? (counts.get(path) ?? 0) : 0
    if (covered.has(dirname(path)) || count > MAX_IN_FOLDER) covered.add(path)
    return !covered.has(dirname(path)) && (count === 0 || covered.has(path) || Boolean(from && to))
  })
}

export const UNKNOWN_AUTHOR = 'may have changes of yours, since Rille could not tell who changed it'

export const explainUnknown = (paths: string[], cwd: string): string[] =>
  explain(
    paths.map((path) => ({ path, problem: UNKNOWN_AUTHOR })),
    cwd,
  )

/** @param lead starts a sentence that names the files. Without it, they are the turn's. */
export function report(
  heading: string,
  { moves, git, obstacles, leftAlone, unknown }: Plan,
  cwd: string,
  lead?: string,
): string {
  const list = (paths: string[]): string =>
    listed(
      paths.map((path) => named(path, cwd)),
      MAX_NAMED,
    )
  const merged = moves.filter(({ isMerged }) => isMerged).map(({ path }) => path)
  const inGit = [...git.values()].flatMap(({ refs, index }) => [
    ...refs.flatMap(({ name }) => (name === 'HEAD' || !isOfWorktree(name) ? printable(shortName(name)) : [])),
    ...(index.length > 0 ? ['the index'] : []),
  ])
  return [
    `${heading}${moves.length > 0 ? `${lead ? `. ${lead}` : ', and its changes to'} ${list(worthNaming(moves).map(({ path }) => path))}` : ''}.`,
    ...(inGit.length > 0 ? [`In git, that changed ${listed(inGit, MAX_NAMED)}.`] : []),
    ...(merged.length > 0 ? [`Later changes are kept in ${list(merged)}.`] : []),
    ...(leftAlone.length > 0 ? [`Left alone, with whatever changed there: ${list(leftAlone)}.`] : []),
    ...(obstacles.length + unknown.length > 0
      ? ['Not put back:', ...explain(obstacles, cwd), ...explainUnknown(unknown, cwd)]
      : []),
  ].join(' ')
}

/** What is restored if the user goes on in spite of the obstacles. */
export function explainRest({ moves }: Plan, cwd: string): string[] {
  const names = worthNaming(moves).map(({ path }) => named(path, cwd))
  return names.length > 0 ? [`Going on changes these files: ${listed(names, MAX_NAMED)}`] : []
}
