import { utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { loopback } from '../../support/loopback.js'
import { call } from '../../support/model.js'
import { PNGS } from '../../support/pictures.js'
import { jsonLines, sandbox } from '../../support/sandbox.js'
import { openChat } from '../../support/terminal.js'

const SAVED = '~/.local/share/rille/catalog.jsonl'

const NOVA = {
  reasoning: true,
  tool_call: true,
  modalities: { input: ['text'], output: ['text'] },
  limit: { context: 500_000, input: 400_000, output: 20_000 },
  cost: {
    ...{ input: 2, output: 10, cache_read: 0.5 },
    tiers: [{ input: 4, output: 20, tier: { type: 'context', size: 272_000 } }],
    context_over_200k: { input: 4, output: 20 },
  },
}

const CATALOG = {
  openai: {
    models: {
      nova: NOVA,
      older: { ...NOVA, cost: { ...NOVA.cost, tiers: undefined } },
      retired: { ...NOVA, status: 'deprecated' },
      odd: { ...NOVA, cost: { input: -1, output: 'free' } },
    },
  },
  xai: { models: { nova: { ...NOVA, cost: { input: 7, output: 7 } } } },
}

/** A provider `new` that serves a model that the bundled data lacks, and a mirror of the catalog. */
async function setUp({ api = 'openai-chat', catalog = 'openai', facts = '', address } = {}) {
  const box = await sandbox()
  const mirror = { status: 200, body: JSON.stringify(CATALOG), asked: [] }
  mirror.url = await loopback((request, response) => {
    mirror.asked.push(request)
    response.writeHead(mirror.status).end(mirror.body)
  })
  box.config(`agent.add_provider { name = 'new', api = '${api}', base_url = '${address ?? box.model.url}', api_key = 'sk-made-up',
      catalog = '${catalog}', models = { { id = 'nova', ${facts} } } }
    agent.set_model 'new/nova' agent.set_options { catalog_url = '${mirror.url}/api.json' }`)
  // The scripted model is the proxy too, so a made-up host leads nowhere else.
  if (address) box.env.HTTP_PROXY = new URL(box.model.url).origin
  return { box, mirror, update: () => box.run(['models', 'update']) }
}

async function costOf(box, usage, model = 'nova') {
  box.model.reply({ text: 'Done.', usage })
  const { stdout } = await box.ask('go', '--json', '--model', `new/${model}`)
  return jsonLines(stdout).find((event) => event.message?.usage).message.usage.cost
}

test('--max-cost names the update, and after it a new model has its prices', async () => {
  const { box, mirror, update } = await setUp()
  const refused = await box.ask('go', '--max-cost', '1')
  expect([refused.status, mirror.asked]).toEqual([2, []])
  expect(refused.stderr).toContain('Run rille models update')

  expect(await update()).toMatchObject({ status: 0, stderr: 'The catalog now has 4 models of 2 providers.\n' })
  expect(mirror.asked.map(({ url, headers }) => [url, headers.authorization])).toEqual([['/api.json', undefined]])
  expect((await box.ask('go', '--max-cost', '1')).status).toBe(0)
  expect(await costOf(box, { input: 250_000, cached: 50_000, output: 1000 })).toBeCloseTo(0.435)
  expect(await costOf(box, { input: 300_000, output: 1000 })).toBeCloseTo(1.22)
  expect(await costOf(box, { input: 250_000, output: 1000 }, 'older')).toBeCloseTo(1.02)
  expect(await costOf(box, { input: 1000, output: 1000 }, 'gpt-4o')).toBeCloseTo(0.0125)
  expect(await costOf(box, { input: 1000, output: 1000 }, 'odd')).toBe(null)
})

test.each([
  ['the config outranks the catalog', { facts: 'cost = { input = 1, output = 1 }' }, 0.3],
  ["the bundled data's id for a provider still works", { catalog: 'x-ai' }, 2.1],
])('%s', async (_, provider, cost) => {
  const { box, update } = await setUp(provider)
  await update()
  expect(await costOf(box, { input: 299_000, output: 1000 })).toBeCloseTo(cost)
})

test("the catalog's output limit, images and price step shape the requests", async () => {
  const { box, update } = await setUp({ api: 'anthropic' })
  await update()
  box.write({ 'a.png': PNGS[0] })
  box.model.mayRewrite('compaction')
  box.model.reply(call('read', { path: 'a.png' }), {
    ...call('glob', { pattern: '*' }),
    usage: { input: 250_000, output: 10 },
  })
  await box.ask('go')
  expect(box.model.requests[0].body.max_tokens).toBe(20_000)
  expect(box.model.requests[1].raw).not.toContain('"type":"image"')
  expect(box.model.requests.slice(1, 3).map(({ raw }) => /summary/i.test(raw))).toEqual([false, true])
})

test('a bad download leaves the old catalog, and a damaged catalog stops nothing', async () => {
  const { box, mirror, update } = await setUp()
  await update()
  const before = box.read(SAVED)
  for (const [status, body, cause] of [
    [503, '{}', 'it answered 503'],
    [200, '<html>', 'its answer is not JSON'],
    [200, '{"openai":{"models":{"a":null}},"b":null}', 'it has no models'],
    [200, ' '.repeat(50_000_001), 'over 50 MB'],
  ]) {
    Object.assign(mirror, { status, body })
    expect(await update()).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) })
    expect(box.read(SAVED)).toBe(before)
  }
  box.write({ [SAVED]: before.slice(0, 60) })
  expect(await costOf(box, { input: 1000, output: 1000 })).toBe(null)

  mirror.body = JSON.stringify(CATALOG)
  box.write({ [SAVED]: '{"version":2}\n' })
  expect((await update()).stderr).toContain('upgrade Rille')
  expect(box.read(SAVED)).toBe('{"version":2}\n')
})

test('the chat offers the update once, and /model update takes effect at once', async () => {
  const { box, mirror } = await setUp({ address: 'http://models.test/v1' })
  box.model.reply('First.', 'Second.')
  const chat = await openChat(box)
  chat.send('one')
  await chat.shows('/model update')
  chat.send('two')
  await chat.settlesOn('Second.')
  expect([chat.text.match(/is unknown/g).length, mirror.asked]).toEqual([1, []])
  chat.send('/model update')
  await chat.shows('The catalog now has 4 models')
  chat.send('/lua table.concat(agent.get_models(), " ")')
  await chat.shows('new/older')
  await chat.shows('of 400k')
  expect(chat.text).not.toContain('new/retired')
})

test('a headless run mentions the update only for a long conversation with a hosted model', async () => {
  const mentions = async (box, input, ...flags) => {
    box.model.reply({ text: 'Done.', usage: { input, output: 10 } })
    const { status, stderr } = await box.ask('go', '--model', 'new/newer', ...flags)
    expect(status).toBe(0)
    return stderr.includes('rille models update')
  }
  const { box, update } = await setUp({ address: 'http://models.test/v1' })
  expect(await mentions(box, 100)).toBe(false)
  expect(await mentions(box, 60_000)).toBe(true)
  expect(await mentions(box, 60_000, '--base-url', box.model.url)).toBe(false)
  await update()
  expect(await mentions(box, 60_000)).toBe(false)
  utimesSync(box.path(SAVED), 0, 0)
  expect(await mentions(box, 60_000)).toBe(true)
})

const PAGES = {
  '/chat/models': {
    data: [
      { id: 'm' },
      { id: 'routed', context_length: 8000, pricing: { prompt: '0.0000003', completion: '0.000001' } },
    ],
  },
  '/claude/v1/models?limit=1000': { data: [{ id: 'c1', max_input_tokens: 200_000 }], has_more: true, last_id: 'c1' },
  '/claude/v1/models?limit=1000&after_id=c1': { data: [{ id: 'c2' }], has_more: false, last_id: 'c2' },
  '/gemini/models?pageSize=1000': {
    models: [{ name: 'models/e', supportedGenerationMethods: ['embedContent'] }],
    nextPageToken: 't',
  },
  '/gemini/models?pageSize=1000&pageToken=t': { models: [{ name: 'models/g', inputTokenLimit: 1_000_000 }] },
}

test('rille models lists every page of each provider that is set up, and names one that fails', async () => {
  const box = await sandbox()
  const keys = new Set()
  const url = await loopback(({ url, headers }, response) => {
    keys.add(`${url.split('/')[1]} ${headers.authorization ?? headers['x-api-key'] ?? headers['x-goog-api-key']}`)
    response.writeHead(PAGES[url] ? 200 : 401).end(JSON.stringify(PAGES[url]))
  })
  const add = (name, api, more = '') =>
    `agent.add_provider { name = '${name}', api = '${api}', base_url = '${url}/${name}', api_key = 'key-${name}', ${more} }`
  const config = [
    add('chat', 'openai-chat', "models = { { id = 'm', context_window = 64000, cost = { input = 3, output = 15 } } }"),
    add('claude', 'anthropic'),
    add('gemini', 'google'),
    add('down', 'openai-responses'),
    "agent.set_model 'chat/m'",
  ].join('\n')
  // A preset that was asked by mistake would fail here, before it reached its real address.
  const fence = `const http = require('node:http'), { request } = http
    http.request = (url, ...rest) => url.origin === '${url}' ? request(url, ...rest) : require('node:assert').fail(url.href)`
  box.write({
    '~/.config/rille/config.lua': config,
    '~/fence.cjs': `${fence}\nrequire('node:https').request = http.request`,
  })
  box.env.NODE_OPTIONS = `--require ${box.path('~/fence.cjs')}`

  const { status, stdout, stderr } = await box.run(['models'])
  expect(stdout.split('\n').map((line) => line.replace(/ +/g, ' '))).toEqual([
    'Model Window Input/M Output/M',
    'chat/m 64,000 $3 $15 in use',
    'chat/routed 8,000 $0.3 $1',
    'claude/c1 200,000 ? ?',
    'claude/c2 ? ? ?',
    'gemini/g 1,000,000 ? ?',
    '',
  ])
  expect([status, stderr]).toEqual([1, 'rille: Cannot list the models of down: it answered 401\n'])
  expect([...keys].sort()).toEqual([
    'chat Bearer key-chat',
    'claude key-claude',
    'down Bearer key-down',
    'gemini key-gemini',
  ])

  keys.clear()
  expect(JSON.parse((await box.run(['models', 'gemini', '--json'])).stdout)).toEqual([
    { provider: 'gemini', models: [{ id: 'g', context_window: 1_000_000, in_use: false }] },
  ])
  expect(keys.size).toBe(1)
  expect((await box.run(['models', 'ROUT'])).stdout).toMatch(/^Model.*\nchat\/routed.*\n$/)
  expect((await box.run(['models', 'updat'])).stderr).toMatch(/No model matches "updat"\. Did you mean.*update/)
})

test.each([
  [['models', 'are', 'slow'], 'The chat needs a terminal'],
  [['model', 'update'], 'Did you mean: rille models update?'],
  [['models', 'update', 'now'], 'Usage: rille models'],
])('rille %j asks nobody', async (words, message) => {
  const { box, mirror } = await setUp()
  expect(await box.run(words)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) })
  expect([mirror.asked, box.model.requests]).toEqual([[], []])
})
