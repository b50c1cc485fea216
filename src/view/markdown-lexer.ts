// marked, with bounds on what costs it far more than the length of the text.
import { Lexer, type Token, Tokenizer, type Tokens } from 'marked'

/** Lists, quotes and emphasis below this are plain text. */
const MAX_DEPTH = 20
/** Short rows are filled with empty cells, so a small text can make a huge table. */
const MAX_CELLS = 10_000

export class BoundedTokenizer extends Tokenizer {
  /** A quote ends at the first unmarked line. To take such lines in, marked reads every quote inside it again. */
  override blockquote(source: string): Tokens.Blockquote | undefined {
    return super.blockquote(/^(?: {0,3}>.*\n?)*/.exec(source)?.[0] ?? '')
  }

  override table(source: string): Tokens.Table | undefined {
    const [, , delimiters = '', rows = ''] = this.rules.block.table.exec(source) ?? []
    return delimiters.split('|').length * rows.split('\n').length > MAX_CELLS ? undefined : super.table(source)
  }
}

export class BoundedLexer extends Lexer {
  private depth = 0

  constructor({ gfm, tokenizer = new BoundedTokenizer() }: { gfm: boolean; tokenizer?: BoundedTokenizer }) {
    super({ gfm, tokenizer })
  }

  /** @param firstNumber where the list that it starts with counts from */
  lexPiece(source: string, firstNumber?: number): Token[] {
    const tokens = this.lex(source)
    if (firstNumber !== undefined && tokens[0]?.type === 'list') tokens[0].start = firstNumber
    return tokens
  }

  override blockTokens(source: string, tokens: Token[] = []): Lexer['tokens'] {
    if (this.depth++ < MAX_DEPTH) super.blockTokens(source, tokens)
    else tokens.push({ type: 'text', raw: source, text: source, tokens: this.inline(source) })
    this.depth--
    return tokens as Lexer['tokens']
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (this.depth++ < MAX_DEPTH) super.inlineTokens(source, tokens)
    else tokens.push({ type: 'text', raw: source, text: source })
    this.depth--
    return tokens
  }
}
