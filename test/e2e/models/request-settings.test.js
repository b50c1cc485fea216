import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { brokenRule } from '../../support/strict.js'
import { encodeReply } from '../../support/wire.js'

const env = Object.fromEntries(
  ['ANTHROPIC', 'OPENAI', 'OPENROUTER', 'GEMINI', 'GROQ'].map((name) => [`${name}_API_KEY`, 'made-up']),
)

/** A turn that has to succeed, with requests that a strict server would take. Gives what it printed. */
async function turn(box, model, ...flags) {
  const run = await box.run(['-p', '--model', model, '--base-url', box.model.url, ...flags, 'go'], { env })
  expect(run.status, run.stderr).toBe(0)
  return run
}

const expectValid = (box) => expect(box.model.requests.flatMap((request) => brokenRule(request) ?? [])).toEqual([])
const refusal = (message) => ({ status: 400, error: { message } })
const toolIn = ({ body }, name) => body.tools.find((tool) => tool.name === name)

/** A Responses reply, with each of its events passed through `change`. */
function changed(reply, change) {
  const events = encodeReply('/responses', { calls: [], usage: { input: 9, output: 9 }, ...reply })
  const parsed = events.map((event) => JSON.parse(event.split('data: ')[1]))
  return { events: parsed.map((event, index) => `data: ${JSON.stringify(change(event, index))}\n\n`) }
}

test.each([
  ['openai', ['session-id', 'x-client-request-id']],
  ['openrouter', ['x-session-id']],
  ['groq', []],
])('%s is told the session in %j, after a resume too', async (model, names) => {
  const box = await sandbox()
  await turn(box, model)
  await turn(box, model, '-c')
  const [{ id }] = JSON.parse((await box.run(['sessions', '--json'])).stdout)
  for (const { headers } of box.model.requests)
    expect(Object.keys(headers).filter((name) => headers[name] === id)).toEqual(names)
})

test.each(['anthropic', 'openai', 'google', 'openrouter'])('the first request to %s is small', async (model) => {
  const box = await sandbox()
  await turn(box, model)
  expect(Buffer.byteLength(box.model.last.raw)).toBeLessThan(6400)
})

describe('strict tools', () => {
  const LUA_TOOL = "agent.add_tool { name = 'mine', description = 'Mine.', run = function() return '' end }"

  test('on OpenAI, null stands for an argument that is left out, and no handler sees it', async () => {
    const box = await sandbox(call('read', { path: 'a', offset: null, limit: 1, line_numbers: null }))
    box.write({ a: 'A' })
    box.config(`${LUA_TOOL} agent.on('tool_result', function(r) return { text = agent.json.encode(r.args) } end)`)
    await turn(box, 'openai')
    expectValid(box)
    const { last } = box.model
    expect(toolIn(last, 'read')).toMatchObject({
      strict: true,
      parameters: { properties: { path: { type: 'string' }, offset: { type: ['integer', 'null'] } } },
    })
    expect(toolIn(last, 'mine').strict).toBe(false)
    expect(JSON.parse(last.body.input.at(-1).output)).toEqual({ path: 'a', limit: 1 })
  })

  test('on Claude, optional arguments stay optional', async () => {
    const box = await sandbox()
    box.config(LUA_TOOL)
    await turn(box, 'anthropic')
    expectValid(box)
    expect(toolIn(box.model.last, 'read')).toMatchObject({ strict: true, input_schema: { required: ['path'] } })
    expect(toolIn(box.model.last, 'mine')).not.toHaveProperty('strict')
  })
})

test.each([
  ['anthropic', '"strict":true', refusal('The compiled grammar is too large.')],
  ['anthropic', '"strict":true', { text: 'Half', finish: 'schema_enforcement_failed' }],
  ['openai', '"summary"', refusal('Your organization must be verified to generate reasoning summaries.')],
  ['openai', '"custom"', refusal("Invalid value: 'custom'. Supported values are: 'function'.")],
])('where %s fails on %s, the turn goes on without it', async (model, setting, failure) => {
  const box = await sandbox()
  box.model.mayRewrite('config')
  const replies = [call('glob', { pattern: '*' }), 'Done.']
  box.model.otherwise = ({ raw }) => (raw.includes(setting) ? failure : replies.shift())
  await turn(box, model)
  expect(box.model.requests.map(({ raw }) => raw.includes(setting))).toEqual([true, false, false])
})

test('a patch is plain text where the model takes a grammar, and its history suits every model', async () => {
  const adding = (name) => `*** Begin Patch\n*** Add File: ${name}\n+"hi"\n*** End Patch`
  const asText = { calls: [{ name: 'apply_patch', input: adding('a') }] }
  const box = await sandbox(asText, call('apply_patch', { patch: adding('b') }))
  box.model.mayRewrite('model')
  await turn(box, 'openai')
  expect([box.read('a'), box.read('b')]).toEqual(['"hi"\n', '"hi"\n'])
  expect(toolIn(box.model.last, 'apply_patch')).toMatchObject({ type: 'custom', format: { syntax: 'lark' } })
  const sent = (type) => box.model.last.body.input.filter((item) => item.type === type)
  expect(sent('custom_tool_call').map(({ input }) => input)).toEqual([adding('a'), adding('b')])

  await turn(box, 'openai', '-c', '--tools', 'read')
  expect(JSON.parse(sent('function_call')[0].arguments)).toEqual({ patch: adding('a') })
  await turn(box, 'anthropic', '-c')
  expect(box.model.last.body.messages[1].content[0].input).toEqual({ patch: adding('a') })
  expectValid(box)
})

describe('a Responses stream', () => {
  const open = (text) =>
    changed({ text }, (event) => ({ ...event, response: event.response && { ...event.response, end_turn: false } }))

  test('with end_turn false goes on, with nothing added', async () => {
    const box = await sandbox(open('Looking.'), 'Found.')
    expect((await turn(box, 'openai')).stdout).toBe('Looking.\n\nFound.\n')
    expect(box.model.last.body.input.at(-1)).toMatchObject({ role: 'assistant', content: [{ text: 'Looking.' }] })
  })

  test('that never ends the turn is stopped', async () => {
    const box = await sandbox()
    box.model.otherwise = open('Looking.')
    expect((await turn(box, 'openai')).stderr).toContain('asked to go on 10 times')
    expect(box.model.requests).toHaveLength(10)
  })

  test('with end_turn false can be taken up by another model', async () => {
    const box = await sandbox(open('Looking.'), call('glob', { pattern: '*' }))
    box.model.mayRewrite('model')
    box.config("agent.on('request', function(r) if #r.messages > 1 then return { model = 'lab/m' } end end)", {
      api: 'anthropic',
    })
    await turn(box, 'openai')
    expect(box.model.requests.map(({ path }) => path)).toEqual(['/v1/responses', '/v1/messages', '/v1/messages'])
    expectValid(box)
  })

  test.each([
    ['a new phase', (event) => ({ ...event, item: event.item && { ...event.item, phase: 'aside' } })],
    [
      'a new id in every event',
      (event, index) => ({
        ...event,
        item: event.item && { ...event.item, id: `id${index}` },
        item_id: event.item_id && `id${index}`,
      }),
    ],
  ])('with %s is one reply', async (_, change) => {
    const box = await sandbox(changed({ reasoning: 'Hm.', text: ['One ', 'reply.'] }, change))
    expect((await turn(box, 'openai')).stdout).toBe('One reply.\n')
  })
})

describe('reasoning', () => {
  test.each([
    ['anthropic/claude-opus-4-8', 'default', { thinking: { type: 'adaptive', display: 'summarized' } }],
    ['anthropic/claude-opus-4-8', 'off', { thinking: { type: 'disabled' } }],
    ['anthropic/claude-opus-4-8', 'xhigh', { output_config: { effort: 'xhigh' } }],
    ['anthropic/claude-opus-4-6', 'xhigh', { output_config: { effort: 'high' } }],
    ['anthropic/claude-haiku-4-5', 'default', { thinking: { budget_tokens: 8192 } }],
    ['openrouter/anthropic/claude-opus-4.8', 'default', { reasoning_effort: 'high' }],
    ['openai', 'max', { reasoning: { effort: 'max' } }],
    ['openai/gpt-5.4', 'default', { reasoning: { effort: 'medium', summary: 'auto' } }],
    ['openai/gpt-5.5', 'max', { reasoning: { effort: 'xhigh' } }],
    ['openai/gpt-6.3-astra', 'off', { reasoning: { effort: 'low' } }],
    ['groq', 'max', { reasoning_effort: 'high' }],
    ['google', 'default', { generationConfig: { thinkingConfig: { includeThoughts: true } } }],
    ['google/gemini-3.8-flash', 'max', { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } }],
  ])('%s at %s is sent %j', async (model, level, fields) => {
    const box = await sandbox()
    box.config("agent.set_options { reasoning = 'low' }")
    await turn(box, model, '--reasoning', level)
    expect(box.model.last.body).toMatchObject(fields)
  })

  test.each([
    ['off', 'Reasoning is mandatory for this endpoint and cannot be disabled.', 'low', ['none']],
    ['max', 'Invalid reasoning_effort', 'high', ['max', 'xhigh']],
    ['high', 'Unsupported parameter: reasoning_effort', undefined, ['high']],
  ])('an unknown model that refuses %s gets the nearest level from then on', async (level, said, taken, tried) => {
    const box = await sandbox()
    box.model.mayRewrite('reasoning')
    const replies = [call('glob', { pattern: '*' }), 'Done.']
    box.model.otherwise = ({ body }) => (body.reasoning_effort === taken ? replies.shift() : refusal(said))
    await turn(box, 'openrouter/acme/new', '--reasoning', level)
    expect(box.model.requests.map(({ body }) => body.reasoning_effort)).toEqual([...tried, taken, taken])
  })

  test('--reasoning names the levels when it is given another', async () => {
    const { stderr } = await (await sandbox()).ask('go', '--reasoning', 'most')
    expect(stderr).toContain('--reasoning must be one of default, off, low, medium, high, xhigh, max, not "most".')
  })
})
