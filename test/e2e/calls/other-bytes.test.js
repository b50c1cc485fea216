import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { fromStored, fromStoredExactly, toStored } from '../../../src/tools/encoding.ts'
import { call } from '../../support/model.js'
import { holds } from '../../support/property.js'
import { sandbox } from '../../support/sandbox.js'

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

/** Each encodes a text in which `?` stands for something that is not valid there. */
const ENCODINGS = {
  'UTF-16LE': (text) => utf16(text.replaceAll('?', '\ud800')),
  'UTF-16BE': (text) => utf16(text.replaceAll('?', '\udfff')).swap16(),
  'UTF-8': (text) => Buffer.from(Buffer.from(text).map((byte) => (byte === 63 ? 0xff : byte))),
}
const FILE = `${'é😀語 '.repeat(20)}\ufffd\r\none\nodd ? here\ntwo\r\nthree\nlast ?`
const patch = (...lines) => call('apply_patch', { patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') })

async function after(encode, change, path = 'a') {
  const box = await sandbox()
  box.config('', { facts: change.calls[0].name === 'apply_patch' ? "edit_tool = 'patch'" : '' })
  box.write({ a: encode(FILE) })
  await box.results([change])
  return readFileSync(box.path(path))
}

describe.each(Object.entries(ENCODINGS))('what is not valid in %s stays', (_, encode) => {
  test('through an edit of its line', async () => {
    const edit = call('edit', { path: 'a', old_text: 'here', new_text: 'thère' })
    expect(await after(encode, edit)).toEqual(encode(FILE.replace('here', 'thère')))
  })

  test('through a patch that moves the file', async () => {
    const move = patch('*** Update File: a', '*** Move to: b', '@@', '-three', '+3')
    expect(await after(encode, move, 'b')).toEqual(encode(FILE.replace('three', '3')))
  })

  test('between two chunks of a patch', async () => {
    const chunks = patch('*** Update File: a', '@@', '-one', '+1', '@@', '-three', '+3')
    expect(await after(encode, chunks)).toEqual(encode(FILE.replace('one', '1').replace('three', '3')))
  })
})

test('any UTF-16 comes back from its exact form, which is as long as its UTF-8', () => {
  const unit = fc.oneof(fc.integer({ min: 0, max: 0xffff }), fc.integer({ min: 0xd7fe, max: 0xe001 }))
  holds(
    fc.property(fc.array(unit), (units) => {
      const stored = utf16(String.fromCharCode(...units))
      const exact = fromStoredExactly(stored)
      expect([toStored(exact, stored), exact.length]).toEqual([stored, fromStored(stored).length])
    }),
  )
})
