import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { describe, expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { call, scriptedModel } from '../../support/model.js'
import { jsonLines, onCleanUp, sandbox, turnEnd } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'
import { chatChunk } from '../../support/wire.js'

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const COMPLETE = call('update_goal', { status: 'complete', evidence: 'It works.' })
const LOOK = call('read', { path: '.git/HEAD' })
const OVERLOADED = { status: 503, error: { message: 'Overloaded' } }
const planLimit = (more) => ({ status: 429, error: { type: 'usage_limit_reached', message: 'Limit reached', ...more } })
const inStream = (error) => ({ events: [`data: ${JSON.stringify({ error })}\n\n`] })

/** A headless run whose every wait passes at once. Gives its result and the waits. */
async function hurried(box, prompt, { clock = movableClock(box), onRetry } = {}) {
  const { child, done } = box.start(['-p', '--json', prompt])
  const retries = []
  createInterface(child.stdout).on('line', async (line) => {
    const event = JSON.parse(line)
    if (event.type !== 'retry') return
    await onRetry?.(retries.length)
    retries.push(event)
    clock.advance(event.delay_ms)
  })
  const result = await done
  return { ...result, retries, waits: retries.map(({ delay_ms }) => delay_ms), end: turnEnd(result) }
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)

test.each([529, 503])('ten seconds of %i are outlasted', async (status) => {
  const box = await sandbox()
  const clock = movableClock(box)
  let began
  box.model.otherwise = () => {
    began ??= clock.now()
    return clock.now() - began < 10_000 ? { status } : 'Back.'
  }
  const { end } = await hurried(box, 'go', { clock })
  expect([end.reply, box.model.requests.length]).toEqual(['Back.', 4])
})

/** A port in front of the model, which can be closed and opened again. */
async function network(box) {
  const target = new URL(box.model.url).port
  const sockets = new Set()
  const server = createServer((socket) => {
    const onward = connect(target, '127.0.0.1')
    for (const each of [socket, onward]) sockets.add(each.on('error', () => {}))
    socket.pipe(onward).pipe(socket)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address()
  const down = () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  onCleanUp(down)
  box.model.url = `http://127.0.0.1:${port}/v1`
  box.config('')
  return { down, up: () => once(server.listen(port, '127.0.0.1'), 'listening') }
}

describe('an outage', () => {
  test('is outlasted by a goal, with waits that grow from two seconds to a minute', async () => {
    const box = await sandbox(LOOK)
    const clock = movableClock(box)
    const over = clock.now() + 12 * MINUTE
    box.model.otherwise = () => (clock.now() < over ? OVERLOADED : COMPLETE)
    const { status, waits } = await hurried(box, '/goal Go', { clock })
    expect(status).toBe(0)
    expect(waits[0]).toBeGreaterThanOrEqual(2000)
    expect(waits[0]).toBeLessThanOrEqual(2500)
    expect(waits).toEqual(waits.toSorted((a, b) => a - b))
    expect(waits.at(-1)).toBe(MINUTE)
    expect(new Set(box.model.requests.slice(1).map(({ raw }) => raw)).size).toBe(1)
  })

  test('ends a headless run after ten minutes', async () => {
    const box = await sandbox()
    box.model.otherwise = { status: 429, error: { message: 'Slow down' } }
    const { status, waits, end } = await hurried(box, 'go')
    expect([status, end.error]).toEqual([1, 'lab answered 429: Slow down. Rille gave up after ten minutes.'])
    expect(sum(waits)).toBeGreaterThan(9 * MINUTE)
    expect(sum(waits)).toBeLessThanOrEqual(10 * MINUTE)
  })

  test('of the network in mid-turn is waited out', async () => {
    const box = await sandbox()
    const { down, up } = await network(box)
    const lost = () => {
      down()
      return 'Lost.'
    }
    box.model.reply(LOOK, lost, 'Back.')
    const { status, retries, end } = await hurried(box, 'go', { onRetry: (count) => count === 5 && up() })
    expect([status, end.reply]).toEqual([0, 'Back.'])
    expect(retries.at(-1).reason).toContain('Cannot reach lab')
  })

  test('is not assumed of an address that has never answered', async () => {
    const box = await sandbox()
    ;(await network(box)).down()
    expect(await hurried(box, '/goal Go')).toMatchObject({ waits: [], end: { status: 'failed' } })
  })

  test('is not waited out past a max_retries that the user set, even to the default', async () => {
    const box = await sandbox()
    box.config('agent.set_options { max_retries = 3 }')
    box.model.otherwise = OVERLOADED
    expect((await hurried(box, '/goal Go')).end.status).toBe('failed')
    expect(box.model.requests).toHaveLength(4)
  })

  test.each([
    ['is paid for', { events: [chatChunk({ content: 'Half' }), ...inStream({ message: 'Overloaded' }).events] }, 4],
    ['may be about the request', inStream({ message: 'Cannot parse the template' }), 4],
    ['is a refusal', inStream({ message: 'Your prompt was flagged', code: 'invalid_prompt' }), 1],
    ['is for want of credit', { status: 429, error: { code: 'insufficient_quota' } }, 1],
    [
      'is for a quota of nothing',
      { status: 429, error: { message: 'Quota exceeded, limit: 0. Please retry in 5s' } },
      1,
    ],
  ])('is not what a failure is that %s', async (_, failure, attempts) => {
    const box = await sandbox(LOOK)
    box.model.otherwise = failure
    expect((await hurried(box, '/goal Go')).end.status).toBe('failed')
    expect(box.model.requests).toHaveLength(1 + attempts)
  })
})

describe('a wait that the service names', () => {
  test.each([
    [{ status: 429, headers: { 'retry-after': '1800' } }, 30 * MINUTE],
    [inStream({ code: 'rate_limit_exceeded', message: 'Rate limit reached. Please try again in 11.05s.' }), 11_050],
    [{ status: 429, error: { message: 'Please try again in 1m30s. See the docs.' } }, 90_000],
    [{ status: 429, error: { message: 'Please try again in 20ms.' } }, 20],
    [{ status: 429, error: { message: 'Please retry after 11 seconds.' } }, 11_000],
    [planLimit({ resets_in_seconds: 4 * 3600 }), 4 * HOUR],
    [planLimit(), 15 * MINUTE],
  ])('is kept by a goal: %j', async (failure, ms) => {
    const box = await sandbox(failure, COMPLETE)
    expect(await hurried(box, '/goal Go')).toMatchObject({ status: 0, waits: [ms] })
  })

  test('ends a headless run at once, if it is longer than ten minutes', async () => {
    const box = await sandbox(planLimit({ resets_in_seconds: 7200 }))
    const end = { error: 'lab answered 429: Limit reached. Try again in 2h 0m.' }
    expect(await hurried(box, 'go')).toMatchObject({ status: 1, waits: [], end })
  })

  test('is not believed for ever when it is no wait at all', async () => {
    const box = await sandbox(...Array(7).fill({ status: 429, headers: { 'retry-after': '0' } }))
    expect((await hurried(box, 'go')).waits).toEqual([0, 0, 0, 0, 0, 2000, 2000])
  })
})

describe('the chat', () => {
  test("counts down to a plan's reset, and goes on", async () => {
    const box = await sandbox(planLimit({ resets_in_seconds: 3 * 3600 }), 'Here again.')
    const clock = movableClock(box)
    const chat = await openChat(box, [], { cols: 120 })
    chat.send('go')
    await chat.shows('Waiting for the limit of the lab plan to reset: next try in 3h 0m')
    clock.advance(3 * HOUR - 100_000)
    await chat.shows(/next try in \d+s/)
    expect(box.model.requests).toHaveLength(1)
    clock.advance(100_000)
    await chat.settlesOn('Here again.')
    expect(chat.text).not.toContain('Waiting for')
  })

  test('stops waiting when the user chooses another model, and asks that one', async () => {
    const box = await sandbox(planLimit(), 'From the other.')
    const chat = await openChat(box)
    chat.send('go')
    await chat.shows('next try in 15m')
    chat.send('/model lab/other')
    await chat.settlesOn('From the other.')
    expect(box.model.last.body.model).toBe('other')
  })

  test.each([
    ['Esc', (chat) => chat.type(KEYS.escape)],
    ['a pause of the goal', (chat) => chat.send('/goal --pause')],
  ])('stops waiting at %s', async (_, stop) => {
    const box = await sandbox({ status: 429, headers: { 'retry-after': '600' } })
    const chat = await openChat(box)
    chat.send('/goal Go')
    await chat.shows('Waiting for lab: next try in 10m')
    stop(chat)
    await chat.hides('Waiting for lab')
    await chat.settlesOn('paused')
    expect(box.model.requests).toHaveLength(1)
  })
})

describe('fallback_models', () => {
  async function withSpare(box, models = "'spare/s'", lua = '') {
    const spare = await scriptedModel()
    onCleanUp(spare.close)
    box.config(`
      agent.add_provider { name = 'spare', api = 'openai-chat', base_url = '${spare.url}' }
      agent.add_provider { name = 'keyless', api = 'openai-chat', base_url = '${spare.url}', api_key_env = 'NO_SUCH_KEY' }
      agent.set_options { fallback_models = { ${models} } } ${lua}`)
    return spare
  }

  test('take over after three failures, for the rest of the turn, and the run exits 0', async () => {
    const box = await sandbox(OVERLOADED, OVERLOADED, OVERLOADED)
    const spare = await withSpare(box, "'keyless/k', 'spare/s'")
    spare.reply(LOOK, 'From the spare.')
    const { status, end, stderr } = await hurried(box, 'go')
    expect([status, end.reply]).toEqual([0, 'From the spare.'])
    expect(stderr).toContain('Cannot fall back on keyless/k: Provider "keyless" needs a key')
    expect([box.model.requests.length, spare.requests.map(({ body }) => body.model)]).toEqual([3, ['s', 's']])
  })

  test('take over in a goal when max_retries is spent', async () => {
    const box = await sandbox(OVERLOADED)
    const spare = await withSpare(box, undefined, 'agent.set_options { max_retries = 0 }')
    spare.reply(COMPLETE)
    expect(await hurried(box, '/goal Go')).toMatchObject({ status: 0, waits: [0] })
  })

  test('are set in the chat, take over from a long wait, and last for one turn', async () => {
    const box = await sandbox(planLimit(), 'From the first.')
    const spare = await withSpare(box)
    box.config(`agent.add_provider { name = 'spare', api = 'openai-chat', base_url = '${spare.url}' }`)
    spare.reply('From the spare.')
    const chat = await openChat(box)
    chat.send('/settings fallback_models spare/s, spare/t')
    await chat.shows('fallback_models: spare/s spare/t')
    chat.send('one')
    await chat.settlesOn('From the spare.')
    expect(chat.text).toContain('Switching to spare/s.')
    chat.send('two')
    await chat.settlesOn('From the first.')
  })

  test.each([
    { status: 403, error: { message: 'Not allowed' } },
    { text: 'No.', finish: 'content_filter' },
    inStream({ message: 'Your prompt was flagged' }),
  ])('never follow a refusal: %j', async (refusal) => {
    const box = await sandbox()
    box.model.otherwise = refusal
    const spare = await withSpare(box)
    expect([(await hurried(box, 'go')).status, spare.requests]).toEqual([1, []])
  })

  test('that cannot answer give way to the next', async () => {
    const box = await sandbox(planLimit())
    const spare = await withSpare(box, "'spare/gone', 'spare/s'")
    spare.reply({ status: 404 }, 'From the last.')
    expect(await hurried(box, 'go')).toMatchObject({ status: 0, waits: [0, 0], end: { reply: 'From the last.' } })
  })

  test('are tested by rille check', async () => {
    const box = await sandbox()
    await withSpare(box, "'spare/s', 'nope/x'")
    const { status, stdout } = await box.run(['check'])
    expect([status > 0, stdout]).toEqual([true, expect.stringMatching(/spare\/s can take over.*no provider "nope"/s)])
  })

  test('that fail themselves leave the first model to be waited for', async () => {
    const box = await sandbox(...Array(5).fill(OVERLOADED), 'Recovered.')
    const spare = await withSpare(box)
    spare.otherwise = { status: 401, error: { message: 'Bad key' } }
    const { end, retries } = await hurried(box, 'go')
    expect([end.reply, spare.requests.length]).toEqual(['Recovered.', 1])
    expect(retries[3].reason).toMatch(/Bad key.*Going back to lab\/m\.$/)
  })
})

test('a window that fills in mid-reply is compacted, and the half reply is taken back', async () => {
  const box = await sandbox(
    'One. '.repeat(3000),
    { text: 'Half', finish: 'model_context_window_exceeded' },
    'A summary.',
    'Whole.',
  )
  box.config('', { api: 'anthropic' })
  box.model.mayRewrite('compaction')
  await box.ask('first')
  const run = await box.ask('second', '--continue', '--json')
  expect([run.status, turnEnd(run).reply]).toEqual([0, 'Whole.'])
  expect(jsonLines(run.stdout).find(({ type }) => type === 'retry').reason).toContain('filled the context window')
  expect(box.model.last.raw).toContain('A summary.')
  expect(box.model.last.raw).not.toContain('Half')
})

test.each([
  { status: 404, error: { message: 'Not found' } },
  { status: 405, error: { message: 'Method not allowed' } },
  { events: ['<html>'], headers: { 'content-type': 'text/html' } },
  { events: ['{"error":"Unexpected endpoint or method."}'] },
])('a base_url without /v1 gets a hint, and one with it none: %j', async (answer) => {
  const box = await sandbox()
  box.model.otherwise = answer
  expect((await hurried(box, 'go')).end.error).not.toContain('probably')
  box.model.url = box.model.url.replace('/v1', '')
  box.config('')
  expect((await hurried(box, 'go')).end.error).toContain('Its base_url probably has to end in /v1.')
})
