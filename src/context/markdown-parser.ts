// Keeps marked's time linear in its input. Left alone, it is quadratic in the size of a paragraph or an item.
import { Lexer, type Token } from 'marked'
import { BoundedLexer, BoundedTokenizer } from '../view/markdown-lexer.ts'

/** A blank line is put after this many that have none. */
const MAX_LINES = 200
/** A longer paragraph is read in pieces, which end with a word where they can. */
const PIECES = /.{1,4000}(?=\s|$)|.{1,4000}/gs

/** Emphasis has no bearing on links, and costs most on odd input. */
class LinkTokenizer extends BoundedTokenizer {
  override emStrong = (): undefined => undefined
}

/** Each token, with those inside it. References are left as text, since only their definitions hold a path. */
export function tokensOf(source: string): Token[] {
  const lexer = new BoundedLexer({ gfm: false })
  let run = 0
  const broken = source.replace(/\n+/g, (ends) => {
    run = ends.length > 1 ? 1 : run + 1
    return run % MAX_LINES === 0 ? '\n\n' : ends
  })
  const blocks = lexer.blockTokens(broken)
  const pieces = lexer.inlineQueue.flatMap(({ src }) => src.match(PIECES) ?? [])
  const withInner = (token: Token): Token[] => {
    const inner: Token[] | undefined = 'items' in token ? token.items : 'tokens' in token ? token.tokens : []
    return [token, ...(inner ?? []).flatMap(withInner)]
  }
  const inline = pieces.flatMap((piece) => Lexer.lexInline(piece, { gfm: false, tokenizer: new LinkTokenizer() }))
  return [...blocks, ...inline].flatMap(withInner)
}
