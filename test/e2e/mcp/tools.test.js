import { join } from 'node:path'
import { expect, test } from 'vitest'
import { call } from '../../support/model.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

const SCRIPTED = join(ROOT, 'test', 'support', 'mcp-scripted.mjs')
const AUTO = ['--mode', 'auto']

async function withServer(script, { name = 'hub', lua = '', api } = {}) {
  const box = await sandbox()
  box.write({ '~/server.json': JSON.stringify(script) })
  box.config(
    `agent.add_mcp_server { name = '${name}', command = 'node', args = { '${SCRIPTED}', '~/server.json' } } ${lua}`,
    { api },
  )
  return box
}

const tool = (name, inputSchema = { type: 'object' }) => ({ name, inputSchema })
const small = (count) => Array.from({ length: count }, (_, index) => tool(`t${index}`))
const ofServer = (box) => box.model.last.tools.filter((name) => name.startsWith('hub__'))
const use = (name, args) => call('use_tool', { name, args })

const large = (count) =>
  Array.from({ length: count }, (_, index) => ({
    name: `update_project_record_${index}`,
    description: `${index === 77 ? 'Refunds an invoice.' : 'Changes a record.'} ${'It says a lot. '.repeat(30)}`,
    inputSchema: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
  }))
const record = (index) => `hub__update_project_record_${index}`

test.each([200, 1000])('with %i tools the first request is under 15,000 bytes', async (count) => {
  const box = await withServer({ tools: large(count), instructions: 'Be kind. '.repeat(400) })
  await box.ask('hi')
  const { raw, tools } = box.model.last
  expect(Buffer.byteLength(raw)).toBeLessThan(15_000)
  expect(tools.slice(-2)).toEqual(['find_tools', 'use_tool'])
  expect(raw).toMatch(count === 200 ? /update_project_record_199/ : /and \d+ more/)
})

test('a tool is found and used; handlers, rules and events get its real name, and the model its own call', async () => {
  const lua = `agent.add_permissions { allow = { '${record(77)}' }, deny = { '${record(1)}' } }
    agent.del_tool '${record(4)}'
    agent.on('tool_call', function(call) if call.name == '${record(2)}' then return { block = 'id ' .. call.args.id } end end)`
  const box = await withServer({ tools: large(200), instructions: 'Ids start at 1.' }, { lua })
  const calls = [77, 1, 2, 3, 4].map((index) => use(record(index), { id: 5 }))
  box.model.reply(call('find_tools', { query: 'refund invoices' }), ...calls)
  const { stderr } = await box.ask('go')
  const [found, ...results] = box.model.last.results
  expect(found).toMatch(/^hub__update_project_record_77: Refunds.*"required":\["id"\].*Ids start at 1\./s)
  expect(results).toEqual([
    'update_project_record_77 {"id":5}',
    expect.stringContaining(`'${record(1)}' denies it`),
    'Blocked: id 5',
    expect.stringContaining(`allow = { '${record(3)}' }`),
    expect.stringMatching(/There is no tool "hub__update_project_record_4".*find_tools/),
  ])
  expect(stderr).toContain(`${record(77)} id: 5`)
  await box.ask('and on', '-c')
  const sent = box.model.last.body.messages.flatMap(({ tool_calls = [] }) => tool_calls)
  expect(sent[1].function).toEqual({ name: 'use_tool', arguments: JSON.stringify(calls[0].calls[0].args) })
})

test('use_tool takes quoted or unnested arguments, and drops none', async () => {
  const box = await withServer({ tools: small(2) }, { lua: 'agent.set_options { tool_catalog_chars = 0 }' })
  const calls = [
    use('hub__t0', '{"a":1}'),
    call('use_tool', { name: 'hub__t0', a: 1 }),
    call('hub__t0', { a: 1 }),
    use('hub__t1'),
    call('use_tool', { name: 'hub__t0', args: { a: 1 }, b: 2 }),
    use('hub__t0', '{'),
  ]
  expect(await box.results(calls, ...AUTO)).toEqual([
    ...Array(3).fill('t0 {"a":1}'),
    't1 {}',
    ...Array(2).fill(expect.stringMatching(/args/)),
  ])
})

test.each([
  ['openai-chat', true],
  ['anthropic', false],
])('140 small tools on %s', async (api, isCatalog) => {
  const box = await withServer({ tools: small(140) }, { api })
  await box.ask('hi')
  expect([box.model.last.tools.includes('use_tool'), ofServer(box).length]).toEqual([isCatalog, isCatalog ? 0 : 140])
})

test('a name that Gemini refuses is never sent as a function, and its rules hold', async () => {
  const lua = `agent.add_permissions { allow = { '3d__*' } }`
  const box = await withServer({ tools: [tool('render')] }, { name: '3d', api: 'google', lua })
  box.model.reply(use('3d__render', { a: 1 }))
  await box.ask('go')
  const { tools, contents } = box.model.last.body
  const { name, response } = contents.at(-1).parts[0].functionResponse
  expect(tools[0].functionDeclarations.filter(({ name }) => /^\d/.test(name))).toEqual([])
  expect([name, response.content]).toEqual(['use_tool', 'render {"a":1}'])
})

test('a schema that the Gemini adapter cannot convert fails no request', async () => {
  const odd = [{ $ref: '#/properties/a' }, { enum: ['a', 1, {}] }, { const: { a: 1 } }]
  const tools = odd.map((b, index) => tool(`t${index}`, { type: 'object', properties: { a: { type: 'string' }, b } }))
  const box = await withServer({ tools }, { api: 'google' })
  expect(await box.ask('go')).toMatchObject({ status: 0, stdout: 'Done.\n' })
})

test('an odd tool is mended, put in the catalog or named, and the rest work', async () => {
  const properties = {
    a: { type: 'str', required: true, pattern: '(?P<x>' },
    b: { type: 'array' },
    c: { $ref: '#/$defs/gone' },
    type: 'string',
  }
  const box = await withServer({
    tools: [
      tool('fine'),
      tool('loose', { properties, required: null }),
      { name: 'bare', description: null },
      tool('either', { anyOf: [{ required: ['a'] }, { required: ['b'] }] }),
      tool('spaced', { type: 'object', properties: { 'a b': {} } }),
      tool('text', { type: 'string' }),
      null,
    ],
  })
  box.model.reply(call('hub__loose', { a: 'x', c: 1 }), use('hub__either', { b: 1 }), use('hub__either', {}))
  const { stderr } = await box.ask('go', ...AUTO)
  const { body, results } = box.model.last
  expect(ofServer(box)).toEqual(['hub__fine', 'hub__loose', 'hub__bare'])
  expect(body.tools.find((each) => each.function.name === 'hub__loose').function.parameters).toEqual({
    type: 'object',
    properties: { a: {}, b: { type: 'array', items: {} }, c: {}, type: {} },
  })
  expect(results).toEqual(['loose {"a":"x","c":1}', 'either {"b":1}', expect.stringContaining('Invalid arguments')])
  expect(stderr).toMatch(/hub lists the tool text.*left out.*hub lists a tool with no name/s)
})

test.each([
  ['never advances', { a: { tools: [tool('t1')], nextCursor: 'a' } }],
  ['comes with an empty page', { a: { tools: [], nextCursor: 'b' }, b: { tools: [tool('t1')], nextCursor: null } }],
  ['never ends', { a: { tools: [tool('t1')], nextCursor: 'b' } }],
])('a cursor that %s', async (_, pages) => {
  const box = await withServer({ pages: { '': { tools: [tool('t0')], nextCursor: 'a' }, ...pages } })
  await box.ask('hi')
  expect(ofServer(box)).toEqual(['hub__t0', 'hub__t1'])
})

test('structured content and instructions reach the model, once', async () => {
  const result = (structuredContent, ...texts) => ({
    structuredContent,
    content: texts.map((text) => ({ type: 'text', text })),
  })
  const results = {
    t0: result({ rows: [1, 2] }, 'Found 2.'),
    t1: result({ a: 1, b: 2 }, '{ "b": 2, "a": 1 }'),
    t2: result({ content: 'plain' }, 'plain'),
    t3: result({ result: [{ a: 1 }, 'b'] }, '{"a": 1}', 'b'),
    t4: result({ a: 1 }),
  }
  const box = await withServer({ tools: small(5), results, instructions: 'Ids start at 1.' })
  const calls = Object.keys(results).map((name) => call(`hub__${name}`))
  expect(await box.results(calls, ...AUTO)).toEqual([
    'Found 2.\n{"rows":[1,2]}',
    '{ "b": 2, "a": 1 }',
    'plain',
    '{"a": 1}\nb',
    '{"a":1}',
  ])
  await box.ask('and on', '-c')
  expect(box.model.last.notices('mcp')).toEqual([expect.stringMatching(/server="hub">\nIds start at 1\./)])
})

test('a deny rule holds for a tool whose name had to be changed', async () => {
  const box = await withServer(
    { tools: [tool('del.all')] },
    { lua: "agent.add_permissions { deny = { 'hub__del_all' } }" },
  )
  const [result] = await box.results([({ tools }) => call(tools.find((name) => name.startsWith('hub__')))], ...AUTO)
  expect(result).toContain("the rule 'hub__del_all' denies it")
})

test('a $ref that loops does not keep a tool from being called', async () => {
  const loop = { $ref: '#/$defs/a' }
  const box = await withServer({ tools: [tool('t', { type: 'object', properties: { x: loop }, $defs: { a: loop } })] })
  expect((await box.results([call('hub__t', { x: 1 })], ...AUTO))[0]).toContain('"x":1')
})
