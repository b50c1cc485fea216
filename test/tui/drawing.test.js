import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inert } from '../../src/core/text.ts'
import { renderMarkdown } from '../../src/frontends/tui/markdown.ts'
import { lineWidth, plainText, span, wrap } from '../../src/frontends/tui/styled.ts'
import { Segmenter } from '../../src/view/segments.ts'
import { holds, textOf } from '../support/property.js'

const MARKDOWN = [
  'word ',
  '\n',
  '\n\n',
  '- ',
  '1. ',
  '> ',
  '# ',
  '```',
  '**',
  '`',
  '|a|b|\n|-|-|\n',
  '語',
  '👩‍🔬',
  '\x1b[31m',
  '\x07',
  '&#27;',
]

test('no direction override reaches the screen', () => {
  expect(inert('a\u202eb\u202ac\u2066d\u2069')).toBe('abcd')
})

test('wrapping loses nothing, and no row is wider than the screen but for a hanging space', () => {
  holds(
    fc.property(textOf(['a', 'long-word', ' ', '語', '👩‍🔬', 'é']), fc.integer({ min: 2, max: 20 }), (text, width) => {
      const rows = wrap([span(text)], width).map(plainText)
      expect(rows.join('')).toBe(text)
      for (const row of rows) expect(lineWidth([span(row.trimEnd())])).toBeLessThanOrEqual(width)
    }),
  )
})

test('any Markdown is drawn, at any width, without a control character', () => {
  holds(
    fc.property(textOf(MARKDOWN), fc.integer({ min: 1, max: 40 }), (text, width) => {
      const drawn = renderMarkdown(text, width, (code) => [span(code)]).map(plainText)
      expect(drawn.join('')).not.toMatch(/\p{Cc}/u)
    }),
  )
})

test('a reply is cut into the same pieces however it streams', () => {
  holds(
    fc.property(textOf(MARKDOWN, 60), (text) => {
      const [whole, streamed] = [new Segmenter(), new Segmenter()]
      whole.add(text)
      for (const char of text) streamed.add(char)
      expect(streamed.segments).toEqual(whole.segments)
      expect(whole.segments.map(({ source }) => source).join('')).toBe(text)
    }),
  )
})
