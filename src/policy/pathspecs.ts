// The `read:` rules that deny, in git's own terms. Unlike a list of files, they also hold for all of its history.
import { isAbsolute } from 'node:path'
import { originsOf } from '../project/checkout.ts'
import { globMatcher, splitGlob } from '../system/glob.ts'
import { expandHome, realPath } from '../system/paths.ts'
import type { Policy } from './verdict.ts'

const ALTERNATIVES = /(?<!\\)\{([^{}]*,[^{}]*)\}/
const UNKNOWN_TO_GIT = /(?<!\\)[{(|]|^!/

function withoutBraces(glob: string): string[] {
  const [whole, choices] = ALTERNATIVES.exec(glob) ?? []
  if (!whole || !choices) return [glob]
  return choices.split(',').flatMap((choice) => withoutBraces(glob.replace(whole, () => choice)))
}

const namesIn = (path: string): string[] => path.split('/').filter(Boolean)

/** What is left of a glob for the paths below a folder. Both come as lists of names. */
function below(glob: string[], [name, ...deeper]: string[]): string[] {
  const [first, ...rest] = glob
  if (first === undefined) return ['**']
  if (name === undefined) return [glob.join('/')]
  if (first === '**') return [...below(glob, deeper), ...below(rest, [name, ...deeper])]
  return globMatcher(first, { nocase: true })(name) ? below(rest, deeper) : []
}

/** The globs, from the checkout's root, that cover what a pattern does there. */
function fromRoot(pattern: string, roots: string[]): string[] {
  const glob = expandHome(pattern).replace(/^\.\/|(?<=.)\/$/g, '')
  if (!isAbsolute(glob)) return withoutBraces(glob === '.' ? '**' : glob.includes('/') ? glob : `**/${glob}`)
  return withoutBraces(glob).flatMap((each) => {
    const { base, glob: rest } = splitGlob(each)
    const spellings = [each, `${realPath(base).replace(/[^\w/. -]/gu, '\\$&')}/${rest}`]
    return roots.flatMap((root) => spellings.flatMap((spelling) => below(namesIn(spelling), namesIn(root))))
  })
}

/** @param roots the checkout's, and those of the checkouts that it is a copy of */
export const deniedGlobs = (deny: string[], roots: string[]): string[] =>
  deny.filter((rule) => rule.startsWith('read:')).flatMap((rule) => fromRoot(rule.slice('read:'.length).trim(), roots))

/** Undefined if git has no way to say one of the rules. */
export function deniedPathspecs({ rules, project }: Policy, magic: 'top' | 'top,exclude'): string[] | undefined {
  const globs = deniedGlobs(rules.deny, [project.root, ...originsOf(project)])
  if (globs.some((glob) => UNKNOWN_TO_GIT.test(glob))) return undefined
  return [...new Set(globs)].flatMap((glob) => [glob, `${glob}/**`]).map((glob) => `:(${magic},glob,icase)${glob}`)
}
