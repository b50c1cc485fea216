import { CacheFile } from '../system/cache-file.ts'
import { readText } from '../system/files.ts'
import { isInside, shipped } from '../system/paths.ts'
import { cacheByStamp } from './file-cache.ts'
import type { Finder, Found } from './finder.ts'
import { type Fields, parseDocument } from './front-matter.ts'

export interface Head {
  fields: Fields
  keys: string[]
  firstLine: string
  damage?: string
}

type HeadLoader = (finder: Finder, file: Found) => Head | undefined

const unsaved = new Set<CacheFile<Head>>()

const textOf = cacheByStamp(readText)

/** Keeps what was parsed for the next run, so that a start only has to stat the files. */
export function saveHeads(): void {
  for (const heads of unsaved) heads.save()
  unsaved.clear()
}

function damageIn(text: string): string | undefined {
  if (text.includes('\0')) throw new Error('it is not UTF-8 text')
  return text.includes('\ufffd') ? 'some characters are not valid UTF-8 and were replaced; save it as UTF-8' : undefined
}

/** A file's text, or undefined, with a warning, when it cannot be read. */
export function loadText(finder: Finder, { path, stats }: Found): string | undefined {
  return finder.attempt(path, () => {
    const text = textOf(path, stats)
    const damage = damageIn(text)
    if (damage) finder.warn(path, damage)
    return text
  })
}

/**
 * Makes a function that gives a file's front matter and first line, or undefined, with a warning, when they cannot be read.
 * @param more fields to read beside Rille's own
 */
export function headLoader(heads: CacheFile<Head>, more?: string[]): HeadLoader {
  // Copied, because a slice would keep the whole file's text in memory.
  const headOf = cacheByStamp((path, stats) => {
    const text = readText(path, stats)
    const { fields, keys, body } = parseDocument(text, more)
    const firstLine = /\S.{0,200}/.exec(body)?.[0] ?? ''
    const head = { fields, keys, firstLine, damage: damageIn(text) }
    unsaved.add(heads)
    return JSON.parse(JSON.stringify(head)) as Head
  }, heads.entries)
  return (finder, { path, stats }) => {
    const head = finder.attempt(path, () => headOf(path, stats))
    if (head?.damage) finder.warn(path, head.damage)
    return head
  }
}

const DEFAULTS = shipped('defaults')
const ofShipped = headLoader(CacheFile.ofShipped('shipped-front-matter.json'))
const ofUser = headLoader(new CacheFile('front-matter.json'))

export const loadHead: HeadLoader = (finder, file) => (isInside(DEFAULTS, file.path) ? ofShipped : ofUser)(finder, file)

/** A skill's or template's text below its front matter, read when it is run. */
export const loadBody = (path: string, variables: Record<string, string> = {}): string =>
  parseDocument(readText(path))
    .body.trim()
    .replace(/\$\{(\w+)\}/g, (whole, name) => (Object.hasOwn(variables, name) && variables[name]) || whole)
