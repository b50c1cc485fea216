import { expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { gateway } from '../../support/gateway.js'
import { bash, call, gate } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'

const MINUTE = 60_000
const PRICE = 'cost = { input = 1, output = 0, cache_read = 0.1, cache_write = 1.25 }'
const usage = { input: 10_000, cached: 10_000, output: 1 }
const WAIT = bash('touch begun; until [ -e go ]; do sleep 0.05; done', { timeout: 7200 })

const isWarming = ({ body }) => body.max_tokens - (body.thinking?.budget_tokens ?? 0) === 1

/** Its model gives the steps in order, and answers warming requests apart from them. */
async function warmed(steps, { lua = '', facts = PRICE, warming = { text: '.', finish: 'max_tokens', usage } } = {}) {
  const box = await sandbox()
  box.config(lua, { api: 'anthropic', facts })
  box.clock = movableClock(box)
  box.model.otherwise = (request) => (isWarming(request) ? warming : { usage, ...(steps.shift() ?? { text: 'Done.' }) })
  box.warmings = () => box.model.requests.filter(isWarming)
  /** Runs a headless turn in which that many minutes pass during the command. */
  box.pause = async (minutes, ...args) => {
    const { done } = box.start(['-p', '--json', '--mode', 'auto', ...(args.length > 0 ? args : ['go'])])
    await expect.poll(() => box.exists('begun')).toBe(true)
    await box.clock.pass(minutes * MINUTE)
    box.write({ go: '' })
    return turnEnd(await done)
  }
  return box
}

test('a long command gets at most three warming requests, which count in the cost but not as steps', async () => {
  const box = await warmed([WAIT])
  const end = await box.pause(60, '--max-steps', '2', 'go')
  expect(end).toMatchObject({ status: 'done', steps: 2, reply: 'Done.', usage: { input: 50_000 } })
  const [{ body }] = box.model.requests
  expect(box.warmings().map((each) => each.body)).toEqual(Array(3).fill({ ...body, max_tokens: 1 }))
  const { stdout, stderr } = await box.ask('/usage', '-c')
  expect(stdout + stderr).toContain(
    'Steps: 2 requests, cost $0.0020.\nKeeping the cache warm: 3 requests, cost $0.0030.',
  )
})

test('a model with a budget for thinking is not left to spend it', async () => {
  const warming = { reasoning: 'Hm.', text: 'Long.', usage: { ...usage, output: 2000 } }
  const box = await warmed([WAIT], { lua: "agent.set_options { reasoning = 'high' }", warming })
  expect((await box.pause(10)).usage).toMatchObject({ cached: 40_000, output: 4 })
  expect(box.warmings().map(({ body }) => body.thinking)).toEqual(Array(2).fill(box.model.last.body.thinking))
})

test("warming takes nothing from a goal's budget", async () => {
  const box = await warmed([WAIT, call('update_goal', { status: 'complete', evidence: 'It ran.' })])
  const { goal, steps } = await box.pause(10, '/goal Wait.')
  expect([box.warmings().length, goal.status, goal.tokens_used]).toEqual([2, 'complete', steps * 10_001])
})

test.each([
  ['the pause is short', 4, {}, [], 0],
  ['the price is unknown', 60, { facts: '' }, [], 0],
  ['the cache is no cheaper', 60, { facts: 'cost = { input = 1, output = 1 }' }, [], 0],
  ['the provider had lost it', 60, { warming: { text: '.', usage: { ...usage, cached: 0 } } }, [], 1],
  ['the provider fails', 60, { warming: { status: 529 } }, [], 1],
  ['--max-cost is reached', 60, {}, ['--max-cost', '0.002', 'go'], 1],
])('warming stops if %s', async (_, minutes, setup, args, count) => {
  const box = await warmed([WAIT], setup)
  const { stop_reason } = await box.pause(minutes, ...args)
  expect([box.warmings().length, stop_reason]).toEqual([count, args.length > 0 ? 'max_cost' : 'end_turn'])
})

test('nothing is sent for a cache that expired while the machine slept', async () => {
  const box = await warmed([WAIT])
  const { done } = box.start(['-p', '--mode', 'auto', 'go'])
  await expect.poll(() => box.exists('begun')).toBe(true)
  box.clock.advance(30 * MINUTE)
  await box.clock.pass(5 * MINUTE)
  box.write({ go: '' })
  expect([(await done).status, box.warmings()]).toEqual([0, []])
})

test("a parent's cache is kept warm while its sub-agent works", async () => {
  const { until, open } = gate()
  const box = await warmed([call('task', { prompt: 'Look.' }), { text: 'Seen.', until }], {
    lua: 'agent.set_options { stall_timeout_ms = 3600000 }',
  })
  const { done } = box.start(['-p', 'go'])
  await expect.poll(() => box.model.requests.length).toBe(2)
  await box.clock.pass(5 * MINUTE, { wait: false })
  await expect.poll(() => box.warmings().length).toBe(1)
  open()
  expect((await done).status).toBe(0)
  expect(box.warmings()[0].body.messages).toEqual(box.model.requests[0].body.messages)
})

test('a warmed cache is not taken for a cold one, so nothing is trimmed after the pause', async () => {
  const idle = Array.from({ length: 10 }, (_, index) => call('glob', { pattern: `none-${index}` }))
  const box = await warmed([bash('seq 1000'), ...idle, WAIT])
  await box.pause(12)
  expect([box.warmings().length, box.model.last.raw.includes('[Trimmed')]).toEqual([2, false])
})

test.each([
  [0, 0],
  [20, 4],
])('with keep_warm_minutes = %i, an idle session sends %i warming requests', async (minutes, count) => {
  const box = await warmed([], { lua: `agent.set_options { keep_warm_minutes = ${minutes} }` })
  const api = await gateway(box)
  const path = await api.create()
  await api.subscribe(path)
  await api.turn(path, 'go')
  await box.clock.pass(25 * MINUTE)
  expect(box.warmings()).toHaveLength(count)
})
