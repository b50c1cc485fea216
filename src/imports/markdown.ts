// Finds the Markdown files of a folder at any depth, and reads the front matter that Claude Code gives them.
import { basename } from 'node:path'
import { type Head, headLoader } from '../context/documents.ts'
import type { Finder, Found, Place } from '../context/finder.ts'
import { CacheFile } from '../system/cache-file.ts'

export interface Markdown extends Found, Head {
  /** The folders that lead to it, then its name without `.md`. */
  parts: string[]
}

const MAX_DEPTH = 8
/** Collections come with a README. A `readme.md` is more likely a command that writes one. */
const PASSED_OVER = /^(\.|README\.|node_modules$)/

const loadHead = headLoader(new CacheFile('imported-front-matter.json'), [
  'paths',
  'disallowedtools',
  'permissionmode',
  'isolation',
])

/** @param seen the real folders that have been entered, since links may form a cycle */
function walk(finder: Finder, found: Found | undefined, folders: string[], seen: Set<string>): Markdown[] {
  if (!found) return []
  if (!found.stats.isDirectory()) {
    const head = /\.md$/i.test(found.path) && loadHead(finder, found)
    return head ? [{ ...found, ...head, parts: [...folders, basename(found.path).slice(0, -3)] }] : []
  }
  if (seen.has(found.id)) return []
  const below = seen.size === 0 ? [] : [...folders, basename(found.path)]
  seen.add(found.id)
  if (below.length > MAX_DEPTH) {
    finder.skip(found.path, `it is more than ${MAX_DEPTH} folders deep`)
    return []
  }
  return finder
    .list(found)
    .filter((entry) => !PASSED_OVER.test(entry.name) && (!entry.isFile() || /\.md$/i.test(entry.name)))
    .flatMap((entry) => walk(finder, finder.openEntry(found, entry), below, seen))
}

/** @param top a folder, or one file */
export const markdownAt = (finder: Finder, top: Place): Markdown[] => walk(finder, finder.open(top), [], new Set())

/** The items of a field that is a YAML list or has commas between them. Brackets keep theirs, as in `*.{ts,tsx}`. */
export function listIn(text = ''): string[] {
  const inner = text.replace(/^\[(.*?)\]?$/s, '$1').replace(/(^|\s)-\s+/g, ',')
  const items = inner.match(/(?:\{[^{}]*\}|\([^()]*\)|[^,])+/g) ?? []
  return items.map((item) => item.trim().replace(/^["']|["']$/g, '')).filter(Boolean)
}

export const slug = (name: string): string => name.toLowerCase().replace(/\s+/g, '-')
