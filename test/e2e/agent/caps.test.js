import { describe, expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { call, never } from '../../support/model.js'
import { isRunning, jsonLines, sandbox, turnEnd } from '../../support/sandbox.js'

/** A request of the scripted model costs ten cents. */
const PRICED = { facts: 'cost = { input = 1000, output = 0 }' }

async function endless(lua = '', ...replies) {
  const box = await sandbox(...replies)
  box.config(lua, PRICED)
  box.model.otherwise = () => call('glob', { pattern: `*${box.model.requests.length}` })
  return box
}

describe.each([
  ['--max-steps', '3', 'max_steps'],
  ['--max-cost', '0.3', 'max_cost'],
])('%s', (flag, value, stop_reason) => {
  async function expectCapped(box, prompt = 'go', ...flags) {
    const before = box.model.requests.length
    const result = await box.ask(prompt, '--json', flag, value, ...flags)
    expect([result.status, box.model.requests.length - before]).toEqual([3, 3])
    expect(result.stderr.match(new RegExp(`^rille: .*${flag} ${value}`, 'gm'))).toHaveLength(1)
    expect(turnEnd(result)).toMatchObject({ status: 'stopped', stop_reason })
    return turnEnd(result)
  }

  test('stops the run, and leaves a session that can go on', async () => {
    const box = await endless()
    expect((await expectCapped(box)).steps).toBe(3)
    await expectCapped(box, 'more', '-c')
    expect(box.model.last.isValid).toBe(true)
  })

  test('counts sub-agents', async () => {
    await expectCapped(await endless('', call('task', { prompt: 'look' })))
  })

  test('counts ask_model, even where Lua ignores the failure', async () => {
    const lua = "agent.on('before_finish', function() for _ = 1, 5 do agent.ask_model { prompt = 'hm' } end end)"
    await expectCapped(await endless(lua, 'Done.', 'A.', 'B.'))
  })

  test('counts compaction', async () => {
    const overflow = {
      ...call('glob', { pattern: '*' }),
      text: 'word '.repeat(2000),
      usage: { input: 100, output: 9000 },
    }
    const box = await endless('agent.set_options { compact_at_tokens = 4000 }', overflow, 'THE SUMMARY')
    box.model.mayRewrite('compaction')
    await expectCapped(box)
    expect(box.model.last.raw).toContain('THE SUMMARY')
  })

  test('counts the turns that Lua sends', async () => {
    await expectCapped(await endless("agent.on('turn_end', function() agent.send 'again' end)", 'A.', 'B.'))
  })

  test("is a goal's reason", async () => {
    const { goal } = await expectCapped(await endless(), '/goal fix')
    expect(goal).toMatchObject({ status: 'paused', reason: expect.stringContaining(flag) })
  })

  test('lets a run finish on the last request that it allows', async () => {
    const box = await endless('', call('glob', { pattern: 'a' }), call('glob', { pattern: 'b' }), 'Done.')
    expect(await box.ask('go', flag, value)).toMatchObject({ status: 0, stdout: 'Done.\n' })
  })
})

test('sub-agents side by side share --max-steps exactly', async () => {
  const box = await endless('', { calls: Array(4).fill({ name: 'task', args: { prompt: 'look', agent: 'explore' } }) })
  const result = await box.ask('go', '--json', '--max-steps', '3')
  expect([result.status, turnEnd(result).steps]).toEqual([3, 3])
  expect(box.model.requests.length).toBeLessThanOrEqual(3)
})

describe('--timeout', () => {
  test('ends a command, and tells a later turn why', async () => {
    const box = await sandbox(call('bash', { command: 'echo $$ > pid; sleep 600' }))
    const clock = movableClock(box)
    const running = box.ask('go', '--json', '--mode', 'auto', '--timeout', '80')
    await expect.poll(() => box.exists('pid') && box.read('pid')).toMatch(/\d\n/)
    await clock.pass(80_000, { wait: false })
    const result = await running
    expect([result.status, turnEnd(result).stop_reason, isRunning(box.read('pid').trim())]).toEqual([
      3,
      'timeout',
      false,
    ])
    await box.ask('and?', '-c')
    expect(box.model.last.results[0]).toContain('--timeout 80')
  })

  test.each([
    ['a request', '', undefined],
    ['a config that hangs', "agent.exec { 'sleep', '600' }", undefined],
    ['input that never ends', '', null],
  ])('ends %s', async (_, lua, input) => {
    const box = await sandbox(() => never)
    box.config(lua)
    const { status, stdout, stderr } = await box.run(['-p', '--json', '--timeout', '1.5', 'go'], { input })
    expect([status, stderr]).toEqual([3, 'rille: Stopped, because the run reached --timeout 1.5.\n'])
    expect(jsonLines(stdout).filter(({ stop_reason }) => stop_reason === 'timeout')).toHaveLength(1)
  })

  test('does not keep a finished run waiting', async () => {
    expect((await (await sandbox()).ask('go', '--timeout', '600')).status).toBe(0)
  })
})

test.each([
  [['--max-cost', '1', 'go'], 'the price of lab/m is unknown'],
  [['--max-cost', '1', '/goal fix'], 'the price of lab/m is unknown'],
  [['--max-cost', '$1', 'go'], '--max-cost must be'],
  [['--max-stepz', '1', 'go'], 'Did you mean --max-steps?'],
])('%j exits 2 before any request, and is a JSON line under --json', async (args, words) => {
  const box = await sandbox()
  const { status, stdout } = await box.run(['-p', ...args, '--json'])
  expect([status, box.model.requests]).toEqual([2, []])
  expect(jsonLines(stdout).find(({ error }) => error)).toMatchObject({
    status: 'refused',
    error: expect.stringContaining(words),
  })
})

test('under --max-cost, a sub-agent on a model without a price makes no request', async () => {
  const box = await endless(
    "agent.on('turn_start', function() print(agent.run { prompt = 'x', model = 'lab/other' }) end)",
    'Done.',
  )
  const { stderr } = await box.ask('go', '--max-cost', '1')
  expect([stderr, box.model.requests.length]).toEqual([expect.stringContaining('price of lab/other is unknown'), 1])
})
