import fc from 'fast-check'
import { expect, test } from 'vitest'
import { InputParser } from '../../src/frontends/tui/input.ts'
import { holds, textOf } from '../support/property.js'

/** The events of some reads, with neighbouring text joined. */
function eventsOf(...reads) {
  const parser = new InputParser()
  return [...reads.flatMap((read) => parser.feed(read)), ...parser.flush()].flatMap((event) =>
    event.type === 'text' ? [...event.text] : event,
  )
}

test.each([
  ['\r', 'enter'],
  ['\n', 'ctrl+j'],
  ['\x1b', 'escape'],
  ['\x1b[13;2u', 'shift+enter'],
  ['\x1b[27;2;13~', 'shift+enter'],
  ['\x1b\r', 'alt+enter'],
  ['\x1b[99;5u', 'ctrl+c'],
  ['\x1b[1;5D', 'ctrl+left'],
  ['\x1bOA', 'up'],
  ['\x1bb', 'alt+b'],
  ['\x1b[3~', 'delete'],
  ['\x1b[Z', 'shift+tab'],
  ['\x1b[1089::99;5u', 'ctrl+c'],
  ['\x1b[1089;5u', 'ctrl+c'],
  ['\x1b[968::99;5u', 'ctrl+c'],
  ['\x1b[106::99;5u', 'ctrl+j'],
  ['\x1b[57414u', 'enter'],
  ['\x1b[57417;5u', 'ctrl+left'],
  ['\x1b[107;9u', 'super+k'],
  ['\x1b[1;9D', 'super+left'],
])('%j is %s', (bytes, name) => {
  expect(eventsOf(bytes)).toMatchObject([{ type: 'key', name }])
})

test('the number pad types', () => {
  expect(eventsOf('\x1b[57400;129u\x1b[57409u\x1b[57399u\x1b[57413u').join('')).toBe('1.0+')
})

test('Esc, O and a letter that names no key lose nothing', () => {
  expect(eventsOf('\x1bOhi')).toEqual([{ type: 'key', name: 'alt+shift+o', afterEscape: 'O' }, 'h', 'i'])
})

test.each(['a\rb\rc', 'a\r\nb\r\nc', 'a\rb\rc\r', 'a\r\r\tb'])('%j in one read is a paste', (read) => {
  expect(new InputParser().read(read)).toEqual([{ type: 'paste', text: read.replace(/\r\n?/g, '\n') }])
})

test.each(['a\r', 'a\nb\r', 'a\rb\r'])('%j in one read ends with Enter', (read) => {
  expect(new InputParser().read(read).at(-1)).toEqual({ type: 'key', name: 'enter' })
})

test('a paste is one event, with LF line ends and no keys', () => {
  expect(eventsOf('\x1b[20', '0~a\r\nb\r\x03\x1b[2', '01~')).toEqual([{ type: 'paste', text: 'a\nb\n\x03' }])
})

test('a paste whose ESC came so early that it was taken for the key is still a paste', () => {
  const parser = new InputParser()
  parser.feed('\x1b')
  parser.flush()
  expect(parser.feed('[200~a\r\x1b[201~')).toEqual([{ type: 'paste', text: 'a\n' }])
})

test('a lone ESC waits for a rest that is 80 ms late, but not for long, and not once a key follows', () => {
  const parser = new InputParser()
  parser.read('\x1b')
  expect(parser.patienceMs).toSatisfy((ms) => ms >= 100 && ms <= 150)
  expect(parser.read('[D\x1b')).toEqual([{ type: 'key', name: 'left' }])
  expect(parser.read('k')).toMatchObject([{ afterEscape: 'k' }])
})

test('a key whose ESC came that early types no junk, and typed brackets stay text', () => {
  const afterEscape = (read) => {
    const parser = new InputParser()
    parser.feed('\x1b')
    parser.flush()
    return parser.feed(read)
  }
  expect(afterEscape('[1;5D')).toEqual([{ type: 'key', name: 'ctrl+left' }])
  expect(afterEscape('[1]')).toEqual([{ type: 'text', text: '[1]' }])
})

test('where the reads are cut makes no difference', () => {
  const pieces = [
    'a',
    '語',
    '\r',
    '\x1b[A',
    '\x1b[13;2u',
    '\x1b[200~',
    '\x1b[201~',
    '\x1b[<64;3;4M',
    '\x1bOP',
    '\x7f',
    '\x1bf',
  ]
  holds(
    fc.property(textOf(pieces), fc.nat(), fc.nat(), (bytes, a, b) => {
      const [first, second] = [a, b].map((at) => at % (bytes.length + 1)).sort((x, y) => x - y)
      expect(eventsOf(bytes.slice(0, first), bytes.slice(first, second), bytes.slice(second))).toEqual(eventsOf(bytes))
    }),
  )
})
