// A model behaves on a cloud as it does at its maker's.
import { describe, expect, test } from 'vitest'
import { amazonEvents, azure, bedrock, cloudBox, secretOf, vertex } from '../../support/clouds.js'
import { call } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { jsonLines } from '../../support/sandbox.js'

const CLOUDS = {
  async bedrock(box) {
    Object.assign(box.env, { AWS_ACCESS_KEY_ID: 'AKIA1', AWS_SECRET_ACCESS_KEY: secretOf('AKIA1') })
    return `base_url = '${await bedrock(box)}', region = 'eu-west-1'`
  },
  vertex: async (box) => `base_url = '${await vertex(box)}', api_key = 'good-1', project = 'acme-1', region = 'global'`,
  azure: async (box) => `base_url = '${await azure(box)}', api_key = 'good-1'`,
}

async function on(api, id, lua = '', ...replies) {
  const box = await cloudBox(...replies)
  box.use(api, id, await CLOUDS[api](box), lua)
  return box
}

const MODELS = [
  ['bedrock', 'global.anthropic.claude-sonnet-5-5', 'anthropic', 'claude-sonnet-5-5'],
  ['bedrock', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'anthropic', 'claude-sonnet-4-5-20250929'],
  ['vertex', 'claude-sonnet-5-5', 'anthropic', 'claude-sonnet-5-5'],
  ['vertex', 'claude-sonnet-4-5@20250929', 'anthropic', 'claude-sonnet-4-5-20250929'],
  ['vertex', 'gemini-3.8-flash', 'google', 'gemini-3.8-flash'],
  ['azure', 'gpt-6.1-sol', 'openai-responses', 'gpt-6.1-sol'],
]

/** A request without what only says where it goes, and without the ids of a session and its calls. */
function essence({ model, stream, anthropic_version, anthropic_beta, prompt_cache_key, ...body }) {
  const isIncidental = (key) => /^(id|call_id|tool_use_id|eager_input_streaming)$/.test(key)
  return JSON.parse(JSON.stringify(body, (key, value) => (isIncidental(key) ? undefined : value)))
}

test.each(MODELS)(
  '%s/%s is sent what its maker would be, with cache marks, reasoning and images',
  async (api, id, ...maker) => {
    const box = await cloudBox()
    box.write({ 'a.png': PNGS[0] })
    const converse = async (...provider) => {
      box.use(...provider, "agent.set_options { reasoning = 'high' }")
      box.model.reply({ reasoning: 'Hm.', ...call('read', { path: 'a.png' }) }, 'Grüße.')
      expect(await box.ask('look')).toMatchObject({ status: 0, stdout: 'Grüße.\n' })
      return box.model.last
    }
    const direct = await converse(...maker, `base_url = '${box.model.url}'`)
    const { body, raw } = await converse(api, id, await CLOUDS[api](box))
    // Only at Anthropic itself are Claude's tools strict.
    const named = (sent) => (maker[0] === 'anthropic' ? { ...sent, tools: sent.tools.map(({ name }) => name) } : sent)
    expect(essence(named(body))).toEqual(essence(named(direct.body)))
    expect([raw.includes('signed-thought'), raw.includes(PNGS[0].toString('base64'))]).toEqual([true, true])
    const betas = (list) =>
      String(list ?? '')
        .split(',')
        .filter((name) => name && !/structured|fine-grained/.test(name))
    expect(betas(body.anthropic_beta ?? box.seen.at(-1).headers['anthropic-beta'])).toEqual(
      betas(direct.headers['anthropic-beta']),
    )
  },
)

describe.each([MODELS[0], MODELS[2], MODELS[4], MODELS[5]])('%s/%s', (api, id) => {
  test('has a price and a window, and counts cached tokens', async () => {
    const box = await on(api, id, '', { text: 'Hi.', usage: { input: 1000, output: 10, cached: 800 } })
    const events = jsonLines((await box.ask('hi', '--json')).stdout)
    const { usage } = events.find(({ message }) => message?.usage).message
    expect(usage).toMatchObject({ input: 1000, output: 10, cached: 800, estimated: false })
    expect(usage.cost).toBeGreaterThan(0)
    expect((await box.json('check')).filter(({ subject }) => subject === 'model')).toMatchObject([{ level: 'ok' }])
  })

  test('is retried when throttled, and compacts on an overflow', async () => {
    const failure = (status, message) => ({ status, error: { message } })
    const box = await on(api, id, '', 'First.', failure(429, 'Too many tokens, please wait before trying again.'))
    box.model.reply(failure(400, 'Input is too long for requested model.'), 'A summary.', 'Second.')
    box.model.mayRewrite('compaction')
    await box.ask('one')
    const { stdout, stderr } = await box.ask('two', '--continue')
    expect([stdout, stderr]).toEqual(['Second.\n', expect.stringContaining('sky answered 429: Too many tokens')])
    expect(box.model.last.raw).toContain('A summary.')
  })

  test('goes on without an image that is refused', async () => {
    const box = await on(api, id, '', { status: 400, error: { message: 'Could not process image' } }, 'Fine.')
    box.model.mayRewrite('refusal')
    box.write({ 'a.png': PNGS[0] })
    expect((await box.ask('see @a.png')).stdout).toBe('Fine.\n')
    expect(box.model.requests.map(({ raw }) => raw.includes(PNGS[0].toString('base64')))).toEqual([true, false])
  })

  // The SDK wraps each of Claude's replies from Bedrock in a `Response` of Node's.
  test.skipIf(api === 'bedrock' && id.includes('anthropic'))(
    "with a key in hand, never loads Node's fetch",
    async () => {
      const box = await on(api, id)
      box.write({
        '~/probe.cjs': `process.on('exit', () => console.error(process.moduleLoadList.join('\\n')))`,
      })
      const run = await box.run(['-p', 'hi'], { env: { NODE_OPTIONS: `--require ${box.path('~/probe.cjs')}` } })
      expect([run.stdout, run.stderr]).toEqual(['Done.\n', expect.stringContaining('NativeModule http')])
      expect(run.stderr.match(/.*undici.*/g)).toBeNull()
    },
  )
})

const CLAUDE = MODELS[0][1]

test("Bedrock's signature covers a handler's fields, mended text and the address's query", async () => {
  const box = await cloudBox()
  const fields = (await CLOUDS.bedrock(box)).replace("', region", "/?team=a&b=c', region")
  box.use('bedrock', CLAUDE, fields, `agent.on('request', function() return { body = { top_k = 3 } } end)`)
  box.model.reply({ text: 'Half: \ud83d', ...call('glob', { pattern: '*' }) })
  expect((await box.ask('hi')).status).toBe(0)
  expect(box.seen.at(-1)).toMatchObject({
    as: 'AKIA1',
    body: { top_k: 3 },
    url: expect.stringMatching(/\?team=a&b=c$/),
  })
  expect(box.model.last.raw).toContain('Half: \ufffd')
})

test.each([CLAUDE, 'us.amazon.nova-pro-v1:0'])(
  "an exception in Bedrock's stream for %s is retried in its words",
  async (id) => {
    const broken = amazonEvents({ modelStreamErrorException: { message: 'The model stumbled.' } })
    const box = await on('bedrock', id, 'agent.set_options { max_retries = 1 }', broken, broken)
    const { status, stderr } = await box.ask('hi')
    expect([status, box.seen.length]).toEqual([1, 2])
    expect(stderr).toContain('sky failed mid-reply: The model stumbled.')
  },
)

test('a long reply on Bedrock is not taken for one endless event', async () => {
  const padded = { contentBlockDelta: { contentBlockIndex: 0, delta: { text: 'x' }, p: 'p'.repeat(20_000) } }
  const box = await on('bedrock', 'us.amazon.nova-pro-v1:0')
  box.model.reply(amazonEvents(...Array(900).fill(padded), { messageStop: { stopReason: 'end_turn' } }))
  expect((await box.ask('hi')).stdout).toBe(`${'x'.repeat(900)}\n`)
})

test("other makers' models on Bedrock use tools through Converse", async () => {
  const at = { contentBlockIndex: 0 }
  const usage = { metadata: { usage: { inputTokens: 100, outputTokens: 10 } } }
  const box = await on('bedrock', 'us.amazon.nova-pro-v1:0')
  box.write({ a: 'hello' })
  box.model.reply(
    amazonEvents(
      { contentBlockStart: { ...at, start: { toolUse: { toolUseId: 'use_1', name: 'read' } } } },
      { contentBlockDelta: { ...at, delta: { toolUse: { input: '{"path":"a"}' } } } },
      { contentBlockStop: at },
      { messageStop: { stopReason: 'tool_use' } },
      usage,
    ),
    amazonEvents(
      { contentBlockDelta: { ...at, delta: { text: 'Read.' } } },
      { messageStop: { stopReason: 'end_turn' } },
      usage,
    ),
  )
  expect((await box.ask('hi')).stdout).toBe('Read.\n')
  expect(box.seen[1].url).toBe('/model/us.amazon.nova-pro-v1%3A0/converse-stream')
  expect(box.seen[1].body.messages.at(-1).content).toEqual([
    { toolResult: { toolUseId: 'use_1', content: [{ text: 'hello' }] } },
  ])
})

test('an Azure deployment of any name reasons when asked to', async () => {
  const box = await on('azure', 'team-large', "agent.set_options { reasoning = 'low' }")
  await box.ask('hi')
  expect(box.model.last.body).toMatchObject({ model: 'team-large', store: false, reasoning: { effort: 'low' } })
})
