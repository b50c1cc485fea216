// Keeps marked's time linear in its input. Left alone, it is quadratic in nesting, and in the size of a paragraph or an item.
import { Lexer, type Token, Tokenizer } from 'marked'

/** Lists and quotes below this are plain text. */
const MAX_DEPTH = 20
/** A blank line is put after this many that have none. */
const MAX_LINES = 200
/** A longer paragraph is read in pieces, which end with a word where they can. */
const PIECES = /.{1,4000}(?=\s|$)|.{1,4000}/gs

/** Emphasis and a quote's unmarked lines have no bearing on links, and cost most on odd input. */
class LinkTokenizer extends Tokenizer {
  override emStrong = (): undefined => undefined

  override blockquote(source: string): ReturnType<Tokenizer['blockquote']> {
    return super.blockquote(/^(?: {0,3}>.*\n?)*/.exec(source)?.[0] ?? '')
  }
}

const options = () => ({ gfm: false, tokenizer: new LinkTokenizer() })

class BlockLexer extends Lexer {
  private depth = 0

  override blockTokens(source: string, tokens: Token[] = []): Lexer['tokens'] {
    if (this.depth++ < MAX_DEPTH) super.blockTokens(source, tokens)
    else this.inline(source)
    this.depth--
    return tokens as Lexer['tokens']
  }
}

/** Each token, with those inside it. References are left as text, since only their definitions hold a path. */
export function tokensOf(source: string): Token[] {
  const lexer = new BlockLexer(options())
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
  return [...blocks, ...pieces.flatMap((piece) => Lexer.lexInline(piece, options()))].flatMap(withInner)
}
