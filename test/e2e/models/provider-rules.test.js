import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { chatChunk } from '../../support/wire.js'

const env = Object.fromEntries(
  ['ANTHROPIC', 'OPENAI', 'OPENROUTER', 'DEEPSEEK', 'GROQ'].map((name) => [`${name}_API_KEY`, 'made-up']),
)

/** One turn with `model`, whose provider is pointed at the scripted one. */
async function turn(box, model, ...flags) {
  const args = ['-p', '--json', '--model', model, '--base-url', box.model.url, ...flags, 'go']
  const { status, stdout, stderr } = await box.run(args, { env })
  const replies = jsonLines(stdout).flatMap(({ message }) => (message?.role === 'assistant' ? message : []))
  return { status, stderr, replies }
}

async function bodySent(model, reasoning) {
  const box = await sandbox()
  box.config(`agent.set_options { reasoning = '${reasoning}' }`)
  expect((await turn(box, model)).status).toBe(0)
  return box.model.last.body
}

describe('Anthropic', () => {
  test.each([
    ['anthropic', 'default', undefined],
    ['anthropic', 'off', 'low'],
    ['anthropic/claude-haiku-5-5', 'high', 'high'],
  ])('%s at %s names a thinking type, and lets stale thinking be dropped', async (model, reasoning, effort) => {
    const { thinking, output_config } = await bodySent(model, reasoning)
    expect([thinking, output_config?.effort]).toEqual([
      { type: 'adaptive', display: 'summarized', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
      effort,
    ])
  })
})

test.each([
  ['openai', 'low'],
  ['openai/gpt-5-mini', 'low'],
  ['openai/gpt-5.5', 'none'],
  ['groq', 'low'],
  ['openrouter', 'low'],
  ['ollama/qwen3.5', 'none'],
])('with reasoning off, %s is asked for an effort of %s', async (model, effort) => {
  const { reasoning, reasoning_effort } = await bodySent(model, 'off')
  expect(reasoning?.effort ?? reasoning_effort).toBe(effort)
})

describe('DeepSeek', () => {
  test.each([
    ['off', { type: 'disabled' }, undefined],
    ['low', undefined, 'low'],
  ])('reasoning %s is sent in its terms', async (reasoning, thinking, effort) => {
    const body = await bodySent('deepseek', reasoning)
    expect([body.thinking, body.reasoning_effort]).toEqual([thinking, effort])
  })

  test("every reply goes back with reasoning_content, another model's too", async () => {
    const read = call('read', { path: 'a' })
    const box = await sandbox({ reasoning: 'theirs', text: 'Hi.' }, { reasoning: 'ours', ...read }, read)
    box.model.mayRewrite('model')
    box.write({ a: 'A' })
    await box.ask('hello')
    await turn(box, 'deepseek', '-c')
    const replies = box.model.last.body.messages.filter(({ role }) => role === 'assistant')
    expect(replies.map(({ reasoning_content }) => reasoning_content)).toEqual(['', 'ours', ''])
  })

  test.each(['insufficient_system_resource', 'aborted', 'abort'])(
    'a reply that ends with %s is asked for again',
    async (why) => {
      const box = await sandbox({ events: [chatChunk({ content: 'Half' }), chatChunk({}, why)] }, 'Whole.')
      expect((await turn(box, 'deepseek')).replies.map(({ text }) => text)).toEqual(['Whole.'])
    },
  )
})

test.each(['model_length', 'max_tokens'])('a Chat Completions reply that ends with %s is cut off', async (why) => {
  const box = await sandbox({ events: [chatChunk({ content: 'No faults so f' }), chatChunk({}, why)] })
  expect(await box.ask('go')).toMatchObject({ status: 1, stderr: expect.stringContaining('cut off') })
})

test.each([
  ['gpt-5.2', [undefined, 99]],
  ['qwen3.5', [99, undefined]],
])('Chat Completions gives %s its output limit under the name it takes', async (id, limits) => {
  const box = await sandbox()
  const models = `{ { id = '${id}', max_output = 99 } }`
  box.config(
    `agent.add_provider { name = 'chat', api = 'openai-chat', base_url = '${box.model.url}', models = ${models} }`,
  )
  await turn(box, `chat/${id}`)
  expect([box.model.last.body.max_tokens, box.model.last.body.max_completion_tokens]).toEqual(limits)
})

describe('a stream that breaks the protocol', () => {
  const streaming = (chunk) => ({ events: [`data: ${JSON.stringify(chunk)}\n\n`] })

  test.each([
    [
      'openai-responses',
      { type: 'response.output_text.delta', delta: 'context window' },
      "try api = 'openai-chat' for it",
    ],
    ['openai-responses', { choices: [{ index: 0, delta: { content: 'Hi.' } }] }, "try api = 'openai-chat' for it"],
    ['openai-chat', { choices: 'none' }, 'check its api and base_url'],
  ])('%s with %j ends at once, in one sentence', async (api, chunk, advice) => {
    const box = await sandbox(streaming(chunk))
    box.config('', { api })
    const { status, stderr } = await turn(box, 'lab/m')
    expect([status, box.model.requests.length]).toEqual([1, 1])
    expect(stderr).toContain(`The reply from lab does not follow the ${api} protocol; ${advice} in config.lua.\n`)
  })

  test("an error in the server's own shape is still read", async () => {
    const box = await sandbox()
    box.model.otherwise = streaming({ error: 'Context size has been exceeded.' })
    expect((await turn(box, 'lmstudio/m')).stderr).toContain('context window of m (Context size has been exceeded)')
  })
})

describe('refusals', () => {
  test.each([
    ['anthropic', { status: 429, error: { details: { error_code: 'enforced_spend_limit_reached' } } }, 1],
    ['openai', { status: 429, error: { code: 'credit_balance_exhausted' } }, 1],
    ['openai', { status: 429, error: { code: 'project_spend_limit_exceeded' } }, 1],
    ['openrouter', { status: 402 }, 1],
    ['openrouter', { status: 402, headers: { 'retry-after': '0' } }, 2],
  ])('%s with %j takes %i requests', async (model, reply, count) => {
    const box = await sandbox(reply)
    await turn(box, model)
    expect(box.model.requests).toHaveLength(count)
  })

  test.each([
    ['groq', 413],
    ['openai', 429],
  ])("a request over %s's tokens for a minute is compacted", async (model, status) => {
    const error = { message: 'Request too large for m on tokens per minute (TPM): Limit 8000, Requested 9000' }
    const box = await sandbox('Long ago. '.repeat(500), { status, error }, 'The summary.')
    box.model.mayRewrite('compaction')
    await turn(box, model)
    expect((await turn(box, model, '-c')).status).toBe(0)
    expect(box.model.last.raw).toContain('The summary.')
    expect(box.model.last.raw).not.toContain('Long ago.')
  })

  test('an image that Groq turns down is left out', async () => {
    const refusal = { status: 400, error: { message: 'messages[4].content must be a string' } }
    const box = await sandbox(call('read', { path: 'a.png' }), refusal)
    box.model.mayRewrite('refusal')
    box.write({ 'a.png': Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex') })
    expect((await turn(box, 'groq')).status).toBe(0)
    expect(box.model.last.results.at(-1)).toContain('An image is left out')
  })
})

test.each([
  ['openrouter', { cost: 0.25, cost_details: { upstream_inference_cost: 2 } }, 0.25],
  ['openrouter', { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 2 } }, 2.25],
  ['lab/m', { cost: 7, prompt_tokens_details: { cache_write_tokens: 500 } }, 0.015],
])('on %s, a usage with %j costs %d', async (model, fields, cost) => {
  const usage = { prompt_tokens: 1000, completion_tokens: 10, ...fields }
  const box = await sandbox({
    events: [chatChunk({ content: 'Hi.' }, 'stop'), `data: ${JSON.stringify({ choices: [], usage })}\n\n`],
  })
  box.config('', { facts: 'cost = { input = 10, output = 0, cache_write = 20 }' })
  expect((await turn(box, model)).replies[0].usage.cost).toBe(cost)
})
