import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'

const pair = (old_text, new_text) => ({ old_text, new_text })
const edits = (...list) => call('edit', { path: 'a.txt', edits: list })

describe('a list of edits', () => {
  test('is made in order, and keeps the bytes between', async () => {
    const box = await sandbox()
    box.write({ 'a.txt': '\ufeffone\r\ntwo\nthree\r\n' })
    const results = await box.results([
      edits(pair('three', '3'), { old_string: 'one', new_string: '1' }, pair('3', '33')),
    ])
    expect([results, box.read('a.txt')]).toEqual([['Edited a.txt (3 replacements).'], '\ufeff1\r\ntwo\n33\r\n'])
  })

  test('changes nothing if one fails, and says which', async () => {
    const box = await sandbox()
    box.write({ 'a.txt': 'one\ntwo\n' })
    const results = await box.results([
      edits(pair('one', '1'), pair('one', 'I')),
      edits(pair('one', '1'), { old_text: 'two' }),
      call('edit', { path: 'a.txt', old_text: 'one' }),
    ])
    expect(results).toEqual([
      expect.stringContaining('Nothing was changed. Edit 2 of 2: old_text was not found.'),
      expect.stringContaining('edit 2 must have old_text and new_text'),
      expect.stringMatching(/Invalid arguments.*new_text/),
    ])
    expect(box.read('a.txt')).toBe('one\ntwo\n')
  })

  test('passes a guard that knows only new_text, and tells nothing of a denied file', async () => {
    const box = await sandbox()
    box.write({ 'a.txt': 'one\ntwo\n', 'key.txt': 'password = hunter2\n' })
    box.config(`agent.add_permissions { deny = { 'read:key.txt' } }
      agent.on('tool_call', function(call) if call.args.new_text:find 'FIXME' then return { block = 'no FIXME' } end end)`)
    const results = await box.results([
      edits(pair('one', '1'), pair('two', 'FIXME')),
      call('edit', { path: 'key.txt', edits: [pair('password = x', 'y')] }),
    ])
    expect(results).toEqual(['Blocked: no FIXME', expect.stringContaining('denies it')])
    expect(box.model.last.raw).not.toContain('hunter2')
  })
})

test('a short text that is not found is shown its nearest line, not an empty one', async () => {
  const box = await sandbox()
  box.write({ 'a.txt': 'def add():\n    return a + b\n' })
  const [result] = await box.results([edits(pair('a - b', 'a'))])
  expect(result).toContain('at line 2:\n    return a + b')
})

test("a failed edit skips the reply's later commands, and no other call", async () => {
  const box = await sandbox()
  box.write({ 'a.txt': 'one\n' })
  const touch = (name) => ({ name: 'bash', args: { command: `touch ${name}` } })
  const edit = (old_text) => ({ name: 'edit', args: { path: 'a.txt', old_text, new_text: '1' } })
  const replies = [{ calls: [touch('before'), edit('none'), edit('one'), touch('after')] }, { calls: [touch('next')] }]
  const results = await box.results(replies, '--mode', 'auto')
  expect(results[3]).toBe('Not run: an earlier edit of this reply failed.')
  expect([box.read('a.txt'), ...['before', 'after', 'next'].map((name) => box.exists(name))]).toEqual([
    '1\n',
    true,
    false,
    true,
  ])
})

test('matches are grouped, and an empty search says whether ignored files match', async () => {
  const box = await sandbox()
  box.write({
    '.gitignore': 'dist\n.env\n',
    'a.ts': 'x\nx\n',
    'b.ts': 'x\n',
    'dist/out.js': 'built\n',
    '.env': 'TOKEN\n',
  })
  box.config("agent.add_permissions { deny = { 'read:.env' } }")
  const searches = [
    ...['^x', 'built', 'TOKEN'].map((pattern) => call('grep', { pattern })),
    call('glob', { pattern: '*.js' }),
    call('grep', { pattern: 'built', path: 'dist' }),
  ]
  const ignored = ', except among ignored files. Give one, or its folder, as path:\ndist/out.js'
  expect(await box.results(searches)).toEqual([
    'a.ts\n1:x\n2:x\n\nb.ts\n1:x',
    `No matches${ignored}`,
    'No matches, even among ignored files.',
    `No files match${ignored}`,
    'dist/out.js\n1:built',
  ])
})

test('the model is told at three quarters and at nine tenths of a cap', async () => {
  const box = await sandbox()
  await box.results(
    Array.from({ length: 19 }, (_, index) => call('glob', { pattern: `${index}` })),
    '--max-steps',
    '20',
  )
  const told = box.model.requests.map((request) => request.notices('caps').length)
  expect([told.indexOf(1), told.indexOf(2), told.at(-1)]).toEqual([15, 18, 2])
  expect(box.model.last.notices('caps')[1]).toContain("Nine tenths of this run's 20 steps are spent.")
})
