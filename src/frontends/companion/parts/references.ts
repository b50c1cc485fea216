// Reference links and footnotes, whose definitions may be in another piece of the text than their uses.
import type { Links, Token, Tokens } from 'marked'
import { BoundedLexer, BoundedTokenizer } from '../../../view/markdown-lexer.ts'
import type { Segment } from '../../../view/segments.ts'

export type Footnote = Tokens.Def & { tokens: Token[] }

const FOOTNOTE = /^ {0,3}\[(\^[^\]\s]+)\]:(.*(?:\n+ {2}.*)*)\n*/

/** marked knows no footnotes. Read as a definition, one makes links of the marks that refer to it. */
class FootnoteTokenizer extends BoundedTokenizer {
  override def(source: string): Tokens.Def | Footnote | undefined {
    const [raw = '', label, text = ''] = FOOTNOTE.exec(source) ?? []
    if (!label) return super.def(source)
    const tag = label.toLowerCase()
    // marked drops a definition that it already knows, but this one has text to show.
    delete this.lexer.tokens.links[tag]
    return { type: 'def', raw, tag, href: '', title: '', tokens: this.lexer.inline(`[${label}] ${text.trim()}`) }
  }
}

export function lexerWith(links: Links): BoundedLexer {
  const lexer = new BoundedLexer({ gfm: true, tokenizer: new FootnoteTokenizer() })
  Object.assign(lexer.tokens.links, links)
  return lexer
}

const known = new WeakMap<Segment, { source: string; links: Links }>()

function definedIn(segment: Segment): Links | undefined {
  const { source } = segment
  if (!source.includes(']:')) return undefined
  if (known.get(segment)?.source !== source) {
    const lexer = lexerWith({})
    known.set(segment, { source, links: lexer.tokens.links })
    try {
      lexer.lex(source)
    } catch {
      // Such a piece is shown as it was written, with its definitions.
    }
  }
  return known.get(segment)?.links
}

/** The first definition of a label wins. */
export const definitionsIn = (segments: readonly Segment[]): Links =>
  segments.reduceRight((all, segment) => Object.assign(all, definedIn(segment)), Object.create(null))

/** All that might be a reference. */
export const labelsIn = (source: string): string[] =>
  (source.match(/(?<=\[)[^[\]]+(?=\])/g) ?? []).map((label) => label.trim().replace(/\s+/g, ' ').toLowerCase())
