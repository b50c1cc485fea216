import fc from 'fast-check'
import { expect, test } from 'vitest'
import { scanMarkdown } from '../../src/context/markdown-links.ts'
import { holds, textOf } from '../support/property.js'

const rewritten = (text, dir = '/p') => scanMarkdown(text, dir).text

test.each([
  ['[a](my%20notes.md#top "t")', '[a](/p/my%20notes.md#top "t")'],
  ['[b](<my notes.md>)', '[b](</p/my notes.md>)'],
  ['![i](./img/../x.png)', '![i](/p/x.png)'],
  ['> - [see [1]](a\\_b.md)', '> - [see [1]](/p/a\\_b.md)'],
  ['`[a](b)` [a](b) \ue0003\ue000', '`[a](b)` [a](/p/b) \ue0003\ue000'],
  ['[r][1]\n\n[1]: ../up.md  "T"', '[r][1]\n\n[1]: /up.md  "T"'],
])('%j becomes absolute', (before, after) => {
  expect(rewritten(before)).toBe(after)
})

test.each([
  '`[a](b.md)`',
  '```\n[a](b.md)\n```',
  '    [a](b.md)',
  '[a](https://x.test/b.md) [m](mailto:a@x.test) [t](#top) [r](/abs.md)',
  '[^1]: note',
  'See [this]:\n```\n[a](b.md)\n```',
  'a[0] (b)',
])('%j stays', (text) => {
  expect(rewritten(text)).toBe(text)
})

test('a folder with a space or a bracket leaves the link a link', () => {
  expect(scanMarkdown(rewritten('[a](b.md)', '/my (dir)'), '/else').links).toEqual(['/my (dir)/b.md'])
})

test('imports are found outside code only', () => {
  const text = 'See @a.md, `@b.md`, me@c.md\n```\n@app.get\n```\n<!-- @e.md -->\n@d.md'
  expect(scanMarkdown(text, '/p').imports).toEqual(['a.md,', 'd.md'])
})

test('rewriting only inserts the folder, and a second pass changes nothing', () => {
  const pieces = [
    '[a]',
    '(b)',
    '(<c d>)',
    '[',
    ']',
    '(',
    ')',
    '`',
    '```',
    '\n',
    '\n\n',
    ': e',
    ' ',
    '!',
    '> ',
    '😀',
    '\t',
  ]
  holds(
    fc.property(textOf(pieces), (text) => {
      const once = rewritten(text, '/DIR')
      expect(once.replaceAll('/DIR/', '')).toBe(text)
      expect(rewritten(once, '/OTHER')).toBe(once)
    }),
    1000,
  )
})
