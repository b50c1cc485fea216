import { describe, expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'

const SCHEMA = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false }
const glob = call('glob', { pattern: '*' })

async function withSchema(schema, ...replies) {
  const box = await sandbox(...replies)
  box.write({ 's.json': schema.constructor === Object ? JSON.stringify(schema) : schema })
  return Object.assign(box, { fit: (...flags) => box.ask('count', '--schema', 's.json', ...flags) })
}

test('a reply that does not fit is sent back, and stdout is only the JSON', async () => {
  const box = await withSchema(SCHEMA, glob, 'Three.', '{"n":"3"}', '```json\n{ "n": 3 }\n```')
  box.config("agent.on('turn_start', function() print 'began' end)")
  const { status, stdout, stderr } = await box.fit()
  expect([status, stdout, stderr.match(/began/g).length]).toEqual([0, '{"n":3}\n', 1])
  expect(box.model.last.said.slice(1)).toEqual([expect.stringContaining('not JSON'), expect.stringContaining('n: ')])
})

test('three replies that do not fit exit 1', async () => {
  const box = await withSchema(SCHEMA)
  expect(await box.fit()).toMatchObject({ status: 1, stdout: '' })
  expect(box.model.requests).toHaveLength(3)
  const end = turnEnd(await box.fit('--json'))
  expect([end.status, end.stop_reason, 'output' in end]).toEqual(['failed', 'schema', false])
})

test.each(['null', 'false', '0', '[]'])('%s is an output like any other', async (json) => {
  const box = await withSchema({}, json, json)
  expect((await box.fit()).stdout).toBe(`${json}\n`)
  expect(turnEnd(await box.fit('--json')).output).toEqual(JSON.parse(json))
})

test.each([
  ['a BOM', Buffer.from(`\ufeff${JSON.stringify(SCHEMA)}\r\n`)],
  ['UTF-16', Buffer.from(`\ufeff${JSON.stringify(SCHEMA)}`, 'utf16le')],
  [
    'keys named like keywords',
    { properties: { type: { type: 'string' }, required: { type: 'boolean' }, pattern: {} } },
  ],
  [
    'examples that look like schemas',
    { ...SCHEMA, default: { type: 'cat' }, examples: [{ type: 'dog' }], 'x-ui': { type: 'slider' } },
  ],
  ['recursion', { properties: { n: { $ref: '#/$defs/n' }, next: { $ref: '#' } }, $defs: { n: { type: 'integer' } } }],
])('a schema may have %s', async (_, schema) => {
  expect(await (await withSchema(schema, '{"n":3}')).fit()).toEqual({ status: 0, stdout: '{"n":3}\n', stderr: '' })
})

test.each([
  ['{"type":', 'is not JSON'],
  [{ requried: ['n'] }, 'a slip for "required"'],
])('the schema %j exits 2 before any request', async (schema, words) => {
  const box = await withSchema(schema)
  const { status, stderr } = await box.fit()
  expect([status, box.model.requests]).toEqual([2, []])
  expect(stderr).toMatch(/^rille: The schema in \S+s\.json .*\n$/)
  expect(stderr).toContain(words)
})

test.each(['/goal fix', '!touch made'])('%s is refused, since it gives no reply to check', async (prompt) => {
  const box = await withSchema(SCHEMA)
  const { status, stderr } = await box.ask(prompt, '--schema', 's.json')
  expect(stderr).toContain('A schema needs a message')
  expect([status, box.model.requests, box.exists('made')]).toEqual([2, [], false])
})

test("a sub-agent is not held to its parent's schema", async () => {
  const box = await withSchema(SCHEMA, call('task', { prompt: 'look' }), 'Three.', '{"n":3}')
  expect((await box.fit('--model', 'lab/gpt-4o')).stdout).toBe('{"n":3}\n')
  expect(box.model.requests.map(({ body }) => 'response_format' in body)).toEqual([true, false, true])
})

describe("the provider's structured output", () => {
  const formatOf = ({ body }) =>
    body.response_format?.json_schema ??
    body.text?.format ??
    body.output_config?.format ??
    body.generationConfig?.responseSchema
  const used = (box) => box.model.requests.map((request) => formatOf(request) !== undefined)

  test.each([
    ['openai-chat', 'gpt-4o', { strict: true, schema: SCHEMA }],
    ['openai-responses', 'gpt-5', { strict: true, schema: SCHEMA }],
    ['anthropic', 'claude-sonnet-4-5', { schema: SCHEMA }],
    ['google', 'gemini-3-pro', { required: ['n'] }],
  ])('is used over %s, leaves the tools alone, and is still checked', async (api, id, format) => {
    const box = await withSchema(SCHEMA, glob, '{"n":1.5}', '{"n":3}')
    box.config('', { api })
    expect(await box.fit('--model', `lab/${id}`)).toMatchObject({ status: 0, stdout: '{"n":3}\n' })
    expect(box.model.requests.map(formatOf)).toMatchObject([format, format, format])
    expect(box.model.last.raw).not.toMatch(/"name":"json"|"tool_choice":\{"type":"any"/)
  })

  /** As Pydantic writes a nested model with an enum and an optional field. */
  const nested = (more) => ({
    $defs: {
      Level: { enum: ['low', 'high'], title: 'Level', type: 'string' },
      Finding: {
        properties: {
          level: { $ref: '#/$defs/Level', default: 'low' },
          line: { anyOf: [{ type: 'integer' }, { type: 'null' }], default: null, title: 'Line' },
          ...more,
        },
        title: 'Finding',
        type: 'object',
      },
    },
    properties: { findings: { items: { $ref: '#/$defs/Finding' }, title: 'Findings', type: 'array' } },
    required: ['findings'],
    title: 'Review',
    type: 'object',
  })

  test.each([
    ['openai-chat', 'gpt-4o'],
    ['openai-responses', 'gpt-5'],
    ['anthropic', 'claude-sonnet-4-5'],
    ['google', 'gemini-3-pro'],
  ])("carries a Pydantic model's parts over %s", async (api, id) => {
    const reply = '{"findings":[{"level":"high","line":null}]}'
    const box = await withSchema(nested(), reply, reply)
    box.config('', { api })
    expect(await box.fit('--model', `lab/${id}`)).toMatchObject({ status: 0, stdout: `${reply}\n` })
    const sent = JSON.stringify(formatOf(box.model.last))
    for (const part of ['["low","high"]', '"line"', 'null']) expect(sent).toContain(part)
    box.write({ 's.json': JSON.stringify(nested({ cause: { $ref: '#/$defs/Finding' } })) })
    expect(await box.fit('--model', `lab/${id}`)).toMatchObject({ status: 0, stdout: `${reply}\n` })
  })

  test('is not strict for a schema that OpenAI would refuse as such', async () => {
    const box = await withSchema({ ...SCHEMA, required: [] }, '{}')
    await box.fit('--model', 'lab/gpt-4o')
    expect(formatOf(box.model.last).strict).toBe(false)
  })

  test('is left out where it would silence tools or empty a map', async () => {
    const box = await withSchema(SCHEMA)
    box.model.otherwise = '{"n":3}'
    await box.fit()
    await box.fit('--tools', '')
    box.write({ 's.json': JSON.stringify({ type: 'object', additionalProperties: { type: 'integer' } }) })
    await box.fit('--tools', '')
    expect(used(box)).toEqual([false, true, false])
  })

  test('is given up for good when the provider refuses it', async () => {
    const box = await withSchema(SCHEMA, { status: 400, error: { message: 'Not supported here' } }, glob, '{"n":3}')
    const result = await box.fit('--model', 'lab/gpt-4o')
    expect(result).toEqual({ status: 0, stdout: '{"n":3}\n', stderr: expect.stringContaining('Not supported here') })
    expect(used(box)).toEqual([true, false, false])
  })

  test('lasts while the schema does, and never starts in mid-conversation', async () => {
    const box = await withSchema(SCHEMA)
    box.model.otherwise = '{"n":3}'
    box.model.mayRewrite('schema')
    await box.fit('--model', 'lab/gpt-4o')
    await box.fit('-c', '--model', 'lab/gpt-4o')
    await box.ask('thanks', '-c', '--model', 'lab/gpt-4o')
    await box.fit('-c', '--model', 'lab/gpt-4o')
    expect(used(box)).toEqual([true, true, false, false])
  })
})

test('a number that JSON cannot give back does not fit', async () => {
  const box = await withSchema({ properties: { n: { type: 'number' } } }, '{"n":1e999}', '{"n":3}')
  expect(await box.fit()).toMatchObject({ status: 0, stdout: '{"n":3}\n' })
})
