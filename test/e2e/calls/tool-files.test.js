import { linkSync, readFileSync } from 'node:fs'
import { imageSize } from 'image-size'
import { expect, test } from 'vitest'
import { Jimp } from '../../../src/tools/jimp.ts'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'

async function withFiles(files) {
  const box = await sandbox()
  box.write(files)
  return box
}

const together = (...calls) => [{ calls: calls.map(([name, args]) => ({ name, args })) }]
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test('a synonym or a quoted value is understood, and a handler sees the proper name', async () => {
  const box = await withFiles({ a: 'one\nTwo\n', secret: 'x' })
  box.config("agent.on('tool_call', function(call) if call.args.path == 'secret' then return { block = 'no' } end end)")
  const results = await box.results(
    together(
      ['read', { file_path: 'a', start_line: '2', lineNumbers: 'true' }],
      ['grep', { pattern: 'two', '-i': 'True' }],
      ['read', { file_path: 'secret' }],
    ),
  )
  expect(results).toEqual(['2\tTwo\n\n[Lines 2-2, which end the file.]', 'a\n2:Two', 'Blocked: no'])
})

test('any other argument is refused, with all that is wrong in one message', async () => {
  const box = await withFiles({ a: 'one' })
  const [result] = await box.results([call('edit', { path: 'a', old_text: 1, dry_run: true })])
  for (const part of ['"dry_run"', '"new_text"', 'old_text: ', 'are: path, old_text, new_text, replace_all.'])
    expect(result).toContain(part)
})

test.each([
  ['CRLF', 'a\r\nb\r\n', 'é\r\nd\r\n'],
  ['a BOM', '\ufeffa\n', '\ufeffé\nd\n'],
  ['UTF-16', utf16('a\r\n'), utf16('é\r\nd\r\n')],
])('write keeps %s, and says that the old content was not read', async (_, before, after) => {
  const box = await withFiles({ a: before })
  expect((await box.results([call('write', { path: 'a', content: 'é\nd\n' })]))[0]).toContain('You had not read')
  expect(readFileSync(box.path('a'))).toEqual(Buffer.from(after))
})

test('a UTF-16 file is read and edited as text', async () => {
  const box = await withFiles({ a: utf16('naïve\r\n') })
  const [text] = await box.results([
    call('read', { path: 'a' }),
    call('edit', { path: 'a', old_text: 'ï', new_text: 'í' }),
  ])
  expect([text.trim(), readFileSync(box.path('a'))]).toEqual(['naïve', utf16('naíve\r\n')])
})

test('a Shift-JIS file takes an ASCII edit, and refuses one that would damage it', async () => {
  // "これは日本語の文です。" and "表", whose second byte is that of a backslash.
  const text = Buffer.from(`${'82b182ea82cd93fa967b8cea82cc95b682c582b78142'.repeat(5)}955c`, 'hex')
  const box = await withFiles({ a: Buffer.concat([text, Buffer.from('\nx = 1\n')]) })
  const edit = (old_text, new_text) => call('edit', { path: 'a', old_text, new_text })
  const results = await box.results([edit('x = 1', 'x = "語"'), edit('\\', '/'), edit('x = 1', 'x = 2')])
  expect(results.map((result) => result.includes('not valid UTF-8'))).toEqual([true, true, false])
  expect(readFileSync(box.path('a'))).toEqual(Buffer.concat([text, Buffer.from('\nx = 2\n')]))
})

test('an edit tells of a loose match, the lines of an ambiguity, and a hard link', async () => {
  const box = await withFiles({ a: '\tone\nx\ny\nx\n' })
  linkSync(box.path('a'), box.path('b'))
  const [ambiguous, loose] = await box.results([
    call('edit', { path: 'a', old_text: 'x', new_text: 'z' }),
    call('edit', { path: 'a', old_text: '  one', new_text: '  two' }),
  ])
  expect(ambiguous).toContain('2 places, at lines 2, 4')
  expect(loose).toMatch(/white space ignored.*1 other hard link/)
})

test('grep takes a glob, context and files_only, and still skips what is ignored', async () => {
  const box = await withFiles({ '.gitignore': 'out', 'src/a.ts': 'a\nhit\nb\nc\n', 'b.md': 'hit', 'out/c.ts': 'hit' })
  const results = await box.results(
    together(
      ['grep', { pattern: 'hit', glob: '*.js,*.ts', context: 1 }],
      ['grep', { pattern: 'hit', files_only: true }],
    ),
  )
  expect(results).toEqual(['src/a.ts\n1-a\n2:hit\n3-b', 'b.md\nsrc/a.ts'])
})

test('glob finds folders whose names hold brackets', async () => {
  const box = await withFiles({ 'app/(shop)/a.ts': '', 'app/[...rest]/b.ts': '' })
  const results = await box.results(
    together(['glob', { pattern: 'app/(shop)/**' }], ['glob', { pattern: 'app/[...rest]/*.[jt]s' }]),
  )
  expect(results).toEqual(['app/(shop)/a.ts', 'app/[...rest]/b.ts'])
})

test('a notebook is read as its cells', async () => {
  const outputs = [{ data: { 'image/png': 'QUJD'.repeat(999), 'text/plain': ['<Figure>'] } }, { text: ['4\n'] }]
  const box = await withFiles({
    'a.ipynb': JSON.stringify({ cells: [{ cell_type: 'code', source: ['a\n', 'b'], outputs }] }),
  })
  expect((await box.results([call('read', { path: 'a.ipynb' })]))[0]).toMatch(
    /\[Cell 1: code]\na\nb\n\[Output]\n<Figure>\n\[image\/png left out]\n\[Output]\n4$/,
  )
})

test('a change that would break a notebook is refused', async () => {
  const json = JSON.stringify({ cells: [{ cell_type: 'code', source: 'x' }] })
  const box = await withFiles({ 'a.ipynb': json })
  await box.results([
    call('edit', { path: 'a.ipynb', old_text: 'x', new_text: '"y"' }),
    call('write', { path: 'a.ipynb', content: 'y' }),
  ])
  expect(box.read('a.ipynb')).toBe(json)
})

test('a name with an odd space is found as typed; an exact name wins, and rules see the real one', async () => {
  const box = await withFiles({ '1\u202fPM': 'odd', '2\u202fPM': 'odd', '2 PM': 'exact', '3\u202fPM': 'secret' })
  box.config("agent.add_permissions { deny = { 'read:3\u202fPM' } }")
  const results = await box.results(together(...[1, 2, 3].map((n) => ['read', { path: `${n} PM` }])))
  expect(results).toEqual(['odd', 'exact', expect.stringContaining('Not allowed')])
})

test('a large image is scaled to fit', async () => {
  const box = await withFiles({
    'a.png': await new Jimp({ width: 9000, height: 90, color: 0xff0000ff }).getBuffer('image/png'),
  })
  expect((await box.results([call('read', { path: 'a.png' })]))[0]).toContain('scaled from 9000 × 90')
  const [, data] = /base64,([^"]+)/.exec(box.model.last.raw)
  expect(imageSize(Buffer.from(data, 'base64'))).toMatchObject({ width: 2000, height: 20 })
})
