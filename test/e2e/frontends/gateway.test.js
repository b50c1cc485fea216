import { once } from 'node:events'
import { statSync } from 'node:fs'
import { request } from 'node:http'
import { connect } from 'node:net'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call, gate, never } from '../../support/model.js'
import { sandbox } from '../../support/sandbox.js'
import { TOKEN } from '../../support/serve.js'
import { openChat } from '../../support/terminal.js'

const blocked = call('update_goal', { status: 'blocked', blocker: 'No database.' })

describe('sessions', () => {
  test('each has its own directory, project and Lua state', async () => {
    const box = await sandbox()
    box.repository('~/gears', 'https://github.com/acme/gears')
    box.write({ '~/gears/AGENTS.md': 'Mind the gears.' })
    const api = await gateway(box)
    const [widgets, gears] = [await api.create(), await api.create('../gears')]
    await api.turn(widgets, '/lua mark = 1')
    const stream = await api.subscribe(gears)
    await api.turn(gears, '/lua mark == nil')
    await stream.sees({ type: 'report', text: 'true' })
    await api.turn(gears, 'hi')
    expect(box.model.last.system).toContain('Mind the gears.')
    const { sessions } = (await api.get('/v1/sessions')).body
    expect(sessions.map(({ project, cwd }) => [project, cwd])).toEqual([
      ['acme/gears', box.path('~/gears')],
      ['acme/widgets', box.cwd],
    ])
  })

  test('list, detail, transcript and an idle subscription carry one goal, after a restart too', async () => {
    const box = await sandbox(blocked)
    const first = await gateway(box)
    const path = await first.create()
    const goalsIn = async (api) => [
      (await api.get('/v1/sessions')).body.sessions[0].goal,
      (await api.get(path)).body.goal,
      (await api.get(`${path}/transcript`)).body.session.goal,
      (await api.subscribe(path)).events[0].goal,
    ]
    expect(await goalsIn(first)).toEqual([null, null, null, null])
    const { goal } = await first.turn(path, '/goal Migrate')
    expect(goal).toMatchObject({ status: 'blocked', blocker: 'No database.' })
    expect(await goalsIn(first)).toEqual([goal, goal, goal, goal])
    first.child.kill()
    await first.done
    expect(await goalsIn(await gateway(box))).toEqual([goal, goal, goal, goal])
  })

  test('looking takes no lock; input does, and is refused while another Rille has it', async () => {
    const box = await sandbox()
    await box.ask('one')
    const api = await gateway(box)
    const [{ id }] = await box.json('sessions')
    const path = `/v1/sessions/${id}`
    await api.subscribe(path)
    box.model.reply(() => never)
    const other = box.start(['-p', '-c', 'two'])
    await expect.poll(() => box.model.requests.length).toBe(2)
    expect(await api.post(`${path}/turns`, { text: 'x' })).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringContaining('open in another Rille') } },
    })
    other.child.kill()
    await other.done
    await Promise.all([api.turn(path, 'three'), api.turn(path, 'three')])
    expect(box.model.last.said).toEqual(['one', 'two', 'three', 'three'])
  })

  test('Stop also ends input that is waiting for its session to open', async () => {
    const box = await sandbox()
    await box.ask('one')
    const [{ id }] = await box.json('sessions')
    box.config(`agent.on('session_start', function() agent.sleep(60000) end)`)
    const api = await gateway(box)
    const stream = await api.subscribe(`/v1/sessions/${id}`)
    await api.post(`/v1/sessions/${id}/turns`, { text: 'two' })
    await api.post(`/v1/sessions/${id}/stop`)
    await stream.sees({ type: 'turn.end', status: 'stopped' })
    expect(box.model.requests).toHaveLength(1)
  })

  test('a broken config is named, and the gateway lives', async () => {
    const box = await sandbox()
    box.config('agent.set_modle "x"')
    const api = await gateway(box)
    const { status, body } = await api.post('/v1/sessions', { cwd: '.' })
    expect([status, body.error.message]).toEqual([409, expect.stringContaining('config.lua:2')])
    box.config('')
    expect((await api.post('/v1/sessions', { cwd: '.' })).body).toMatchObject({ status: 'idle', model: 'lab/m' })
  })

  test('approvals and Lua dialogs are answered remotely, one from session_start too', async () => {
    const box = await sandbox(call('bash', { command: 'touch made' }))
    box.config(`agent.on('session_start', function() agent.ui.notify('Hi ' .. agent.ui.input 'Name?') end)`)
    const api = await gateway(box)
    const path = await api.create()
    const stream = await api.subscribe(path)
    await api.post(`${path}/answers`, { id: stream.events[0].questions[0].id, value: 'you' })
    await stream.sees({ type: 'notice', text: 'Hi you' })

    await api.post(`${path}/turns`, { text: 'go' })
    const { id } = (await stream.sees({ type: 'question' })).question
    expect((await api.get(path)).body.status).toBe('waiting')
    expect((await api.post(`${path}/answers`, { id, value: 'sure' })).body.error.field).toBe('value')
    expect((await api.post(`${path}/answers`, { id, value: 'once' })).status).toBe(200)
    expect((await api.post(`${path}/answers`, { id, value: 'once' })).status).toBe(409)
    await stream.sees({ type: 'turn.end', status: 'done' })
    expect(box.exists('made')).toBe(true)
  })

  test('/companion serves the live session of the chat, and follows it to a new one', async () => {
    const box = await sandbox('From afar.')
    const chat = await openChat(box)
    chat.send('/companion')
    await chat.shows(/#token=\S{32}/)
    const [, url, token] = /(http:\S+)\/#token=(\S+)/.exec(chat.text)
    const { Client } = await import('rille/client')
    const client = new Client(url, { token })
    const session = await client.getSession((await client.listSessions())[0].id)
    for await (const event of (await session.send('/companion')).events())
      expect(JSON.stringify(event)).not.toContain(token)
    await (await session.send('hello')).wait()
    await chat.shows(/hello[\s\S]*From afar/)
    expect(await (await session.send('/new')).wait()).toMatchObject({ status: 'done' })
    expect((await client.listSessions()).map(({ mode }) => mode).sort()).toEqual(['edit', null])
    chat.send('/companion off')
    await chat.shows('no longer serves')
    await expect(client.listSessions()).rejects.toThrow('Cannot reach the gateway')
  })
})

describe('events', () => {
  test('a client that reconnects gets subscription.ready, then what it missed, once each', async () => {
    const held = gate()
    const box = await sandbox({ text: [...'abcdefgh'], until: held.until })
    const api = await gateway(box)
    const path = await api.create()
    const [steady, flaky] = [await api.subscribe(path), await api.subscribe(path)]
    await api.post(`${path}/turns`, { text: 'go' })
    const { eventId } = await flaky.sees({ type: 'text.delta', text: 'c' })
    flaky.leave()
    held.open()
    await steady.sees({ type: 'turn.end' })
    const again = await api.subscribe(path, eventId)
    expect(again.events[0]).toMatchObject({ type: 'subscription.ready', goal: null, events_lost: false })
    const missed = () => steady.events.filter((event) => Number(event.eventId) > Number(eventId))
    await expect
      .poll(() => [missed().at(-1), again.events.at(-1)].map((last) => last.session?.status))
      .toEqual(['idle', 'idle'])
    expect(again.events.slice(1)).toEqual(missed())
  })

  test('a client that stops reading is dropped; on return it is told of the gap, and gets the end of its turn', async () => {
    const box = await sandbox()
    box.config(`local text = ('x'):rep(90000)
      agent.add_command { name = 'flood', run = function() for _ = 1, 600 do agent.ui.notify(text) agent.sleep(1) end end }`)
    const api = await gateway(box)
    const path = await api.create()
    const stalled = connect(api.port, '127.0.0.1').on('error', () => {})
    stalled.write(`GET ${path}/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${TOKEN}\r\n\r\n`)
    await once(stalled, 'readable')
    const reading = await api.subscribe(path)
    const { turn } = await api.turn(path, '/usage')
    const flood = await api.post(`${path}/turns`, { text: '/flood' })
    await reading.sees({ type: 'turn.end', turn: flood.body.id })
    expect(reading.events.filter(({ text }) => text?.length === 90_000)).toHaveLength(600)
    await once(stalled.resume(), 'close')

    const again = await api.subscribe(path, reading.events[0].eventId)
    expect(again.events[0].events_lost).toBe(true)
    await again.sees({ type: 'turn.end', turn })
  })
})

describe('guards', () => {
  test('every API route wants the token, which no output or shell holds', async () => {
    const box = await sandbox()
    const api = await gateway(box)
    const path = await api.create()
    const { paths } = (await api.get('/openapi.json')).body
    const routes = Object.entries(paths).flatMap(([route, methods]) =>
      Object.keys(methods).map((method) => [route, method.toUpperCase()]),
    )
    expect(routes.length).toBeGreaterThan(10)
    for (const [route, method] of routes) {
      for (const authorization of ['', 'Bearer ', `Bearer ${TOKEN}x`, TOKEN]) {
        const address = `${route.replace('/v1/sessions/{id}', path)}?token=${TOKEN}`
        expect((await api.send(address, { method, headers: { authorization } })).status).toBe(401)
      }
    }
    await api.turn(path, `/lua agent.exec { 'sh', '-c', 'env > ${box.path('seen')}' }`)
    expect(box.read('seen')).not.toContain(TOKEN)
    await api.turn(path, '!env')
    expect(JSON.stringify([api.output, await api.get(`${path}/transcript`)])).not.toContain(TOKEN)
  })

  test('without RILLE_TOKEN it makes one, and keeps it privately', async () => {
    const box = await sandbox()
    const file = '~/.local/share/rille/gateway-token'
    await gateway(box, [], { env: {} })
    const token = box.read(file).trim()
    const api = await gateway(box, [], { env: { RILLE_TOKEN: '' } })
    expect((await api.get('/v1/sessions', { authorization: `Bearer ${token}` })).status).toBe(200)
    expect(statSync(box.path(file)).mode & 0o777).toBe(0o600)
    expect(JSON.stringify(api.output)).not.toContain(token)
  })

  test('another Host or Origin is refused, and nothing invites other sites in', async () => {
    const api = await gateway(await sandbox(), ['--allow-host', 'rille.test'])
    const answer = async (headers, method = 'GET') =>
      (await once(request(`${api.url}/`, { headers, method }).end(), 'response'))[0].resume()
    for (const host of ['evil.test', 'localhost.evil.test', '10.0.0.1'])
      expect((await answer({ host })).statusCode).toBe(403)
    for (const origin of ['http://evil.test', 'null', 'http://127.0.0.1:1'])
      expect((await answer({ origin })).statusCode).toBe(403)
    expect((await answer({ host: 'rille.test', origin: 'https://rille.test' })).statusCode).toBe(200)
    const { headers } = await answer({ origin: api.url }, 'OPTIONS')
    expect(headers['content-security-policy']).toContain("default-src 'none'")
    expect(Object.keys(headers).filter((name) => name.startsWith('access-control'))).toEqual([])
  })

  test('a bad request gets a 4xx that names the field', async () => {
    const box = await sandbox()
    box.write({ '~/.local/share/rille/other.jsonl': '{}\n' })
    const api = await gateway(box)
    const turns = `${await api.create()}/turns`
    const answers = await Promise.all([
      api.post('/v1/sessions', {}),
      api.post('/v1/sessions', { cwd: 'a\0b' }),
      api.post(turns, { text: 5 }),
      api.post(turns, { text: 'x', txet: 'y' }),
      api.post(turns, '{"text":'),
      api.post(turns, '[]'),
      api.post(turns, 'text=x', { 'content-type': 'text/plain' }),
      api.post(turns, { text: 'x'.repeat(10_000_000) }),
      api.get('/v1/sessions/..%2Fother/transcript'),
      api.get(turns.replace('turns', 'events'), { 'last-event-id': 'soon' }),
    ])
    expect(answers.map(({ status, body }) => `${status} ${body.error.field}`).join(', ')).toBe(
      '400 cwd, 400 cwd, 400 text, 400 txet, 400 body, 400 body, 415 Content-Type, 413 body, 404 id, 400 last-event-id',
    )
    expect(box.model.requests).toEqual([])
  })

  test('a body of unstated length is read and bounded too, and a method with no route gets a 405', async () => {
    const api = await gateway(await sandbox())
    const path = await api.create()
    const chunked = (text) => ({
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: new Blob([JSON.stringify({ text })]).stream(),
      duplex: 'half',
    })
    const statuses = []
    for (const init of [chunked('hi'), { method: 'DELETE' }, chunked('x'.repeat(10_000_000))])
      statuses.push((await api.send(`${path}/turns`, init)).status)
    expect(statuses).toEqual([202, 405, 413])
  })

  test('a port that is taken or malformed exits 2, and binding beyond loopback warns', async () => {
    const box = await sandbox()
    const { port } = await gateway(box)
    expect(await box.run(['serve', '--port', port])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('in use'),
    })
    expect(await box.run(['serve', '--port', '8o'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"8o"'),
    })
    const { output } = await gateway(box, ['--host', '0.0.0.0'])
    await expect.poll(() => output.stderr).toContain('beyond loopback')
  })
})
