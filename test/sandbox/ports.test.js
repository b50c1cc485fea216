import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { networkInterfaces } from 'node:os'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { gateway } from '../support/gateway.js'
import { freePort, loopback } from '../support/loopback.js'
import { bash, call } from '../support/model.js'
import { onCleanUp, sandbox } from '../support/sandbox.js'

const SANDBOX = ['--mode', 'sandbox']
const ASKS = expect.stringContaining('needs approval')
const hasIPv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'))

const FILES = {
  // It answers with its port, and /quit closes the listener while the process goes on.
  'web.cjs': `const [port, host = '127.0.0.1'] = process.argv.slice(2)
    const server = require('http').createServer(({ url }, response) => {
      response.setHeader('connection', 'close').end('inside ' + port)
      if (url === '/quit') server.close()
    }).listen(port, host, () => require('fs').writeFileSync('up-' + port, ''))
    setInterval(() => {}, 1000)`,
  // It reads nothing until it is told to.
  'slow.cjs': `const { existsSync, writeFileSync } = require('fs')
    require('net').createServer({ pauseOnConnect: true }, (socket) => {
      setInterval(() => existsSync('up-read') && socket.resume(), 20)
    }).listen(process.argv[2], () => writeFileSync('up-' + process.argv[2], ''))`,
  // It speaks first, and answers only once the client has finished.
  'count.cjs': `require('net').createServer({ allowHalfOpen: true }, (socket) => {
      let size = 0
      socket.write('hello ')
      socket.on('data', (chunk) => (size += chunk.length)).on('end', () => socket.end(String(size)))
    }).listen(process.argv[2], () => require('fs').writeFileSync('up-' + process.argv[2], ''))`,
}

const job = (command) => bash(command, { background: true })
const isUp = (port) => `until [ -e up-${port} ]; do sleep 0.02; done`
const serve = (port, host = '') => [job(`node web.cjs ${port} ${host}`), bash(isUp(port))]
const answerAt = (port, host = '127.0.0.1', path = '') =>
  fetch(`http://${host}:${port}/${path}`).then(
    (response) => response.text(),
    (error) => error.cause.code,
  )

async function project() {
  const box = await sandbox()
  box.write(FILES)
  return box
}

/** A session that stays open between turns, so that its jobs can be tried from outside. */
async function session(box) {
  const api = await gateway(box)
  const path = await api.create(box.cwd, { mode: 'sandbox' })
  const { events, sees } = await api.subscribe(path)
  return {
    url: api.url,
    notices: () => events.flatMap(({ type, text }) => (type === 'notice' ? text : [])),
    told: () => JSON.stringify(box.model.last.body),
    sees,
    say: (words) => api.turn(path, words),
    async run(...calls) {
      box.model.reply(...calls, 'Done.')
      await api.turn(path, 'go')
      return box.model.last.results.slice(-calls.length)
    },
  }
}

describe("a job's port", () => {
  const hosts = ['127.0.0.1', '127.0.0.2', '0.0.0.0', ...(hasIPv6 ? ['::1', '::', '::ffff:127.0.0.1'] : [])]

  test('is published from any loopback or wildcard address, and all are told', async () => {
    const rille = await session(await project())
    for (const [index, host] of hosts.entries()) {
      const port = await freePort()
      await rille.run(...serve(port, host))
      for (const outside of ['127.0.0.1', ...(hasIPv6 ? ['[::1]'] : [])])
        expect(await answerAt(port, outside)).toBe(`inside ${port}`)
      const news = `port ${port} is published at http://localhost:${port}`
      expect(rille.told().split(news)).toHaveLength(2)
      expect(rille.notices().slice(index)).toEqual([`Job ${index + 1}: ${news}.`])
      await rille.say(`/jobs ${index + 1}`)
      await rille.sees({ type: 'report', title: expect.stringContaining(`(running; ${news})`) })
    }
    await rille.say('/sandbox')
    await rille.sees({ type: 'report', text: expect.stringMatching(/^Published +job 1: port \d+ is published/m) })
  })

  test('is published between turns, and withdrawn when its listener or its job goes', async () => {
    const [box, late, stopped] = [await project(), await freePort(), await freePort()]
    const rille = await session(box)
    await rille.run(job(`${isUp('go')}; env -i "$(which node)" web.cjs ${late}`), ...serve(stopped))
    box.write({ 'up-go': '' })
    await expect.poll(() => answerAt(late, '127.0.0.1', 'quit')).toBe(`inside ${late}`)
    await expect.poll(() => answerAt(late)).toBe('ECONNREFUSED')
    await rille.run(call('job', { id: '2', action: 'stop' }))
    expect(await answerAt(stopped)).toBe('ECONNREFUSED')
  })

  test('carries a first word from the server, a large upload and a half-close', async () => {
    const [rille, port] = [await session(await project()), await freePort()]
    await rille.run(job(`node count.cjs ${port}`), bash(isUp(port)))
    for (const size of [0, 1, 30_000_000])
      expect(await text(connect({ port, host: '127.0.0.1' }).end(Buffer.alloc(size)))).toBe(`hello ${size}`)
  })

  test('makes a client wait for a server that does not read', async () => {
    const [box, port, other] = [await project(), await freePort(), await freePort()]
    const rille = await session(box)
    await rille.run(job(`node slow.cjs ${port}`), job(`node count.cjs ${other}`), bash(`${isUp(port)}; ${isUp(other)}`))
    const client = connect({ port, host: '127.0.0.1' }).resume()
    client.end(Buffer.alloc(60_000_000))
    // By the time that thrice as much has gone the same way, Rille could have swallowed it.
    await text(connect({ port: other, host: '127.0.0.1' }).end(Buffer.alloc(180_000_000)))
    expect(client.writableFinished).toBe(false)
    box.write({ 'up-read': '' })
    await once(client, 'close')
  })

  test("is not published if it is a foreground command's", async () => {
    const [box, own, other] = [await project(), await freePort(), await freePort()]
    const rille = await session(box)
    const turn = rille.run(
      job(`${isUp(other)}; node web.cjs ${own}`),
      bash(`node web.cjs ${other} & ${isUp('done')}; kill $!`),
    )
    await expect.poll(() => answerAt(own)).toBe(`inside ${own}`)
    expect(await answerAt(other)).toBe('ECONNREFUSED')
    box.write({ 'up-done': '' })
    await turn
  })

  test.each(['127.0.0.1', ...(hasIPv6 ? ['::1'] : [])])(
    'never shadows a program on %s, even once that has stopped',
    async (host) => {
      const [rille, port] = [await session(await project()), await freePort()]
      const users = createServer().listen(port, host)
      onCleanUp(() => users.close())
      await once(users, 'listening')
      const results = await rille.run(...serve(port), bash(`curl -sS localhost:${port}`))
      const news = `port ${port} is not published outside the sandbox, because another program on this machine has that port`
      expect([results.at(-1), rille.notices()]).toEqual([`inside ${port}`, [`Job 1: ${news}.`]])
      expect(rille.told()).toContain(news)
      await once(users.close(), 'close')
      await rille.run(bash('true'))
      expect(await answerAt(port)).toBe('ECONNREFUSED')
    },
  )

  test("is never a gateway's, a provider's, a sign-in's or an MCP server's", async () => {
    const box = await project()
    const [provider, signIn, mcp, later] = await Promise.all([1, 2, 3, 4].map(freePort))
    const config = `agent.add_provider { name = 'idle', api = 'openai-responses', base_url = 'http://localhost:${provider}/v1',
        sign_in = { service = 'chatgpt', url = '${box.model.url}', port = ${signIn} } }
      agent.add_mcp_server { name = 'notes', url = 'http://127.0.0.1:${mcp}/mcp' }`
    box.config(config)
    const rille = await session(box)
    await rille.run(...[provider, signIn, mcp, later, new URL(rille.url).port].flatMap((port) => serve(port)))
    expect(await answerAt(later)).toBe(`inside ${later}`)
    box.config(
      `${config} agent.add_provider { name = 'new', api = 'openai-chat', base_url = 'http://127.0.0.1:${later}' }`,
    )
    await rille.say('/reload')
    await expect
      .poll(() => rille.notices().flatMap((notice) => notice.match(/(?<=sandbox, because ).*/) ?? []))
      .toEqual([
        'that port is kept for the provider idle.',
        'that port is kept for the sign-in to idle.',
        'that port is kept for the MCP server notes.',
        'another program on this machine has that port.',
        'that port is kept for the provider new.',
      ])
    for (const port of [provider, signIn, mcp, later]) expect(await answerAt(port)).toBe('ECONNREFUSED')
  })

  test("is fetched unasked while it is published, and no other program's is", async () => {
    const [box, port, users] = [await project(), await freePort(), await loopback((_, response) => response.end())]
    const get = (url) => call('fetch', { url })
    const own = [get(`http://localhost:${port}`), get(`http://127.0.0.1:${port}`)]
    const calls = [...serve(port), ...serve(new URL(users).port), ...own, get(users)]
    const results = await box.results([...calls, call('job', { id: '1', action: 'stop' }), own[0]], ...SANDBOX)
    expect(results.slice(4)).toEqual([`inside ${port}`, `inside ${port}`, ASKS, expect.any(String), ASKS])

    box.config(`agent.add_permissions { ask = { 'fetch' } }`)
    const other = await freePort()
    expect((await box.results([...serve(other), get(`http://localhost:${other}`)], ...SANDBOX)).at(-1)).toEqual(ASKS)
  })
})

test('commands share a network across instances, whether or not a port is published', async () => {
  const [box, older, newer] = [await project(), await freePort(), await freePort()]
  const taken = new URL(await loopback((_, response) => response.end('outside'))).port
  box.config(`agent.add_permissions { deny = { 'read:*.pem' } }`)
  const network = 'readlink /proc/self/ns/net'
  const results = await box.results(
    [
      ...serve(older, '0.0.0.0'),
      ...serve(taken),
      job(`until curl -s localhost:${newer}; do sleep 0.02; done`),
      // A new file to hide takes a new instance.
      bash(`touch key.pem; ${network}`),
      bash(`curl -sS localhost:${older} localhost:${taken}`),
      bash(network),
      job(`node web.cjs ${newer}`),
      call('job', { id: '3', action: 'wait' }),
      call('job', { id: '1', action: 'stop' }),
      bash(`rm up-${older}`),
      ...serve(older),
      call('fetch', { url: `http://localhost:${older}` }),
    ],
    ...SANDBOX,
  )
  expect(results[7]).not.toBe(results[5])
  expect([results[6], results.at(-1)]).toEqual([`inside ${older}inside ${taken}`, `inside ${older}`])
  expect(results[9]).toContain('Job 3: exited with status 0.')
  // If it ended while the next job was starting, a notice has brought its output.
  expect([results[9], ...box.model.last.notices('job')].join()).toContain(`inside ${newer}`)
})
