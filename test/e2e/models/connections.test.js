import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { describe, expect, test } from 'vitest'
import { loopback } from '../../support/loopback.js'
import { call } from '../../support/model.js'
import { onCleanUp, sandbox } from '../../support/sandbox.js'
import { APIS, encodeReply } from '../../support/wire.js'

const eventsFor = ({ path }) => encodeReply(path, { text: 'Hi.', calls: [], usage: { input: 1, output: 1 } })

describe.each(APIS)('%s', (api) => {
  test('pings and empty events are skipped, wherever they come', async () => {
    const pings = 'data:\n\ndata: \r\n\r\nevent: ping\ndata: 12:00\n\ndata: {"type": "ping"}\n\ndata: ping\n\n'
    const box = await sandbox((request) => ({ events: [pings, ...eventsFor(request).map((event) => event + pings)] }))
    box.config('', { api })
    expect([(await box.ask('go')).stdout, box.model.requests.length]).toEqual(['Hi.\n', 1])
  })

  test("a base_url's query is kept", async () => {
    const box = await sandbox()
    box.config('', { api })
    expect((await box.ask('go', '--base-url', `${box.model.url}?api-version=1`)).stdout).toBe('Done.\n')
    expect(box.model.last.path).toMatch(/^\/v1\/[^?]+\?(alt=sse&)?api-version=1$/)
  })

  test('a 307 is followed, and the key stays with its origin', async () => {
    const box = await sandbox()
    const keys = []
    const moved = await loopback(({ url, headers }, response) => {
      keys.push(JSON.stringify(headers).includes('made-up'))
      const location = keys.length === 1 ? url : new URL(url, box.model.url).href
      response.writeHead(307, { location }).end()
    })
    box.config(`agent.add_provider { name = 'far', api = '${api}', base_url = '${moved}/v1', api_key = 'made-up' }`)
    expect((await box.ask('go', '--model', 'far/m')).stdout).toBe('Done.\n')
    expect([...keys, JSON.stringify(box.model.last.headers).includes('made-up')]).toEqual([true, true, false])
    box.model.reply({ status: 401 })
    expect((await box.ask('go', '--model', 'far/m')).stderr).toContain(`redirected to ${new URL(box.model.url).origin}`)
  })
})

test('pings are a sign of life', async () => {
  const box = await sandbox((request) => ({
    events: [...Array(25).fill('data:\n\n'), ...eventsFor(request)],
    gapMs: 100,
  }))
  box.config('agent.set_options { stall_timeout_ms = 1500 }')
  expect((await box.ask('go')).stdout).toBe('Hi.\n')
})

test.each([
  ['Country, region, or territory not supported', false],
  ['Your API key lacks permission', true],
])('a 403 that says "%s" blames the key: %s', async (message, isKey) => {
  const { stderr } = await (await sandbox({ status: 403, error: { message } })).ask('go')
  expect([stderr.includes(message), stderr.includes('check its api_key')]).toEqual([true, isKey])
})

test('a SOCKS proxy carries the request', async () => {
  const box = await sandbox()
  const hosts = []
  const proxy = createServer(async (socket) => {
    socket.on('error', () => {})
    await once(socket, 'data')
    socket.write(Buffer.from([5, 0]))
    const [request] = await once(socket, 'data')
    hosts.push(request.subarray(5, -2).toString())
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
    const model = connect(new URL(box.model.url).port, '127.0.0.1').on('error', () => {})
    socket.pipe(model).pipe(socket)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onCleanUp(() => proxy.close())
  const env = { ALL_PROXY: `socks5h://127.0.0.1:${proxy.address().port}` }
  const { stdout } = await box.run(['-p', '--base-url', 'http://model.invalid/v1', 'hi'], { env })
  expect([stdout, hosts]).toEqual(['Done.\n', ['model.invalid']])
})

test.each([
  [
    'ollama/m',
    {
      '/api/ps': {
        models: [
          { name: 'other', context_length: 1e6 },
          { name: 'm:latest', context_length: 9000 },
        ],
      },
    },
  ],
  ['llamacpp/m', { '/props': { default_generation_settings: { n_ctx: 9000 } } }],
  ['openrouter/acme/new', { '/v1/models/acme/new/endpoints': { data: { endpoints: [{ context_length: 9000 }] } } }],
])('the window of %s is asked of its server, and compaction comes in time', async (model, facts) => {
  const box = await sandbox({ ...call('read', { path: 'a' }), usage: { input: 8500, output: 1 } }, 'The summary.')
  box.write({ a: 'Long ago. '.repeat(500) })
  box.model.facts = facts
  box.model.mayRewrite('compaction')
  await box.run(['-p', '--model', model, '--base-url', box.model.url, 'go'], { env: { OPENROUTER_API_KEY: 'made-up' } })
  expect(box.model.last.raw).toContain('The summary.')
})
