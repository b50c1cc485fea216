import { execFileSync } from 'node:child_process'
import { truncateSync } from 'node:fs'
import { constants, deflateRawSync, deflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { lines, pdf } from '../../support/pdf.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const read = (path, more) => call('read', { path, ...more })
const GUIDE = pdf([lines('One', 'Two'), '', lines('Three')])
const TEXT = '[Page 1 of 3]\nOne\nTwo\n\n[Page 2 of 3]\n[No text: it may be blank or a scan.]\n\n[Page 3 of 3]\nThree\n'

test('a PDF is read page by page, in parts, and as an attachment', async () => {
  const box = await sandbox()
  box.write({ 'a.pdf': GUIDE, 'notes.md': 'It starts with %PDF-1.4' })
  const [whole, part, notes] = await box.results([
    read('a.pdf'),
    read('a.pdf', { offset: 2, limit: 2 }),
    read('notes.md'),
  ])
  expect(whole).toBe(TEXT)
  expect(part).toMatch(/^One\nTwo\n\n\[Lines 2-3 of 9 lines.*offset 4/)
  expect(notes).toBe('It starts with %PDF-1.4')
  await box.ask('see @a.pdf')
  expect(box.model.last.said[0]).toContain(TEXT)
})

test('a PDF that cannot be read says why', async () => {
  const box = await sandbox()
  const hash = `<${'ab'.repeat(32)}>`
  const trailer = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${hash} /U ${hash} >>`
  const files = { scan: pdf(['']), locked: pdf([lines('x')], { trailer }), cut: GUIDE.subarray(0, 60), huge: GUIDE }
  box.write(files)
  truncateSync(box.path('huge'), 101e6)
  expect(await box.results(Object.keys(files).map((path) => read(path)))).toEqual(
    [/1 page has no text.*scan/, /needs a password/, /is damaged/, /limit of 100/].map((each) =>
      expect.stringMatching(each),
    ),
  )
})

test('a decompression bomb is stopped, and the pages before it are kept', { timeout: 60_000 }, async () => {
  const box = await sandbox()
  const block = deflateRawSync(Buffer.alloc(1e7, ' '), { finishFlush: constants.Z_FULL_FLUSH })
  const deflated = Buffer.concat([Buffer.from([0x78, 0x9c]), ...Array(300).fill(block), deflateRawSync('')])
  box.write({ 'bomb.pdf': pdf([lines('Safe'), { deflated }]) })
  const [text] = await box.results([read('bomb.pdf')])
  expect(text).toMatch(/^\[The pages after 1 are left out, because .* more than (750.0 MB|30 seconds).*Safe/s)
})

test('Esc stops the reader, and the chat goes on', async () => {
  const box = await sandbox(read('slow.pdf'))
  box.write({ 'slow.pdf': pdf([{ deflated: deflateSync('q Q '.repeat(2e7)) }]) })
  const isReading = () => execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).includes(box.path('slow.pdf'))
  const chat = await openChat(box)
  chat.send('go')
  await expect.poll(isReading).toBe(true)
  chat.type(KEYS.escape)
  await expect.poll(isReading).toBe(false)
  await chat.hides('esc to stop')
  chat.send('again')
  await chat.shows('Done.')
  expect(box.model.last.results[0]).toMatch(/stopped/i)
})

test('a part of a text says how many lines the whole has', async () => {
  const box = await sandbox()
  box.write({
    open: 'a\nb\nc',
    large: `${'x'.repeat(99)}\n`.repeat(210_000),
    huge: `${'x'.repeat(99)}\n`.repeat(1_100_000),
  })
  const calls = [...['open', 'large', 'huge'].map((path) => read(path, { limit: 1 })), read('open', { offset: 9 })]
  expect(await box.results(calls)).toEqual(
    [/of 3 lines/, /of 210,000 lines/, /of about 1,(100,00|099,99)\d lines/, /has only 3 lines/].map((each) =>
      expect.stringMatching(each),
    ),
  )
})
