import { UsageError } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'

/** Loaded on first use, since most starts match no glob. */
const picomatch = (): typeof import('picomatch') => require('picomatch')

// V8 tries every way of sharing a path among a pattern's choices, which is quick only while there are few.
const MAX_WILDCARDS = 4
const MAX_COMBINATIONS = 256

/** A lone star that plain text follows to the end of the name can fit in only one way, as can a final `**`. */
const SETTLED = /(?<!\*)\*[\w.-]*(?=\/|$)|\/\*\*$/g
const PLAIN_BRACES = /\{([^{}[("]*)\}/

/** The most that any one reading of its braces has. */
function wildcardsIn(glob: string): number {
  const [whole, choices = ''] = PLAIN_BRACES.exec(glob) ?? []
  if (!whole) return glob.replace(SETTLED, '_').match(/\*+|\+|!\(/g)?.length ?? 0
  return Math.max(...choices.split(',').map((choice) => wildcardsIn(glob.replace(whole, () => choice))))
}

/** Why a glob could take too long to match. */
export function globProblem(written: string): string | undefined {
  const glob = written.replace(/\\./g, '_')
  const combinations = glob
    .split(/[{(]/)
    .slice(1)
    .reduce((product, group) => product * Math.max(2, group.split(/[,|]/).length), 2 ** (glob.split(']?').length - 1))
  if (/[*+]\(|[)}]\+/.test(glob)) return 'repeats a group; write {a,b} for a choice'
  if (combinations > MAX_COMBINATIONS) return `has more than ${MAX_COMBINATIONS} combinations of choices; split it up`
  if (wildcardsIn(glob) > MAX_WILDCARDS) return `has too many wildcards; use at most ${MAX_WILDCARDS}`
  return undefined
}

export function checkGlob(glob: string): void {
  const problem = globProblem(glob)
  if (problem) throw new UsageError(`The glob ${oneLine(glob, 200)} ${problem}.`)
}

/** The folders that a glob begins with, and the rest of it, which is empty if it has no wildcard. */
export const splitGlob = (glob: string): { base: string; glob: string } => picomatch().scan(glob, { unescape: true })

/** Whether a whole path fits a glob, dot files included. Throws if the glob has a problem. */
export function globMatcher(glob: string, { nocase = false } = {}): (path: string) => boolean {
  checkGlob(glob)
  const pattern = picomatch().makeRe(glob, { dot: true, nocase })
  return (path) => path !== '' && (path === glob || pattern.test(path))
}
