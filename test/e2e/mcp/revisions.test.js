import { chmodSync } from 'node:fs'
import { json } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { TRUSTED } from '../../support/imports.js'
import { loopback } from '../../support/loopback.js'
import { addKit, CURRENT, serveCurrent } from '../../support/mcp-eras.js'
import { call } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

describe.each(['stdio', 'http'])('a server that speaks only 2026-07-28, over %s', (kind) => {
  test('is started once, and serves tools, instructions, prompts and resources', async () => {
    const box = await sandbox()
    await addKit(box, kind)
    expect(await box.results([call('kit__echo', { region: 'north' })])).toEqual(['north'])
    expect([box.read('server.log'), box.model.last.raw]).toEqual(['started\n', expect.stringContaining('Be current.')])
    await box.ask('/kit:greet')
    expect(box.model.last.raw).toContain('Greetings')
    await box.ask('read @kit:memo://one')
    expect(box.model.last.raw).toContain('A memo')
  })

  test('progress extends a call, and silence or Esc cancels it', async () => {
    const box = await sandbox(call('kit__slow'), call('kit__hang'), 'Over.', call('kit__hang'))
    await addKit(box, kind, 'timeout_ms = 20000')
    const clock = movableClock(box)
    const chat = await openChat(box)
    chat.send('go')
    for (let step = 1; step <= 8; step++) {
      await chat.shows(`${step} of 8`)
      await clock.pass(5000)
      box.write({ [`step-${step}`]: '' })
    }
    await expect.poll(() => box.read('server.log')).toContain('hanging')
    await clock.pass(20_000, { wait: false })
    await chat.settlesOn('Over.')
    expect(box.model.last.results).toEqual(['done', 'The MCP server kit did not answer within 20.0s'])
    chat.send('again')
    await expect.poll(() => box.read('server.log')).toBe('started\nhanging\ncancelled\nhanging\n')
    chat.type(KEYS.escape)
    await expect.poll(() => box.read('server.log')).toMatch(/(hanging\ncancelled\n){2}/)
    expect(box.model.requests.length).toBe(4)
  })

  test('its lists follow its changes, also once it has been restarted', async () => {
    const box = await sandbox(call('kit__grow'), 'Grown.')
    box.model.mayRewrite('mcp')
    const served = await addKit(box, kind)
    const chat = await openChat(box)
    chat.send('go')
    await chat.settlesOn('Grown.')
    chat.type('/kit:')
    await chat.shows('kit:later')
    const toolsNow = async () => {
      const word = `Seen ${box.model.requests.length}.`
      box.model.reply(word)
      chat.type('\x15')
      chat.send('look')
      await chat.settlesOn(word)
      return box.model.last.tools
    }
    await expect.poll(toolsNow).toContain('kit__more')
    if (!served) return
    await served.stop()
    await serveCurrent(box, new URL(served.url).port)
    await expect.poll(toolsNow, { interval: 500 }).not.toContain('kit__more')
  })
})

test('an old program is started once, and hears initialize first', async () => {
  const box = await sandbox()
  const script = CURRENT.replace('current', 'server')
  box.config(
    `agent.add_mcp_server { name = 'old', command = 'sh', args = { '-c', 'echo >> starts; tee heard | node ${script}' } }`,
  )
  expect(await box.results([call('old__pid')], '--mode', 'auto')).toEqual([expect.stringMatching(/^\d+$/)])
  expect([box.read('starts'), box.read('heard').match(/(?<="method":")[^"]+/g)]).toEqual([
    '\n',
    ['initialize', 'notifications/initialized', 'tools/list', 'tools/call'],
  ])
})

test.each([500, 202, 200])('an old HTTP server that answers the probe with an empty %i still works', async (status) => {
  const url = await loopback(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const { id, method } = await json(request)
    const result = {
      initialize: {
        protocolVersion: '2025-03-26',
        capabilities: { tools: {} },
        serverInfo: { name: 'far', version: '1' },
      },
      'tools/list': { tools: [{ name: 'one', inputSchema: { type: 'object' } }] },
    }[method]
    if (!result) return response.writeHead(id === undefined ? 202 : status).end()
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }))
  })
  const box = await sandbox()
  box.config(`agent.add_mcp_server { name = 'far', url = '${url}' }`)
  await box.ask('hi')
  expect(box.model.last.tools).toContain('far__one')
})

test("a .mcp.json's server runs in that file's folder, and its script is what is trusted", async () => {
  const box = await sandbox(call('kit__echo', { region: 'below' }))
  box.write({
    '.mcp.json': JSON.stringify({ mcpServers: { kit: { command: './scripts/server' } } }),
    'scripts/server': `#!/bin/sh\nexec node ${CURRENT} stdio\n`,
    'src/a': '',
  })
  chmodSync(box.path('scripts/server'), 0o755)
  await box.run(['-p', TRUSTED, '--mode', 'auto', 'go'], { cwd: 'src' })
  expect([box.model.last.results, box.exists('server.log')]).toEqual([['below'], true])
  const chat = await openChat(box, [], { cwd: 'src', ready: 'View it', rows: 50 })
  chat.choose(1)
  await chat.shows('exec node')
})
