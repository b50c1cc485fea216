import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { loopback } from '../../support/loopback.js'
import { call } from '../../support/model.js'
import { sandbox, turnEnd } from '../../support/sandbox.js'
import { chatChunk, encodeReply } from '../../support/wire.js'

const KEY = 'search-key-0123456789'
const PAGE = { title: 'Moon', url: 'https://example.com/moon' }
const search = (query = 'a & b') => call('web_search', { query })
const setup = (fields) => `require('rille.search').setup { ${fields} }\n`
const allow = (url) => `agent.add_permissions { allow = { 'web_search:${new URL(url).host}' } }`

describe('a service', () => {
  async function served(service, answers, rules = allow) {
    const box = await sandbox()
    const seen = []
    const url = await loopback(async (request, response) => {
      seen.push({ url: request.url, headers: request.headers, body: await text(request) })
      const [status, body, headers] = answers.shift()
      response.writeHead(status, headers).end(JSON.stringify(body))
    })
    box.env.SEARCH_KEY = KEY
    box.config(setup(`service = '${service}', url = '${url}/s', api_key_env = 'SEARCH_KEY'`) + rules(url))
    return { box, seen }
  }
  const results = [{ ...PAGE, content: 'It is\nround.' }]

  test.each([
    [
      'brave',
      { web: { results: [{ ...PAGE, description: 'It is round.' }] } },
      { url: '/s?count=8&q=a%20%26%20b&text_decorations=false', headers: { 'x-subscription-token': KEY } },
    ],
    [
      'tavily',
      { results },
      { url: '/s', body: expect.stringContaining('"query":"a & b"'), headers: { authorization: `Bearer ${KEY}` } },
    ],
    ['searxng', { results }, { url: '/s?format=json&q=a%20%26%20b' }],
  ])('%s gives text with addresses', async (service, answer, request) => {
    const { box, seen } = await served(service, [[200, answer]])
    expect(await box.results([search()])).toEqual([`1. Moon\n${PAGE.url}\nIt is round.`])
    expect(seen).toMatchObject([request])
  })

  test('a failure names its cause, and no result holds the key', async () => {
    const { box } = await served('tavily', [
      [401, { detail: `Bad key ${KEY}` }],
      [302, '', { location: '/other' }],
      [200, 'a page'],
      [200, { results: [] }],
    ])
    box.write({ env: KEY })
    expect(
      await box.results([call('read', { path: 'env' }), search('a'), search('b'), search('c'), search('d')]),
    ).toEqual(
      [
        /masked by Rille/,
        /status 401.*Bad key/,
        /redirects to/,
        /did not answer with search results/,
        /^Nothing was found/,
      ].map((each) => expect.stringMatching(each)),
    )
    expect(box.model.last.raw).not.toContain(KEY)
    box.env.SEARCH_KEY = ''
    expect(await box.results([search()])).toEqual(['tavily needs a key: set SEARCH_KEY.'])
  })

  test('a host that is not allowed hears nothing', async () => {
    const denied = (url) => `${allow(url)} agent.add_permissions { deny = { 'network:127.0.0.1' } }`
    for (const rules of [() => '', denied]) {
      const { box, seen } = await served('brave', [], rules)
      box.model.reply(search())
      await box.ask('go')
      expect(box.model.last.results[0]).toContain('127.0.0.1')
      expect(seen).toEqual([])
    }
  })

  test('it is off until set up, and a wrong setup is named', async () => {
    const box = await sandbox()
    await box.ask('go')
    expect(box.model.last.tools).not.toContain('web_search')
    box.config(setup("service = 'bing'"))
    expect((await box.ask('go')).stderr).toContain('one of: brave, provider, searxng, tavily')
  })
})

describe("the provider's own search", () => {
  const data = (value) => `data: ${JSON.stringify(value)}\n\n`
  const block = (index, content_block) =>
    data({ type: 'content_block_start', index, content_block }) + data({ type: 'content_block_stop', index })
  const item = { type: 'web_search_call', id: 'ws', status: 'completed', action: { type: 'search', query: 'q' } }
  const CASES = {
    anthropic: [
      '/messages',
      { type: 'web_search_20250305', name: 'web_search' },
      block(7, { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'q' } }) +
        block(8, {
          type: 'web_search_tool_result',
          tool_use_id: 's',
          content: [{ type: 'web_search_result', ...PAGE, encrypted_content: 'x' }],
        }),
    ],
    'openai-responses': [
      '/responses',
      { type: 'web_search' },
      ['added', 'done']
        .map((stage) => data({ type: `response.output_item.${stage}`, output_index: 7, item }))
        .join('') +
        data({
          type: 'response.output_text.annotation.added',
          annotation: { type: 'url_citation', ...PAGE, start_index: 0, end_index: 1 },
        }),
    ],
    google: [
      ':streamGenerateContent',
      { googleSearch: {} },
      data({
        candidates: [{ groundingMetadata: { groundingChunks: [{ web: { uri: PAGE.url, title: PAGE.title } }] } }],
      }),
    ],
    'openai-chat': [
      '/chat',
      { type: 'openrouter:web_search' },
      chatChunk({ annotations: [{ type: 'url_citation', url_citation: PAGE }] }),
    ],
  }

  async function searching(api, { catalog = '', isAllowed = true } = {}) {
    const box = await sandbox(search())
    const provider = `agent.add_provider { name = 'web', api = '${api}', base_url = '${box.model.url}', ${catalog} }\n`
    box.config(
      provider + setup("service = 'provider', model = 'web/gemini-3-flash'") + (isAllowed ? allow(box.model.url) : ''),
    )
    return box
  }

  test.each(Object.keys(CASES))('%s gives its answer and sources, and is counted', async (api) => {
    const [path, tool, found] = CASES[api]
    const box = await searching(api, { catalog: api === 'openai-chat' ? "catalog = 'openrouter'" : '' })
    const events = encodeReply(path, { text: 'It is round.', calls: [], usage: { input: 5000, output: 10 } })
    box.model.reply({ events: events.toSpliced(1, 0, found) })
    const run = await box.ask('go', '--json')
    expect(box.model.last.results).toEqual([`It is round.\n\nSources:\n- Moon: ${PAGE.url}`])
    expect(box.model.requests[1].body.tools).toMatchObject([tool])
    expect(turnEnd(run).usage.input).toBe(5200)
  })

  test.each([
    ['anthropic', false, '127.0.0.1'],
    ['openai-chat', true, 'has no web search of its own'],
  ])('%s is not asked without leave, or without a search', async (api, isAllowed, cause) => {
    const box = await searching(api, { isAllowed })
    await box.ask('go')
    expect(box.model.last.results[0]).toContain(cause)
    expect(box.model.requests).toHaveLength(2)
  })
})
