import { isAbsolute, join, relative } from 'node:path'
import { globMatcher, splitGlob } from '../system/glob.ts'
import { expandHome, isInside, realPath } from '../system/paths.ts'

export const RULE = /^[\w*-]+(:.+)?$/s

/** Other agents spell the built-in tools with a capital. */
export const withPlainToolName = (rule: string): string =>
  rule.replace(/^(read|write|edit|bash|grep|glob|task)(?=:|$)/i, (name) => name.toLowerCase())

/** `tool` or `tool:pattern`. */
function split(rule: string): { tool: string; pattern?: string } {
  const colon = rule.indexOf(':')
  return colon < 0 ? { tool: rule } : { tool: rule.slice(0, colon), pattern: rule.slice(colon + 1).trim() }
}

/**
 * `*` is any text and `\*` a star. A pattern that ends in ` *` also matches without arguments.
 * Not picomatch, to which a command's slashes, brackets and bars mean something.
 */
export function wildcardMatches(pattern: string, text: string): boolean {
  if (pattern.endsWith(' *') && wildcardMatches(pattern.slice(0, -2), text)) return true
  const [first = '', ...rest] = pattern.split(/(?<!\\)\*/).map((piece) => piece.replaceAll('\\*', '*'))
  const last = rest.pop()
  if (last === undefined) return text === first
  let at = text.startsWith(first) ? first.length : -1
  for (const piece of rest) {
    const found = at < 0 ? -1 : text.indexOf(piece, at)
    at = found < 0 ? -1 : found + piece.length
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last)
}

export const escapeWildcards = (text: string): string => text.replaceAll('*', '\\*')

export const escapeGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')

const matchers = new Map<string, ((path: string) => boolean)[]>()

function globMatches(glob: string, path: string, nocase: boolean): boolean {
  const key = `${nocase}${glob}`
  const either = matchers.get(key) ?? [glob, `${glob}/**`].map((each) => globMatcher(each, { nocase }))
  matchers.set(key, either)
  return either.some((matches) => matches(path))
}

/**
 * A relative pattern starts at the checkout's root, and a folder covers what is in it.
 * @param widely for rules that restrict: `**` then reaches outside the checkout, and letter case is ignored
 */
function pathMatches(pattern: string, path: string, root: string, widely: boolean): boolean {
  const glob = expandHome(pattern).replace(/^\.\/|(?<=.)\/$/g, '')
  if (isAbsolute(glob)) {
    const { base, glob: rest } = splitGlob(glob)
    return globMatches(glob, path, widely) || globMatches(join(escapeGlob(realPath(base)), rest), path, widely)
  }
  if (!glob.includes('/') && widely) return globMatches(`**/${glob}`, path.slice(1), true)
  if (isInside(root, path)) return globMatches(glob, relative(root, path) || '.', widely) || glob === '**'
  return widely && glob.startsWith('**/') && globMatches(glob, path.slice(1), true)
}

/** What a rule is held against. */
export interface Subject {
  /** The tool names whose rules apply. */
  tools: readonly string[]
  /** Spellings of a command, or real and written paths. Any one may match. */
  texts: readonly string[]
  /** Set for paths: the checkout's root. */
  root?: string
}

export function findRule(
  rules: readonly string[],
  { tools, texts, root }: Subject,
  widely: boolean,
): string | undefined {
  return rules.find((rule) => {
    const { tool, pattern } = split(rule)
    if (!tools.some((name) => wildcardMatches(tool, name))) return false
    if (pattern === undefined || pattern === '*') return true
    return texts.some((text) => (root ? pathMatches(pattern, text, root, widely) : wildcardMatches(pattern, text)))
  })
}

/** What the sandbox hides, as rules, so that the file tools cannot show it either. Each entry is a path or a glob. */
export const hidingRules = (hide: readonly string[], root: string): string[] =>
  hide.flatMap((entry) => {
    const [isFull, path] = [isAbsolute(expandHome(entry)), expandHome(entry)]
    const asGlob = isFull ? path : join(escapeGlob(root), path)
    return [...new Set([escapeGlob(isFull ? path : join(root, path)), asGlob])].map((pattern) => `read:${pattern}`)
  })

/** Whether `--tools` lets a model have this one. */
export const isAmong = (only: readonly string[] | undefined, tool: string): boolean =>
  only?.some((pattern) => wildcardMatches(pattern, tool)) ?? true
