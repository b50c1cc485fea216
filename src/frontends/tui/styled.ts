import { inert } from '../../core/text.ts'
import type { ThemeRole } from '../../settings/screen.ts'
import { fitting, rowStarts, textWidth } from './cells.ts'

export type Style = ThemeRole | 'bold' | 'inverse' | 'bright-white on black'

export interface Span {
  text: string
  /** Later ones win. */
  styles: readonly Style[]
  /** Set where a row carries on a wrapped line: what joins it to the row above in a copy. */
  separator?: string
}

export type Line = Span[]

/** The one way onto the screen, so no text ever carries an escape sequence there. Line feeds stay, for `wrap`. */
export const span = (text: string, ...styles: Style[]): Span => ({ text: inert(text).replaceAll('\t', '    '), styles })

export const plainText = (line: Line): string => line.map(({ text }) => text).join('')

export const lineWidth = (line: Line): number => textWidth(plainText(line))

export const restyle = (line: Line, ...styles: Style[]): Line =>
  line.map((each) => ({ ...each, styles: [...styles, ...each.styles] }))

/** The line cut at each offset, as one line for each piece. */
function cutAt(line: Line, starts: number[]): Line[] {
  const pieces: Line[] = starts.map(() => [])
  let piece = 0
  let offset = 0
  for (const { text, styles } of line) {
    for (let at = 0; at < text.length; ) {
      while (offset + at >= (starts[piece + 1] ?? Number.POSITIVE_INFINITY)) piece++
      const end = Math.min(text.length, (starts[piece + 1] ?? Number.POSITIVE_INFINITY) - offset)
      pieces[piece]?.push({ text: text.slice(at, end), styles })
      at = end
    }
    offset += text.length
  }
  return pieces
}

/** The line with some stretches of it, given in order as pairs of offsets, in other styles. */
export const styleRanges = (line: Line, ranges: [number, number][], ...styles: Style[]): Line =>
  cutAt(line, [0, ...ranges.flat()]).flatMap(
    (piece, index): Line => (index % 2 ? piece.map(({ text }) => ({ text, styles })) : piece),
  )

export function splitLines(spans: Line): Line[] {
  const lines: Line[] = [[]]
  for (const { text, styles } of spans) {
    for (const [index, part] of text.split('\n').entries()) {
      if (index > 0) lines.push([])
      if (part) lines.at(-1)?.push({ text: part, styles })
    }
  }
  return lines
}

/** @param last the character that the row above ends with */
export const continuation = (last?: string): Span => ({ text: '', styles: [], separator: last === ' ' ? ' ' : '' })

export const wrap = (spans: Line, width: number): Line[] =>
  splitLines(spans).flatMap((line) => {
    const text = plainText(line)
    const starts = rowStarts(text, Math.max(1, width))
    return cutAt(line, starts).map((row, at) => (at > 0 ? [continuation(text[(starts[at] ?? 0) - 1]), ...row] : row))
  })

/** For a cell of a table, whose rows are copied as they stand. */
export const wrapCell = (spans: Line, width: number): Line[] =>
  wrap(spans, width).map((row) => row.filter(({ separator }) => separator === undefined))

/** Rows behind a mark on the first, and as much space on the others. */
export function indent(rows: Line[], mark: Span): Line[] {
  const space = span(' '.repeat(textWidth(mark.text)))
  return rows.map((row, index) => [index === 0 ? mark : space, ...row])
}

/** Rows behind a bar that runs down them all. */
export const withBar = (rows: Line[], bar = span('│ ', 'border')): Line[] => rows.map((row) => [bar, ...row])

/** Exactly `height` rows, with blank ones at the end if need be. */
export const padRows = (rows: Line[], height: number): Line[] => Array.from({ length: height }, (_, y) => rows[y] ?? [])

export function truncate(line: Line, width: number): Line {
  const text = plainText(line)
  if (fitting(text, width) === text.length) return line
  const [kept = []] = cutAt(line, [0, fitting(text, Math.max(0, width - 1))])
  return width > 0 ? [...kept, span('…', 'dim')] : []
}

/** One line with `right` against the right edge, when there is room for it. */
export function spread(left: Line, right: Line, width: number): Line {
  const gap = width - lineWidth(left) - lineWidth(right)
  return gap < 2 ? truncate(left, width) : [...left, span(' '.repeat(gap)), ...right]
}
