// How much room text takes on a terminal.
import { lazy } from '../../core/async.ts'

/** Characters that are each one grapheme and one column: Latin text, and the marks Rille draws with. */
const SIMPLE = /^[ -~\u00a1-\u00ac\u00ae-\u02ff\u2010-\u2027\u2190-\u21ff\u2212\u2500-\u259f\u2800-\u28ff✎✓✗›◆]*$/

// Both load Unicode tables, which a start should not wait for.
const segmenter = lazy(() => new Intl.Segmenter())
const stringWidth = lazy(() => (require('string-width') as typeof import('string-width')).default)

const widths = new Map<string, number>()
const SEGMENT_CHUNK = 500

export const isSimple = (text: string): boolean => SIMPLE.test(text)

export function graphemes(text: string): string[] {
  if (isSimple(text)) return text.split('')
  const all: string[] = []
  // In pieces, since V8 copies the whole input for every segment.
  for (let at = 0; at < text.length; ) {
    const piece = Array.from(segmenter().segment(text.slice(at, at + SEGMENT_CHUNK)), ({ segment }) => segment)
    const whole = at + SEGMENT_CHUNK < text.length && piece.length > 2 ? piece.slice(0, -2) : piece
    all.push(...whole)
    at += whole.reduce((length, grapheme) => length + grapheme.length, 0)
  }
  return all
}

export function cellWidth(grapheme: string): number {
  if (grapheme.length === 1 && grapheme < '\x7f') return 1
  let width = widths.get(grapheme)
  if (width === undefined) {
    width = isSimple(grapheme) ? 1 : Math.min(2, stringWidth()(grapheme))
    widths.set(grapheme, width)
  }
  return width
}

export const textWidth = (text: string): number =>
  isSimple(text) ? text.length : graphemes(text).reduce((sum, grapheme) => sum + cellWidth(grapheme), 0)

/** How many code units of the text fit in `width` columns. */
export function fitting(text: string, width: number): number {
  if (isSimple(text.slice(0, width + 1))) return Math.max(0, Math.min(text.length, width))
  let length = 0
  let used = 0
  for (const grapheme of graphemes(text.slice(0, width * 16))) {
    used += cellWidth(grapheme)
    if (used > width) break
    length += grapheme.length
  }
  return length
}

/**
 * Where each row of one line of text starts. It breaks after a space where it can.
 * blessed's wrapping gives new text, where the cursor and styles need offsets into this one.
 */
export function rowStarts(text: string, width: number): number[] {
  const starts = [0]
  let offset = 0
  let used = 0
  let lastBreak = { offset: 0, used: 0 }
  for (const grapheme of graphemes(text)) {
    const size = cellWidth(grapheme)
    // One space may hang past the edge, so that no row begins with the space that ended a word.
    while (used > 0 && used + size > width + (grapheme === ' ' ? 1 : 0)) {
      const atWord = lastBreak.offset > (starts.at(-1) ?? 0)
      starts.push(atWord ? lastBreak.offset : offset)
      used = atWord ? used - lastBreak.used : 0
    }
    offset += grapheme.length
    used += size
    if (grapheme === ' ' || size === 2) lastBreak = { offset, used }
  }
  return starts
}

/** The first of `count` rows to show in `height`, with the one at `index` as near the middle as the ends allow. */
export const firstAround = (index: number, count: number, height: number): number =>
  Math.max(0, Math.min(index - (height >> 1), count - height))
