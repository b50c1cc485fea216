import { expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { isRunning, jsonLines, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const TASK = call('task', { prompt: 'help' })
const SLEEPER = 'echo $$ > pid; exec sleep 300'

test("a sub-agent's events travel wrapped, its entries branch off in the log, and its edits are undone", async () => {
  const box = await sandbox(TASK, call('write', { path: 'made', content: '' }), 'Helped.', 'All done.')
  box.config(
    "for _, name in ipairs { 'turn_start', 'message', 'before_finish' } do agent.on(name, function() print(name) end) end",
  )
  const events = jsonLines((await box.ask('go', '--json')).stdout)
  const said = (list) => list.flatMap(({ message }) => message?.text ?? [])
  const wrapped = events.filter(({ type }) => type === 'agent.event')
  expect(said(events)).toEqual(['go', '', 'Helped.', 'All done.'])
  expect(said(wrapped.map(({ event }) => event))).toEqual([
    'help',
    '',
    expect.stringContaining('Created made'),
    'Helped.',
  ])
  expect(wrapped.at(-1)).toMatchObject({ call: 'call_1', event: { type: 'turn.end', status: 'done' } })
  const printed = events.flatMap(({ type, text }) => (type === 'notice' ? text : []))
  expect(printed).toEqual(['turn_start', ...Array(4).fill('message'), 'before_finish'])

  const [{ id }] = await box.json('sessions')
  const records = jsonLines(box.read(box.logPath(id)))
  const spawn = records.find(({ type }) => type === 'spawn')
  expect(records.find(({ agent }) => agent === wrapped[0].agent)).toMatchObject({
    parent: spawn.id,
    agent: spawn.child,
  })
  await box.ask('/undo', '-c')
  expect(box.exists('made')).toBe(false)
})

test('a sub-agent that fills its window compacts', async () => {
  const big = { ...call('glob', { pattern: '*' }), usage: { input: 90_000, output: 10 } }
  const box = await sandbox(TASK, big, 'THE SUMMARY', 'Helped.')
  box.model.mayRewrite('compaction')
  box.config('', { facts: 'context_window = 100000' })
  await box.ask('go')
  expect(box.model.requests[3].said[0]).toContain('THE SUMMARY')
  expect([box.model.last.said, box.model.last.results]).toEqual([['go'], ['Helped.']])
})

test("a sub-agent's jobs end with it", async () => {
  const waitForPid = call('bash', { command: 'until [ -s pid ]; do sleep 0.02; done' })
  const box = await sandbox(TASK, call('bash', { command: SLEEPER, background: true }), waitForPid, 'Helped.')
  box.model.reply(() => `running: ${isRunning(Number(box.read('pid')))}`)
  expect((await box.ask('go', '--mode', 'auto')).stdout).toBe('running: false\n')
})

test('/new ends the jobs and the sub-agents of the session that it leaves', async () => {
  const box = await sandbox(() => never)
  box.config(`agent.add_command { name = 'bg', run = function()
    agent.spawn(function() agent.fs.write('outcome', select(2, agent.run { prompt = 'help' })) end) end }`)
  const chat = await openChat(box, [`!&${SLEEPER}`])
  chat.send('/bg')
  await chat.shows('◆ agent 1 help')
  await expect.poll(() => box.exists('pid')).toBe(true)
  chat.send('/new')
  await chat.shows('Stopped 1 job')
  expect(isRunning(Number(box.read('pid')))).toBe(false)
  await expect.poll(() => box.exists('outcome') && box.read('outcome')).toContain('has ended')
})

test('one that a crash cut short shows as stopped, with its transcript', async () => {
  const box = await sandbox(TASK, call('glob', { pattern: 'needle' }), () => never)
  const { child, done } = box.start(['-p', 'go'])
  await expect.poll(() => box.model.requests).toHaveLength(3)
  child.kill('SIGKILL')
  await done
  const chat = await openChat(box, ['-c'])
  await chat.shows('◆ agent 1 help  stopped')
  chat.type(KEYS.ctrl('o'))
  await chat.shows('│ → glob needle')
})
