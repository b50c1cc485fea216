import { lazy } from '../core/async.ts'

const FIELDS = [
  'name',
  'description',
  'argument-hint',
  'allowed-tools',
  'disable-model-invocation',
  'model',
  'tools',
  'read-only',
  'worktree',
]
const TEXTS = ['description', 'argument-hint']
const ONE_WORD = ['name', 'disable-model-invocation', 'model', 'read-only', 'worktree']

/** As much as a file may hold. */
const MAX_EXPANDED_CHARS = 1_000_000

export type Fields = Partial<Record<string, string>>

interface Document {
  fields: Fields
  /** Every key as it was written, known or not. */
  keys: string[]
  body: string
}

type Matter = typeof import('gray-matter') & { engines: { yaml: { parse(text: string): unknown } } }

// A start that finds every file in the cache never needs it.
const matter = lazy((): Matter => require('gray-matter'))

/** Only a scalar or a flat list: anything deeper could be an alias that expands without end. */
function asText(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.every((item) => typeof item === 'string') ? value.join(', ') : undefined
  return typeof value === 'object' || value === undefined ? undefined : String(value)
}

/** An alias can stand for nearly all of the text, and the parser spells out each one in a key or a merge. */
function checkAliases(text: string): void {
  const namesAfter = (sign: string): unknown[] =>
    Array.from(text.matchAll(new RegExp(`[${sign}](?=([^ \\t\\n,[\\]{}]{1,50}))`, 'g')), ([, name]) => name)
  const anchors = new Set(namesAfter('&'))
  const aliases = namesAfter('*').filter((name) => anchors.has(name))
  if (aliases.length * text.length > MAX_EXPANDED_CHARS)
    throw new Error('its front matter repeats a YAML alias too often; write the values out')
}

function strictly(text: string): Record<string, unknown> {
  checkAliases(text)
  try {
    return Object(matter().engines.yaml.parse(text))
  } catch {
    return {}
  }
}

/** One quoted text, with at most comments after it. YAML would take `"a" or "b": c` for `a`. */
function isQuoted(value: string): boolean {
  const quoted = /^"(?:[^"\\]|\\.)*"|^'(?:[^']|'')*'/s.exec(value)?.[0]
  const after = value.slice(quoted?.length).split('\n')
  return quoted !== undefined && after.every((line) => /^\s*(#|$)/.test(line))
}

/** Quotes that YAML would not take still come off, unless the first closes early, as in `"a" or "b"`. */
const unquoted = (text: string): string =>
  /^(["'“‘])[^"'”’]*[^\s"'”’](?:\1|[”’])[\s,:]/.test(text) ? text : text.replace(/^(["'“‘])(.*)(?:\1|[”’])$/s, '$2')

/**
 * A value as its author meant it. YAML reads quotes, blocks and lists. Plain text is taken as written,
 * since YAML would refuse `Use when: x`, cut `fix #12 now` short and turn `12:30` into 750.
 */
function readValue(field: string, source: string): string {
  const value = source.trim()
  const mayBeList = !TEXTS.includes(field) && !ONE_WORD.includes(field)
  const isStructured = isQuoted(value) || /^[|>]/.test(value) || (mayBeList && /^[[-]/.test(value))
  const isHintList = field === 'argument-hint' && /^[^\S\n]*\n\s*- /.test(source)
  if (isStructured || isHintList) {
    const parsed = asText(strictly(`value: ${source.replace(/^\t+/gm, '  ')}\n`).value)
    if (parsed !== undefined) return parsed.trim()
  }
  const text = (ONE_WORD.includes(field) ? value.replace(/\s#.*/, '') : value)
    .replace(/^[|>][+-]?\s*\n/, '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && (!line.startsWith('# ') || line === value))
    .join(' ')
  return unquoted(text)
}

/** Reads each entry on its own, so that one which is not valid YAML costs no other. */
function readFields(block: string, known: string[], keys: Set<string>): Fields {
  const fieldNamed = (key: string) => known.find((field) => field === key.toLowerCase().replaceAll('_', '-'))
  const fields: Fields = {}
  if (block.trimStart().startsWith('{')) {
    for (const [key, value] of Object.entries(strictly(block))) {
      keys.add(key)
      const field = fieldNamed(key)
      if (field) fields[field] = asText(value)
    }
    return fields
  }
  const indent = /^([ \t]*)[^\s#]/m.exec(block)?.[1] ?? ''
  const [, ...pieces] = block.split(new RegExp(`^${indent}["']?([\\w-]+)["']?[ \\t]*:(?!//)`, 'm'))
  for (let index = 0; index < pieces.length; index += 2) {
    const key = pieces[index] ?? ''
    keys.add(key)
    const field = fieldNamed(key)
    if (field) fields[field] = readValue(field, pieces[index + 1] ?? '')
  }
  return fields
}

function refuseCode(): never {
  throw new Error('its front matter is JavaScript, which Rille never runs; use YAML')
}

// gray-matter evaluates `---js` unless both engines are replaced, and caches for ever when given no options.
function optionsFor(known: string[], keys: Set<string>): object {
  const read = (block: string): Fields => readFields(block, known, keys)
  return { engines: { yaml: read, json: read, js: refuseCode, javascript: refuseCode } }
}

/**
 * Splits a Markdown file into the fields Rille knows and its body. Throws the cause when it cannot.
 * @param more other fields to read, in lower case
 */
export function parseDocument(text: string, more: string[] = []): Document {
  const start = text.trimStart()
  const language = /^---(?!-)[ \t]*(\w*)[ \t]*\n/.exec(start)?.[1]?.toLowerCase()
  if (language === undefined) return { fields: {}, keys: [], body: text }
  if (!['', 'yaml', 'yml', 'json', 'js', 'javascript'].includes(language)) {
    throw new Error(`its front matter is ${language}; use YAML`)
  }
  const end = start.indexOf('\n---')
  if (end < 0) throw new Error('its front matter has no closing ---')
  // gray-matter's time is quadratic in a run of blank lines.
  const head = start.slice(0, end).replace(/\n\s{100,}/g, (blank) => `\n${blank.slice(blank.lastIndexOf('\n'))}`)
  const keys = new Set<string>()
  const { data, content } = matter()(
    head.replace(/^.*/, `---${language}`) + start.slice(end),
    optionsFor([...FIELDS, ...more], keys),
  )
  return { fields: data as Fields, keys: [...keys], body: content.replace(/^-*[ \t]*\n/, '') }
}
