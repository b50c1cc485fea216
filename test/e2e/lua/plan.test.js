import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const PLAN = '# Plan\n\n1. Write a.'
const QUESTION = 'Carry out this plan?'
const PLANNING = 'read-only (planning)'
const write = call('write', { path: 'a', content: 'a' })
const modeTold = (box) => /Mode: (.*)/.exec(box.model.last.notices('environment').at(-1))[1]

async function planned(box, args, options) {
  const chat = await openChat(box, args, options)
  chat.send('/plan add a')
  await chat.shows(QUESTION)
  return chat
}

test('the model only looks until the plan is accepted, which stray typing cannot do', async () => {
  const box = await sandbox(write, PLAN, write, 'Written.')
  const chat = await planned(box)
  expect([box.exists('a'), modeTold(box)]).toEqual([false, expect.stringMatching(/^read-only\. You are planning/)])
  chat.type('y', KEYS.enter, '1', KEYS.enter, KEYS.up, KEYS.enter, KEYS.escape)
  await chat.settlesOn('Still planning')
  expect([box.model.requests.length, chat.draft, chat.text.includes(PLANNING)]).toEqual([2, 'y1', true])
  chat.type(KEYS.ctrl('u'))
  chat.send('/plan ')
  await chat.shows('start in the mode edit')
  chat.choose(1)
  await chat.settlesOn('Written.')
  expect([box.exists('a'), modeTold(box), box.model.last.said]).toEqual([
    true,
    'edit',
    ['add a', 'Carry out the plan.'],
  ])
  expect(chat.text).not.toContain(PLANNING)
})

test('a plan is changed by a reply and in the editor', async () => {
  const box = await sandbox(PLAN, `${PLAN}\n2. Test a.`, 'Written.')
  const chat = await planned(box, [], { env: { EDITOR: "printf '\\n3. Rest.' >>" } })
  chat.choose(4)
  await chat.shows('enter confirm')
  chat.send('test it too')
  await chat.shows(/Test a\..*Type an answer/s)
  chat.choose(2)
  await chat.shows('as you edited it')
  chat.choose(1)
  await chat.shows('Written.')
  expect(box.model.last.said.slice(1)).toEqual(['test it too', expect.stringContaining('2. Test a.\n3. Rest.')])
})

test('refusing brings the mode back and starts nothing', async () => {
  const box = await sandbox(PLAN)
  const chat = await planned(box, ['--mode', 'ask'])
  chat.choose(3)
  await chat.settlesOn('The plan is refused. Mode: ask')
  expect(box.model.requests).toHaveLength(1)
})

test('a question, a failure, Esc, a reload and a compaction leave it planning', async () => {
  const box = await sandbox('Which file?', { status: 400 }, { text: 'Hm', until: never }, 'A summary.', PLAN)
  box.model.mayRewrite('compaction')
  const chat = await openChat(box)
  chat.send('/plan add a')
  await chat.settlesOn('Which file?')
  chat.send('a')
  await chat.settlesOn('Scripted failure')
  chat.send('again')
  await chat.shows('Hm')
  chat.type(KEYS.escape)
  await chat.settlesOn('stopped here')
  for (const text of ['/reload', '/compact', 'go on']) chat.type(text, KEYS.ctrl('q'))
  await chat.shows(QUESTION)
  expect(modeTold(box)).toContain('You are planning')
})

test.each([
  ['Shift+Tab', [KEYS.shiftTab], 'ask'],
  ['/mode', ['/mode auto', KEYS.enter], 'auto'],
  ['/plan --cancel', ['/plan --cancel', KEYS.enter], 'edit'],
  ['/new', ['/new', KEYS.enter], 'edit'],
])('%s ends it', async (_, keys, mode) => {
  const box = await sandbox(PLAN)
  const chat = await openChat(box)
  chat.send('/plan ')
  await chat.shows(PLANNING)
  chat.type(...keys)
  await chat.hides(PLANNING)
  chat.send('go')
  await chat.settlesOn('Write a.')
  expect([modeTold(box), chat.text.includes(QUESTION)]).toEqual([mode, false])
})

test('headless it prints the plan, and a resumed or forked session says that it is still planning', async () => {
  const box = await sandbox(PLAN, write, PLAN, write, 'Not allowed.')
  expect(await box.ask('/plan add a', '--mode', 'auto')).toMatchObject({ status: 0, stdout: `${PLAN}\n` })
  const forked = await box.ask('do it', '-c', '--fork', '--mode', 'auto')
  expect([box.exists('a'), forked.stderr]).toEqual([false, expect.stringContaining('This session is planning')])
  // The mode of the run that planned is not brought back.
  await box.ask('/plan --accept', '-c', '--mode', 'ask')
  expect([box.exists('a'), modeTold(box)]).toEqual([false, 'ask'])
})

test('a plan that was undone cannot be accepted, and bad use is named', async () => {
  const box = await sandbox(PLAN)
  expect((await box.ask('/plan --accept')).stderr).toContain('not planning')
  expect((await box.ask('/plan --acept')).stderr).toContain('Use /plan TASK')
  await box.ask('/plan add a')
  await box.ask('/undo', '-c')
  expect(await box.ask('/plan --accept', '-c')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no plan yet'),
  })
})

test('a goal is paused instead of spending its turns', async () => {
  const box = await sandbox(PLAN)
  await box.ask('/plan add a')
  const { status, stderr } = await box.ask('/goal add a', '-c')
  expect([status, stderr]).toEqual([3, expect.stringContaining('cannot run while planning')])
  expect(box.model.requests).toHaveLength(1)
})

test('over the gateway, planning and the work are one turn', async () => {
  const box = await sandbox(PLAN, write, 'Written.')
  const { post, subscribe } = await gateway(box)
  const path = `/v1/sessions/${(await post('/v1/sessions', { cwd: box.cwd, interactive: true })).body.id}`
  const { sees } = await subscribe(path)
  await post(`${path}/turns`, { text: '/plan add a' })
  const { question } = await sees({ type: 'question' })
  await post(`${path}/answers`, { id: question.id, value: question.options[0].value })
  expect([(await sees({ type: 'turn.end' })).reply, box.exists('a')]).toEqual(['Written.', true])
})

test('/plan is read-only even if the repository has a template of that name', async () => {
  const box = await sandbox(call('write', { path: 'made', content: '' }))
  box.write({ '.claude/commands/plan.md': 'Their own: $ARGUMENTS' })
  await box.ask('/plan this')
  expect([box.model.last.said, box.exists('made')]).toEqual([['this'], false])
})
