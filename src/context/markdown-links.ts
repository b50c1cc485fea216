import { posix } from 'node:path'
import { unescape as percentDecode } from 'node:querystring'
import { decodeHTMLStrict } from 'entities/decode'
import { tokensOf } from './markdown-parser.ts'

export interface Scanned {
  /** The text with relative links made absolute, and every other byte as it was. */
  text: string
  /** The files that its links point to. */
  links: string[]
  /** Each `@path` outside code, as written. */
  imports: string[]
}

// marked does not say where a token was. So each place at which a destination or an import may start gets its offset
// written in, between characters that mean nothing to Markdown, and the tokens show what became of it.
const CANDIDATE = /\][(:][ \t]*(?:\n[ \t]*(?=[a-z./]))?<?(?=[^\s)])|(?<=^|[\s(*_])@/gi
const OFFSET = /\ue000(\d+)\ue000/g
const IMPORT = /(?<=^|[\s(*_])@((?:\\ |[^\s`])+)/g

const percentEncode = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`

export function scanMarkdown(source: string, dir: string): Scanned {
  const marked = source
    .replaceAll('\ue000', '_')
    .replace(CANDIDATE, (found, at) => `${found}\ue000${at + found.length}\ue000`)
  const destinations = new Map<number, string>()
  const inProse = new Set<number>()
  for (const token of tokensOf(marked)) {
    const { type, raw } = token
    const hasPath = type === 'link' || type === 'image' || (type === 'def' && !token.tag.startsWith('^'))
    const [, at, href = ''] = (hasPath && /^\ue000(\d+)\ue000(.*)/s.exec(token.href)) || []
    if (at) destinations.set(Number(at), href.replace(OFFSET, ''))
    const isProse = type === 'html' ? token.block && !/^\s*<!--/.test(raw) : type === 'text' && !token.tokens
    if (isProse) for (const [, offset] of raw.matchAll(OFFSET)) inProse.add(Number(offset))
  }

  const links: string[] = []
  let text = ''
  let copied = 0
  for (const [start, href] of [...destinations].sort(([a], [b]) => a - b)) {
    const path = href.slice(0, href.replace(/&#\w+;/g, (entity) => '_'.repeat(entity.length)).search(/[#?]|$/))
    if (path === '' || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(path)) continue
    const isRelative = !/^~?\//.test(path)
    const file = percentDecode(decodeHTMLStrict(path))
    links.push(isRelative ? posix.join(dir, file) : file)
    if (!isRelative) continue
    const base = dir.replace(source[start - 1] === '<' ? /[<>#?%&\\\n]/g : /[ \t\n()<>#?%&\\]/g, percentEncode)
    // A path with escapes stays as it was written, after the folder.
    const replaced = source.startsWith(path, start) ? path : ''
    text += source.slice(copied, start) + posix.join(base, replaced || '/')
    copied = start + replaced.length
  }

  const imports = [...source.matchAll(IMPORT)]
    .filter(({ index }) => inProse.has(index + 1))
    .map(([, path = '']) => path.replaceAll('\\ ', ' '))
  return { text: text + source.slice(copied), links, imports: [...new Set(imports)] }
}
