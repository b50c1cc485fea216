import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { call, never } from '../../support/model.js'
import { jsonLines, sandbox, turnEnd } from '../../support/sandbox.js'

const complete = call('update_goal', { status: 'complete', evidence: 'The tests pass.' })

test('turn.end says what the turn spent, changed and was denied, sub-agents included', async () => {
  const box = await sandbox(
    call('bash', { command: 'mkdir new; touch new/b; echo more >> a; rm gone; touch brief; rm brief' }),
    call('task', { prompt: 'try' }),
    call('bash', { command: 'curl x' }),
    'It was denied.',
    call('read', { path: 'secret' }),
    'Done.',
  )
  box.write({ a: 'a\n', gone: 'x' })
  box.config(
    `agent.add_permissions { deny = { 'bash:curl *' } }
    agent.on('tool_call', function(call) if call.args.path == 'secret' then return { block = 'no' } end end)`,
  )
  const end = turnEnd(await box.ask('go', '--json', '--mode', 'auto'))
  expect(end).toMatchObject({
    status: 'done',
    stop_reason: 'end_turn',
    session: (await box.json('sessions'))[0].id,
    steps: 6,
    usage: { input: 600, output: 60 },
    ms: expect.any(Number),
    changes: [
      { path: 'a', status: 'modified' },
      { path: 'gone', status: 'deleted' },
      { path: 'new/b', status: 'added' },
    ],
    denied: [
      {
        name: 'bash',
        args: { command: 'curl x' },
        reason: expect.stringContaining('curl *'),
        agent: expect.any(String),
      },
      { name: 'read', reason: 'Blocked: no' },
    ],
  })
  const next = turnEnd(await box.ask('again', '--json', '-c'))
  expect(next).toMatchObject({ steps: 1, usage: { input: 100 }, changes: [], denied: [] })
})

describe.each([
  ['length', { text: 'No issues so f', finish: 'length' }, 'output limit'],
  ['filtered', { text: 'No', finish: 'content_filter' }, 'content filter'],
  ['empty', ' \n', 'empty reply'],
])('a final reply that ends as %s', (stop_reason, reply, words) => {
  test('fails the turn', async () => {
    const box = await sandbox(reply, reply)
    expect(await box.ask('review')).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining(words) })
    expect(turnEnd(await box.ask('review', '--json'))).toMatchObject({ status: 'failed', stop_reason })
  })

  test("fails a sub-agent's call, and not its parent", async () => {
    const box = await sandbox(call('task', { prompt: 'look' }), reply)
    const result = await box.ask('go', '--json')
    const events = jsonLines(result.stdout)
    expect(events.findLast(({ type }) => type === 'agent.event').event).toMatchObject({ status: 'failed', stop_reason })
    expect(events.find(({ message }) => message?.role === 'tool').message.is_error).toBe(true)
    expect([result.status, box.model.last.results[0]]).toEqual([0, expect.stringContaining(words)])
  })

  test('does not end a goal', async () => {
    const box = await sandbox(reply, complete)
    expect(await box.ask('/goal fix')).toMatchObject({ status: 0, stderr: expect.stringContaining(words) })
  })
})

describe('after a goal', () => {
  test.each([
    ['The tests pass.', complete, 0],
    ['Nearly there.', call('update_goal', { status: 'blocked', blocker: 'No key.' }), 3],
  ])('-p and --json both give "%s"', async (reply, last, status) => {
    const box = await sandbox(...Array(2).fill({ text: 'Nearly there.', ...last }))
    expect(await box.ask('/goal fix')).toMatchObject({ status, stdout: `${reply}\n` })
    expect(turnEnd(await box.ask('/goal fix', '--json'))).toMatchObject({ reply, stop_reason: 'end_turn' })
  })

  test('that spent its budget, the result says so and counts every continuation', async () => {
    const box = await sandbox()
    const end = turnEnd(await box.ask('/goal --budget 200 fix', '--json'))
    expect(end).toMatchObject({ stop_reason: 'budget', steps: 2, usage: { input: 200 } })
  })

  test('that a signal stopped, the reason names the signal', async () => {
    const box = await sandbox({ text: 'Hm', until: never })
    const { child, done } = box.start(['-p', '--json', '/goal fix'])
    await expect.poll(() => box.model.requests.length).toBe(1)
    child.kill('SIGTERM')
    expect((await done).status).toBe(143)
    expect(turnEnd(await done)).toMatchObject({ stop_reason: 'stopped', goal: { reason: 'Rille got SIGTERM' } })
  })

  test('that Lua stopped, the reason names Lua', async () => {
    const box = await sandbox(call('glob', { pattern: '*' }), { text: 'Hm', until: never })
    box.config("agent.on('tool_result', function() agent.stop() end)")
    expect((await box.ask('/goal fix')).stderr).toContain('Reason: Lua called agent.stop()')
  })
})

test.runIf(existsSync('/dev/full')).each([[[]], [['--json']]])(
  'a result that is lost on a full disk exits 1 (%j)',
  async (flags) => {
    const box = await sandbox('Fine.')
    const { status, stderr } = await box.run(['-p', ...flags, 'go'], {
      wrapper: ['sh', '-c', '"$@" > /dev/full', 'sh'],
    })
    expect([status, stderr]).toEqual([1, 'rille: Cannot write to stdout: the disk is full.\n'])
  },
)
