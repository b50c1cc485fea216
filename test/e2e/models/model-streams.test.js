import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { APIS, chatChunk, encodeReply } from '../../support/wire.js'

const PATHS = {
  'openai-chat': '',
  anthropic: '/messages',
  'openai-responses': '/responses',
  google: ':streamGenerateContent',
}

const reading = (path, more) => ({ function: { name: 'read', arguments: JSON.stringify({ path }) }, ...more })
const calling = (...calls) => ({
  events: [...calls.map((each) => chatChunk({ tool_calls: [each] })), chatChunk({}, 'tool_calls')],
})

async function withFiles(...replies) {
  const box = await sandbox(...replies)
  box.write({ a: 'A', b: 'B' })
  return box
}

async function eventsOf(box, ...flags) {
  const { status, stdout, stderr } = await box.ask('go', '--json', ...flags)
  const events = jsonLines(stdout)
  const replies = events.flatMap(({ message }) => (message?.role === 'assistant' ? message : []))
  return { status, stderr, replies, retries: events.filter(({ type }) => type === 'retry') }
}

describe('tool calls', () => {
  test.each([
    ['no index', [reading('a', { id: 'x' }), reading('b', { id: 'y' })]],
    ['both with index 0', [reading('a', { id: 'x', index: 0 }), reading('b', { id: 'y', index: 0 })]],
    ['no id', [reading('a', { index: 0 }), reading('b', { index: 1 })]],
    ['neither id nor index', [reading('a'), reading('b')]],
    ['one id', [reading('a', { id: 'x', index: 0 }), reading('b', { id: 'x', index: 1 })]],
    [
      'pieces that take turns',
      [
        { index: 0, id: 'x', function: { name: 'read', arguments: '{"path":' } },
        { index: 1, id: 'y', function: { name: 'read', arguments: '' } },
        { index: 0, id: '', function: { name: '', arguments: '"a"}' } },
        { index: 1, function: { arguments: '{"path":"b"}' } },
      ],
    ],
  ])('two with %s are two calls', async (_, calls) => {
    const box = await withFiles(calling(...calls))
    expect((await eventsOf(box)).retries).toEqual([])
    expect([box.model.last.results, box.model.last.isValid]).toEqual([['A', 'B'], true])
  })

  test.each([
    ['not JSON', '{path: made}', undefined],
    ['cut off', '{"path":"made","content":"ab', 'length'],
  ])('arguments that are %s do not run, and the next request is valid', async (_, args, finish) => {
    for (const api of APIS.slice(0, 2)) {
      const box = await sandbox({
        ...call('write', args),
        finish: finish && (api === 'anthropic' ? 'max_tokens' : finish),
      })
      box.config('', { api })
      expect((await box.ask('go')).status).toBe(0)
      expect(box.model.last.raw).toContain('The call was not run')
      expect(box.model.last.raw).toMatch(/"arguments":"\{\}"|"input":\{\}/)
      expect(box.exists('made')).toBe(false)
    }
  })

  test('their presence outranks the finish reason', async () => {
    const box = await withFiles(
      { ...call('read', { path: 'a' }), finish: 'stop' },
      { text: 'Read.', finish: 'tool_calls' },
    )
    expect((await box.ask('go')).stdout).toBe('Read.\n')
    expect(box.model.requests.map(({ results }) => results)).toEqual([[], ['A']])
  })
})

describe.each(APIS)('%s', (api) => {
  test('cached input counts once, and is priced', async () => {
    const box = await sandbox({ text: 'Hi.', usage: { input: 1000, cached: 600, output: 50 } })
    box.config('', { api, facts: 'cost = { input = 10, output = 20, cache_read = 1 }' })
    expect((await eventsOf(box)).replies[0].usage).toEqual({
      input: 1000,
      cached: 600,
      output: 50,
      cost: 0.0056,
      estimated: false,
    })
  })

  test('reasoning goes back to its own model only, and the history stays valid for each other one', async () => {
    const box = await withFiles({ reasoning: 'private-thought', ...call('read', { path: 'a' }) })
    box.model.mayRewrite('model')
    const others = APIS.map(
      (name) => `agent.add_provider { name = '${name}', api = '${name}', base_url = '${box.model.url}' }`,
    )
    box.config(others.join('\n'), { api })
    await box.ask('go')
    expect(box.model.last.raw).toContain(api === 'openai-chat' ? 'private-thought' : 'signed-thought')
    for (const other of APIS) {
      expect((await box.ask('on', '-c', '--model', `${other}/n`)).status).toBe(0)
      expect(box.model.last.raw).not.toMatch(/private-thought|signed-thought/)
      expect(box.model.last.raw).toMatch(/"A"/)
    }
  })

  test('a stream that ends early is retried, and never taken as the reply', async () => {
    const events = encodeReply(PATHS[api], { text: [...'Half a reply'], calls: [], usage: { input: 1, output: 1 } })
    const box = await sandbox({ events: [': ping\n\n', ...events.slice(0, 5)] }, 'Whole.')
    box.config('', { api })
    const { replies, retries } = await eventsOf(box)
    expect([replies.map(({ text }) => text), retries.length]).toEqual([['Whole.'], 1])
  })

  test('a character that is split between two reads arrives whole', async () => {
    const bytes = Buffer.from(
      encodeReply(PATHS[api], { text: 'é😀', calls: [], usage: { input: 1, output: 1 } }).join(''),
    )
    const middle = bytes.indexOf('😀') + 2
    const box = await sandbox({ events: [bytes.subarray(0, middle), bytes.subarray(middle)], gapMs: 50 })
    box.config('', { api })
    expect((await box.ask('go')).stdout).toBe('é😀\n')
  })

  test('an image reaches the model, and a reasoning level the request', async () => {
    const box = await sandbox(call('read', { path: 'a.png' }))
    const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')
    box.write({ 'a.png': png })
    box.config(`agent.set_options { reasoning = 'high' }`, { api })
    await box.ask('go', '--model', api === 'openai-responses' ? 'lab/gpt-5' : 'lab/m')
    expect(box.model.last.raw).toContain(png.toString('base64'))
    const asked = {
      'openai-chat': { reasoning_effort: 'high' },
      anthropic: { thinking: { type: 'enabled', budget_tokens: 24_576 } },
      'openai-responses': { reasoning: { effort: 'high' }, store: false },
      google: { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } },
    }
    expect(box.model.last.body).toMatchObject(asked[api])
  })
})

describe('failures', () => {
  test('no usage at all is estimated, and marked so', async () => {
    const { replies } = await eventsOf(await sandbox({ text: 'Eight ch', usage: null }))
    expect(replies[0].usage).toMatchObject({ output: 2, cost: null, estimated: true })
  })

  test('an error inside a 200, a stall, a 500 and a 429 are retried in the open, after the wait that was asked for', async () => {
    const box = await sandbox(
      { events: [chatChunk({ content: 'Lost' }), 'data: {"error":{"message":"Overloaded"}}\n\n'] },
      { events: [chatChunk({ content: 'Lost' })], hang: true },
      { status: 500, headers: { 'retry-after-ms': '7' } },
      { status: 429, headers: { 'retry-after': '0.25' } },
    )
    box.config('agent.set_options { stall_timeout_ms = 1500, max_retries = 4 }')
    const { replies, retries } = await eventsOf(box)
    expect(replies.map(({ text }) => text)).toEqual(['Done.'])
    expect(retries.map(({ reason }) => reason).join(' ')).toMatch(/Overloaded.*sent nothing.*500.*429/)
    expect(retries.slice(2).map(({ delay_ms }) => delay_ms)).toEqual([7, 250])
  })

  test.each([
    [{ status: 500, headers: { 'retry-after': '0' } }, 4, 'lab answered 500'],
    [{ status: 429, headers: { 'retry-after': '3600' } }, 1, 'Try again in 1h 0m'],
    [{ status: 429, error: { code: 'insufficient_quota' } }, 1, 'lab answered 429'],
    [{ text: 'Half', finish: 'error' }, 4, 'ended early (error)'],
    [{ events: ['<html>'], headers: { 'content-type': 'text/html' } }, 1, 'check its base_url'],
    [{ status: 401 }, 1, 'check its api_key'],
  ])('%j ends after %i requests', async (reply, count, words) => {
    const box = await sandbox()
    box.model.otherwise = reply
    const { status, stderr } = await eventsOf(box)
    expect([status, box.model.requests.length, stderr]).toEqual([1, count, expect.stringContaining(words)])
  })
})

describe('providers', () => {
  test.each([
    ['anthropic', 'ANTHROPIC_API_KEY', 'x-api-key'],
    ['openai', 'OPENAI_API_KEY', 'authorization'],
    ['google', 'GEMINI_API_KEY', 'x-goog-api-key'],
    ['openrouter', 'OPENROUTER_API_KEY', 'authorization'],
    ['deepseek', 'DEEPSEEK_API_KEY', 'authorization'],
    ['groq', 'GROQ_API_KEY', 'authorization'],
  ])('a key for %s is all that is needed, and its default model has a price', async (name, variable, header) => {
    const box = await sandbox()
    const { stdout } = await box.run(['-p', '--json', '--no-config', '--base-url', box.model.url, 'hi'], {
      env: { [variable]: 'made-up' },
    })
    const { model, usage } = jsonLines(stdout).findLast(({ message }) => message).message
    expect([model.split('/')[0], box.model.last.headers[header]]).toEqual([name, expect.stringContaining('made-up')])
    expect(usage.cost).toBeGreaterThan(0)
  })

  test('Anthropic gets cache marks on the system prompt and the last message, and the prefix never changes', async () => {
    const box = await withFiles(call('read', { path: 'a' }))
    box.config('', { api: 'anthropic' })
    await box.ask('go')
    const { system, messages } = box.model.last.body
    expect([system.at(-1).cache_control, messages.at(-1).content.at(-1).cache_control]).toEqual(
      Array(2).fill({ type: 'ephemeral' }),
    )
    const [first, second] = box.model.requests.map(({ raw }) =>
      JSON.parse(raw.replaceAll(',"cache_control":{"type":"ephemeral"}', '')),
    )
    expect({ ...second, messages: second.messages.slice(0, 1) }).toEqual(first)
  })

  test('a proxy in the environment carries the request', async () => {
    const box = await sandbox()
    const env = { HTTP_PROXY: new URL(box.model.url).origin }
    expect((await box.run(['-p', '--base-url', 'http://model.invalid/v1', 'hi'], { env })).stdout).toBe('Done.\n')
    expect(box.model.last.path).toBe('http://model.invalid/v1/chat/completions')
  })
})
