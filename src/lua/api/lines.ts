// Lines: what Lua draws, as data that every front end can show.

import { withCommas } from '../../core/text.ts'
import type { Lines } from '../../core/types.ts'
import { checkStyle, THEME_ROLES } from '../../settings/screen.ts'
import * as t from './types.ts'

const MAX_LINES = 100_000
const MAX_CHARS = 10_000_000
/** A longer span is cut, since a line is wrapped whole before any of it is shown. */
const MAX_SPAN_CHARS = 10_000

type Span = Lines[number][number]

const isText = (value: unknown): value is string | number => typeof value === 'string' || typeof value === 'number'
const anyList = t.list({ lua: 'any', check: (value) => value })

function spanOf(pair: unknown, where: () => string): Span {
  const [text, style, extra] = Array.isArray(pair) ? pair : []
  if (!isText(text) || (style !== undefined && style !== false && typeof style !== 'string') || extra !== undefined)
    throw new Error(
      `${where()} must be a pair of text and style. A line of one such piece is { { 'Done', 'success' } }.`,
    )
  if (!style) return { text: String(text) }
  try {
    checkStyle(
      style
        .split(' ')
        .filter((word: string) => !THEME_ROLES.some((role) => role === word))
        .join(' '),
    )
  } catch (error) {
    throw new Error(`${where()}: ${(error as Error).message} The theme's roles are: ${THEME_ROLES.join(', ')}.`)
  }
  return { text: String(text), style }
}

export const lines: t.Type<Lines> = {
  lua: 'rille.Lines',
  check(value, where) {
    const result: Lines = []
    let chars = 0
    for (const [row, line] of anyList.check(value, where).entries()) {
      const pairs = isText(line) ? [[line]] : anyList.check(line, `${where}[${row + 1}]`)
      const spans = pairs.map((pair, at) => spanOf(pair, () => `${where}[${row + 1}][${at + 1}]`))
      for (const span of spans) {
        if (span.text.length > MAX_SPAN_CHARS) span.text = `${span.text.slice(0, MAX_SPAN_CHARS)}…`
        chars += span.text.length
      }
      if (result.push(spans) > MAX_LINES || chars > MAX_CHARS)
        throw new Error(`${where} is over the limit of ${withCommas(MAX_LINES)} lines or ${MAX_CHARS / 1e6} MB.`)
    }
    return result
  },
}
