import { expect, test } from 'vitest'
import { codeCompanion } from '../../support/code-companion.js'
import { editor } from '../../support/editor.js'
import { bash, call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'

const ASK = "agent.set_options { mode = 'ask' }"
const SAVED = '~/.local/share/rille/approvals.json'
const COLOURS = "agent.ui.select('Colour', { 'red', 'green', 'blue' }"
const printing = (lua) => `agent.add_command { name = 'pick', run = function() print(${lua}) end }`
const SEVERAL = printing(`table.concat(${COLOURS}, { multi = true }), '+')`)

test.each([
  ['red', ['accept']],
  ['green', ['reject', 'accept']],
  ['blue', ['reject', 'reject', 'accept']],
  ['nil', ['reject', 'reject', 'reject']],
  ['nil', ['reject', 'cancel']],
])('a list gives %s for the keys %s', async (colour, keys) => {
  const box = await sandbox()
  box.config(printing(`tostring(${COLOURS}))`))
  const nvim = await codeCompanion(box, [...keys])
  expect(await nvim.say('/pick')).toBe(colour)
  expect(nvim.offered).toEqual(keys.map(() => ['allow_once', 'reject_once']))
  expect(nvim.seen[0].text).toMatch(/3\. blue.*Accept: "red"\. Reject: show the next\./s)
})

test('several items are chosen with keys, and in a form', async () => {
  const box = await sandbox()
  box.config(SEVERAL)
  expect(await (await codeCompanion(box, ['accept', 'reject', 'accept'])).say('/pick')).toBe('red+blue')
  const zed = await editor(box, [['green', 'blue']])
  await zed.prompt((await zed.start()).sessionId, '/pick')
  expect(zed.text().trim()).toBe('green+blue')
})

test('a confirmation is one request, and its detail is shown', async () => {
  const box = await sandbox()
  box.config(printing("agent.ui.confirm('Sure?', 'It is final.')"))
  const nvim = await codeCompanion(box, ['reject', 'accept'])
  expect([await nvim.say('/pick'), await nvim.say('/pick')]).toEqual(['false', 'true'])
  expect(nvim.seen[0].text).toContain('It is final.')
})

test('Accept carries out a plan', async () => {
  const box = await sandbox('# Plan\n1. Build.', 'Built.')
  expect(await (await codeCompanion(box, ['accept'])).say('/plan it')).toMatch(/Built\.$/)
})

test.each([
  ['the session', ['always', 'accept'], true, false],
  ['the project', ['always', 'reject', 'accept'], true, true],
  ['nothing', ['always', 'cancel', 'reject'], false, false],
])('"always" holds for %s after %s', async (_, keys, hasRun, isSaved) => {
  const box = await sandbox(bash('touch made'), bash('touch made'))
  box.config(ASK)
  const nvim = await codeCompanion(box, [...keys])
  await nvim.say('go')
  expect([nvim.seen.length, box.exists('made'), box.exists(SAVED)]).toEqual([keys.length, hasRun, isSaved])
  expect(nvim.offered[0]).toEqual(['allow_once', 'allow_always', 'reject_once'])
  expect(nvim.seen[1].text).toContain('Accept: "Yes, for this session"')
})

test.each([
  ['session', false],
  ['always', true],
])('a form asks how long "always" holds: %s', async (choice, isSaved) => {
  const box = await sandbox(bash('touch made'))
  box.config(ASK)
  const zed = await editor(box, ['lasting', choice])
  await zed.prompt((await zed.start()).sessionId, 'go')
  expect(zed.asked[1].requestedSchema.properties.choice.default).toBe('session')
  expect([box.exists('made'), box.exists(SAVED)]).toEqual([true, isSaved])
})

test('a long command is shown whole', async () => {
  const command = `touch ${'a'.repeat(200)}\ntouch ${'b'.repeat(200)}`
  const box = await sandbox(bash(command))
  box.config(ASK)
  const nvim = await codeCompanion(box, ['reject'])
  await nvim.say('go')
  expect(nvim.seen[0].text).toContain(command)
})

test('an edit of two hunks is one diff', async () => {
  const box = await sandbox(call('edit', { path: 'a', old_text: 'old', new_text: 'new', replace_all: true }))
  box.config(ASK)
  box.write({ a: 'old\n2\n3\n4\n5\n6\n7\n8\nold\n' })
  const nvim = await codeCompanion(box, ['accept'])
  await nvim.say('go')
  expect(nvim.seen[0].diff).toMatchObject({
    oldText: 'old\n2\n3\n⋯ line 7\n7\n8\nold\n',
    newText: 'new\n2\n3\n⋯ line 7\n7\n8\nnew\n',
  })
})

test('a diff that is cut short says so', async () => {
  const box = await sandbox(call('write', { path: 'a', content: `${'x'.repeat(99)}\n`.repeat(1100) }))
  box.config(ASK)
  const nvim = await codeCompanion(box, ['reject'])
  await nvim.say('go')
  expect(nvim.seen[0].text).toContain('the rest is left out')
})

test('each file of a patch is shown, and refusing one changes none', async () => {
  const input = '*** Begin Patch\n*** Add File: x\n+ex\n*** Add File: y\n+why\n*** End Patch'
  const box = await sandbox(call('apply_patch', { input }))
  box.config(ASK, { facts: "edit_tool = 'patch'" })
  const nvim = await codeCompanion(box, ['accept', 'reject'])
  await nvim.say('go')
  expect(nvim.seen.map(({ diff }) => [diff.path, diff.newText])).toEqual([
    [box.path('x'), 'ex\n'],
    [box.path('y'), 'why\n'],
  ])
  expect([box.exists('x'), box.exists('y')]).toEqual([false, false])
})

test('a question that the editor dropped between prompts is asked again', async () => {
  const box = await sandbox()
  box.config("agent.on('session_start', function() print(agent.ui.confirm 'Ready?') end)")
  const nvim = await codeCompanion(box, ['accept'])
  await expect.poll(() => nvim.dropped).toHaveLength(1)
  expect(await nvim.say('go')).toMatch(/true\s+Done\./)
})

test('texts in a row stay apart', async () => {
  const box = await sandbox()
  await (await codeCompanion(box)).say('See a.txt', 'Explain it')
  expect(box.model.last.said).toEqual(['See a.txt\n\nExplain it'])
})
