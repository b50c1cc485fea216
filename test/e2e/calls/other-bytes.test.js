import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { fromStored, toStored } from '../../../src/tools/encoding.ts'
import { call } from '../../support/model.js'
import { holds } from '../../support/property.js'
import { sandbox } from '../../support/sandbox.js'

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
const patch = (...lines) => call('apply_patch', { patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') })

const FILE = `${'é😀語 '.repeat(20)}\ufffd\r\none\nodd ? here\ntwo\r\nthree\nlast ?`
const EDIT = call('edit', { path: 'a', old_text: 'here', new_text: 'there' })
const MOVE = patch('*** Update File: a', '*** Move to: b', '@@', '-three', '+3')
const CHUNKS = patch('*** Update File: a', '@@', '-one', '+1', '@@', '-three', '+3')

async function after(stored, change) {
  const box = await sandbox()
  box.config('', { facts: change === EDIT ? '' : "edit_tool = 'patch'" })
  box.write({ a: stored })
  const [result] = await box.results([change])
  return [readFileSync(box.path(box.exists('b') ? 'b' : 'a')), result]
}

describe.each([
  ['UTF-16LE', utf16],
  ['UTF-16BE', (text) => utf16(text).swap16()],
])('%s', (_, encode) => {
  describe.each([
    ['an edit', EDIT, FILE.replace('here', 'there')],
    ['a patch that moves the file', MOVE, FILE.replace('three', '3')],
    ['a patch of two chunks', CHUNKS, FILE.replace('one', '1').replace('three', '3')],
  ])('%s', (_, change, expected) => {
    test('keeps the other bytes', async () => {
      expect((await after(encode(FILE), change))[0]).toEqual(encode(expected))
    })

    test('is refused where it would lose a lone surrogate', async () => {
      const stored = encode(FILE.replaceAll('?', '\ud800'))
      expect(await after(stored, change)).toEqual([stored, expect.stringContaining('half of a surrogate pair')])
    })
  })
})

describe('a stray byte in UTF-8', () => {
  const encode = (text) => Buffer.from(Buffer.from(text).map((byte) => (byte === 63 ? 0xff : byte)))

  test('stays through an edit of its line', async () => {
    expect((await after(encode(FILE), EDIT))[0]).toEqual(encode(FILE.replace('here', 'there')))
  })

  test.each([MOVE, CHUNKS])('stops patch %#, which spans it', async (change) => {
    expect(await after(encode(FILE), change)).toEqual([encode(FILE), expect.stringContaining('not valid UTF-8')])
  })
})

test('UTF-16 comes back as it was, unless it has a lone surrogate', () => {
  const unit = fc.oneof(fc.integer({ min: 0, max: 0xffff }), fc.integer({ min: 0xd7fe, max: 0xe001 }))
  holds(
    fc.property(fc.array(unit), (units) => {
      const text = String.fromCharCode(...units)
      expect(toStored(fromStored(utf16(text)), utf16(text)).equals(utf16(text))).toBe(text.isWellFormed())
    }),
  )
})
