import { lazy } from '../../core/async.ts'
import { type countChanges, type DiffLine, parseHunks } from '../../view/diff.ts'
import { moreLines } from './drawn.ts'
import { indent, type Line, plainText, restyle, span, styleRanges, truncate, wrap } from './styled.ts'

const MAX_SHOWN_CHARS = 2000
const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+ ', removed: '- ' }

const words = lazy(() => require('../../view/changed-words.ts') as typeof import('../../view/changed-words.ts'))

export function diffStats({ added, removed }: ReturnType<typeof countChanges>): Line {
  return [span(`+${added}`, 'added'), span(' '), span(`−${removed}`, 'removed')]
}

/** @param coloured its text with syntax colours */
export function drawDiffLine({ kind, text, number, partner }: DiffLine, width: number, coloured?: Line): Line[] {
  if (kind === 'gap') return [truncate([span(`   ⋮   ${text}`, 'dim')], width)]
  if (kind === 'note' || kind === 'heading') return wrap([kind === 'note' ? span(text, 'dim') : span(text)], width)
  const style = kind === 'context' ? 'dim' : kind
  const isCut = text.length > MAX_SHOWN_CHARS
  const own = coloured && !isCut ? coloured : [span(isCut ? `${text.slice(0, MAX_SHOWN_CHARS)}…` : text)]
  let body = coloured && kind === 'context' ? own : restyle(own, style)
  if (partner !== undefined) {
    body = styleRanges(body, words().changedWords(plainText(own), span(partner).text), style, 'inverse')
    // Otherwise a change of line ends alone would look like none.
    if (text.endsWith('\r') && !partner.endsWith('\r')) body.push(span('␍', style, 'inverse'))
  }
  const gutter = `${String(number).padStart(4)} `
  const sign = span(SIGNS[kind] ?? '  ', style)
  return indent(indent(wrap(body, width - gutter.length - 2), sign), span(gutter, 'dim'))
}

/** Unified hunks with line numbers. It draws no more than `max` rows, and then says how many lines are left. */
export function drawDiff(diff: string, width: number, max = Number.POSITIVE_INFINITY): Line[] {
  const lines = parseHunks(diff)
  const rows: Line[] = []
  for (const [index, line] of lines.entries()) {
    if (rows.length >= max && index < lines.length - 1) return [...rows, moreLines(lines.length - index)]
    rows.push(...drawDiffLine(line, width))
  }
  return rows
}
