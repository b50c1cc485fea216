import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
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
      const rows = renderMarkdown(text, width, (code) => [span(code)]).map(plainText)
      expect(rows.join('')).not.toMatch(/\p{Cc}/u)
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

const drawn = (text) => renderMarkdown(text, 200, (code) => [span(code)]).map(plainText)

test('entities are decoded, and what only looks like one stays', () => {
  expect(drawn('&lt;a&gt; &amp; &constructor; &nope;')).toEqual(['<a> & &constructor; &nope;'])
})

test('a numbered list counts on from piece to piece, until something else comes', () => {
  const segmenter = new Segmenter()
  segmenter.add('1. a\n\n1. b\n1. c\n\n1. d\n\nThen\n\n1. e\n')
  const rows = segmenter.segments.flatMap(({ source, firstNumber }) =>
    renderMarkdown(source, 80, undefined, firstNumber),
  )
  expect(rows.map(plainText)).toEqual(['1. a', '2. b', '3. c', '4. d', 'Then', '1. e'])
})

// Without its bound, each of these holds up the chat for seconds, or for ever.
describe('Markdown that would cost more than its length', () => {
  test('quotes that step back out a level at a time', () => {
    const rows = drawn(Array.from({ length: 30 }, (_, at) => `${'>'.repeat(30 - at)} line${at}`).join('\n'))
    expect(rows.join('\n').match(/line\d+/g)).toHaveLength(30)
    expect(rows[0]).toBe(`${'│ '.repeat(20)}${'>'.repeat(10)} line0`)
  })

  test('emphasis below the deepest level stays as it was written', () => {
    expect(drawn(`${'*a **b '.repeat(15)}x${' c** d*'.repeat(15)}`).join('')).toContain('*a **b x c** d*')
  })

  test('a table whose short rows would be filled with empty cells is text', () => {
    const table = (rows) => `${'|a'.repeat(20)}|\n${'|-'.repeat(20)}|\n${'x\n'.repeat(rows)}`
    expect(drawn(table(5))[1]).toContain('─')
    expect(drawn(table(600))[1]).toContain('|-|-|')
  })

  test('a code block of blank lines is cut like any other', () => {
    const segmenter = new Segmenter()
    segmenter.add(`\`\`\`js\n${'\n'.repeat(20_000)}`)
    expect(Math.max(...segmenter.segments.map(({ source }) => source.length))).toBeLessThan(7000)
  })

  test('a long text that comes whole is drawn in pieces, as a streamed one is', () => {
    const lengths = []
    const rows = renderMarkdown(`\`\`\`\n${'code\n'.repeat(10_000)}`, 80, (code) => {
      lengths.push(code.length)
      return [span(code)]
    })
    expect(rows.map(plainText)).toEqual(Array(10_000).fill('  code'))
    expect(Math.max(...lengths)).toBeLessThan(7000)
  })
})
