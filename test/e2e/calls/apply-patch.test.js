import { chmodSync, statSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { applyChunks, asReplacement, parsePatch } from '../../../src/tools/patch.ts'
import { replaceText } from '../../../src/tools/replace.ts'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { treeOf } from '../../support/tree.js'

const wrapped = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n')
const patch = (...lines) => call('apply_patch', { patch: wrapped(...lines) })

async function patching(lua = '') {
  const box = await sandbox()
  box.config(lua, { facts: "edit_tool = 'patch'" })
  box.write({ a: 'f()\r\n  x\r\ng()\r\n  x\r\n', old: 'run\r\n', gone: 'bye\n', secret: 'key\n' })
  return box
}

test('a patch adds, updates, moves and deletes; handlers see edits and writes, and undo takes it back', async () => {
  const box = await patching(
    "agent.on('tool_result', function(r) return { text = r.name .. ' ' .. r.args.path .. (r.args.delete and ' deleted' or '') } end)",
  )
  chmodSync(box.path('old'), 0o755)
  const before = treeOf(box.cwd)
  const [result] = await box.results([
    patch(
      ...['*** Add File: d/new', '+hi', '*** Update File: a', '@@ g()', '-  x', '+  y', '*** Delete File: gone'],
      ...['*** Update File: old', '*** Move to: moved', ' run', '+more'],
    ),
  ])
  expect(box.model.last.tools.filter((name) => /edit|patch/.test(name))).toEqual(['apply_patch'])
  expect(result).toBe('write d/new\nedit a\nwrite gone deleted\nwrite moved\nwrite old deleted')
  expect(['d/new', 'a', 'moved'].map((path) => box.read(path))).toEqual([
    'hi\n',
    'f()\r\n  x\r\ng()\r\n  y\r\n',
    'run\r\nmore\r\n',
  ])
  expect([box.exists('gone'), box.exists('old'), statSync(box.path('moved')).mode & 0o777]).toEqual([
    false,
    false,
    0o755,
  ])
  await box.ask('/undo', '-c')
  expect(treeOf(box.cwd)).toEqual(before)
})

const FAILING = [
  ['were not found', ['*** Update File: a', '-nothing', '+x']],
  ['denies it', ['*** Update File: secret', '-wrong guess', '+x']],
  ['denies it', ['*** Update File: secret', '*** Move to: open']],
  ['outside the checkout', ['*** Add File: ~/out', '+x']],
  ['no such file', ['*** Delete File: none']],
  ['in the patch twice', ['*** Delete File: ./first']],
  ['a file, not a folder', ['*** Add File: gone/x', '+1']],
  ['both a file and a folder', ['*** Add File: first/x', '+1']],
  ['gone exists', ['*** Update File: old', '*** Move to: gone']],
  ['Line 4 of the patch', ['stray']],
]

test('with one change that fails, none is made', async () => {
  const box = await patching("agent.add_permissions { deny = { 'read:secret' } }")
  const before = treeOf(box.cwd)
  const trees = []
  const patches = FAILING.map(
    ([, lines]) =>
      () =>
        trees.push(treeOf(box.cwd)) && patch('*** Add File: first', '+1', ...lines),
  )
  expect(await box.results(patches)).toEqual(
    FAILING.map(([said]) => expect.stringMatching(new RegExp(`^Nothing was changed.*${said}`, 's'))),
  )
  expect([...trees.slice(1), treeOf(box.cwd)]).toEqual(FAILING.map(() => before))
})

test('it is withheld where edit is removed, changes nothing in read-only, and lends write no way to delete', async () => {
  const box = await patching()
  const results = await box.results(
    [patch('*** Delete File: gone'), call('write', { path: 'gone', content: '', delete: true })],
    '--mode',
    'read-only',
  )
  expect(results).toEqual([expect.stringContaining('read-only'), expect.stringContaining('no parameter "delete"')])
  const without = await patching("agent.del_tool 'edit'")
  await without.ask('go')
  expect(without.model.last.tools.filter((name) => /edit|patch/.test(name))).toEqual([])
})

test('a chunk matches loosely, in order and at the end, inside a here-document', () => {
  const [{ chunks }] = parsePatch(
    `apply_patch <<'EOF'\r\n${wrapped('*** Update File: a', ' "a" - b', '+new', '@@', '-x', '+y', '*** End of File')}\nEOF`,
  )
  expect(applyChunks('  “a” – b \nx\nx', chunks)).toBe('  “a” – b \n  new\nx\ny')
})

test('a file that is deleted and added again is replaced, with its blank lines', async () => {
  const box = await patching()
  await box.results([patch('*** Delete File: gone', '*** Add File: gone', '+a', '', '+b', '')])
  expect(box.read('gone')).toBe('a\n\nb\n')
})

test('any patch of a whole file gives its new side, and so does the edit that stands for it', () => {
  const line = fc.tuple(fc.constantFrom(' ', ' ', '-', '+'), fc.constantFrom('a', 'b', 'ab', '', '  a', '@@', '*** x'))
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 12 }), (lines) => {
    const side = (without) => lines.flatMap(([mark, text]) => (mark === without ? [] : `${text}\n`)).join('')
    const [before, after] = [side('+'), side('-')]
    const [{ chunks }] = parsePatch(wrapped('*** Update File: f', ...lines.map((each) => each.join(''))))
    expect(applyChunks(before, chunks)).toBe(after)
    if (before === '' || before === after) return
    const { old_text, new_text } = asReplacement(before, after)
    expect(String(replaceText(Buffer.from(before), old_text, new_text, false).bytes)).toBe(after)
  })
  fc.assert(property, { seed: 15, numRuns: 2000 })
})
