import { decodeHTMLStrict } from 'entities/decode'
import type { MarkedToken, Token, Tokens } from 'marked'
import { BoundedLexer } from '../../view/markdown-lexer.ts'
import { Segmenter } from '../../view/segments.ts'
import { indent, type Line, lineWidth, plainText, restyle, span, withBar, wrap, wrapCell } from './styled.ts'

export type Highlight = (code: string, language: string) => Line

/** Longer than any one segment. */
const MAX_WHOLE_CHARS = 20_000

function inline(tokens: Token[] = []): Line {
  return (tokens as MarkedToken[]).flatMap((token): Line => {
    switch (token.type) {
      case 'strong':
        return restyle(inline(token.tokens), 'bold')
      case 'em':
        return restyle(inline(token.tokens), 'emphasis')
      case 'del':
        return [span('~', 'dim'), ...restyle(inline(token.tokens), 'dim'), span('~', 'dim')]
      case 'codespan':
        return [span(token.text, 'code')]
      case 'br':
        return [span('\n')]
      case 'link':
      case 'image': {
        const label = restyle(inline(token.tokens), 'link')
        return token.href.endsWith(plainText(label)) && token.text.length > 7 && token.raw === token.text
          ? label
          : [...label, span(` (${token.href})`, 'dim')]
      }
      case 'escape':
        return [span(token.text)]
      case 'text':
        return token.tokens ? inline(token.tokens) : [span(decodeHTMLStrict(token.text))]
      default:
        return [span(token.raw)]
    }
  })
}

function table({ header, rows, align }: Tokens.Table, width: number): Line[] {
  const cells = [header, ...rows].map((row, index) =>
    row.map(({ tokens }) => (index === 0 ? restyle(inline(tokens), 'bold') : inline(tokens))),
  )
  const widths = header.map((_, column) => Math.max(1, ...cells.map((row) => lineWidth(row[column] ?? []))))
  const room = width - 2 * (widths.length - 1)
  // Too narrow for columns: each row becomes a list of its cells, under their headings.
  if (room < widths.length * 6) {
    const [headings = [], ...body] = cells
    const labelled = (cell: Line, column: number): Line[] =>
      wrap([...(headings[column] ?? []), span(': '), ...cell], width)
    return body.flatMap((row) => row.flatMap(labelled))
  }
  for (let excess = widths.reduce((sum, each) => sum + each) - room; excess > 0; excess--) {
    const widest = Math.max(...widths)
    widths[widths.indexOf(widest)] = widest - 1
  }
  const draw = (row: Line[]): Line[] => {
    const wrapped = row.map((cell, column) => wrapCell(cell, widths[column] ?? 1))
    return Array.from({ length: Math.max(...wrapped.map((lines) => lines.length)) }, (_, y) =>
      wrapped.flatMap((lines, column) => {
        const line = lines[y] ?? []
        const spare = (widths[column] ?? 0) - lineWidth(line)
        const before = Math.max(0, align[column] === 'right' ? spare : align[column] === 'center' ? spare >> 1 : 0)
        return [span(' '.repeat(before)), ...line, span(' '.repeat(spare - before + 2))]
      }),
    )
  }
  const [head = [], ...body] = cells.map(draw)
  return [...head, [span(widths.map((each) => '─'.repeat(each)).join('  '), 'border')], ...body.flat()]
}

function list({ items, ordered, start }: Tokens.List, width: number, highlight: Highlight): Line[] {
  return items.flatMap((item, index) => {
    const bullet = ordered ? `${Number(start) + index}. ` : '• '
    const mark = bullet + (item.task ? (item.checked ? '[✓] ' : '[ ] ') : '')
    const rows = blocks(item.tokens, width - mark.length, highlight, false)
    return indent(rows.length > 0 ? rows : [[]], span(mark, 'dim'))
  })
}

function block(token: MarkedToken, width: number, highlight: Highlight): Line[] {
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return []
    case 'heading':
      return wrap(restyle(inline(token.tokens), 'heading'), width)
    case 'paragraph':
    case 'text':
      return wrap(inline(token.tokens?.filter(({ type }) => type !== 'checkbox') ?? [token]), width)
    case 'code':
      return indent(wrap(highlight(token.text, token.lang?.split(/\s/)[0] ?? ''), width - 2), span('  '))
    case 'blockquote':
      return withBar(blocks(token.tokens, width - 2, highlight, true))
    case 'list':
      return list(token, width, highlight)
    case 'table':
      return table(token, width)
    case 'hr':
      return [[span('─'.repeat(Math.max(1, Math.min(width, 40))), 'border')]]
    default:
      return wrap([span(token.raw.trimEnd())], width)
  }
}

function blocks(tokens: Token[], width: number, highlight: Highlight, spaced: boolean): Line[] {
  return (tokens as MarkedToken[])
    .map((token) => block(token, width, highlight))
    .filter((rows) => rows.length > 0)
    .flatMap((rows, index) => (spaced && index > 0 ? [[], ...rows] : rows))
}

function render(source: string, width: number, highlight: Highlight, firstNumber?: number): Line[] {
  try {
    return blocks(new BoundedLexer({ gfm: true }).lexPiece(source, firstNumber), width, highlight, true)
  } catch {
    // What marked cannot read is still text.
    return wrap([span(source)], width)
  }
}

export function renderMarkdown(source: string, width: number, highlight: Highlight, firstNumber?: number): Line[] {
  if (source.length <= MAX_WHOLE_CHARS) return render(source, width, highlight, firstNumber)
  const segmenter = new Segmenter()
  segmenter.add(source)
  return segmenter.segments.flatMap(({ source, continues, firstNumber }, index) => {
    const rows = render(source, width, highlight, firstNumber)
    return index > 0 && !continues ? [[], ...rows] : rows
  })
}
