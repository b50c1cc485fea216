// What the gateway knows of all sessions at once, those in other Rilles too.
import { createDecipheriv, createECDH, hkdfSync, randomBytes } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { Client } from 'rille/client'
import { renderUnicodeCompact } from 'uqr'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call, gate, never } from '../../support/model.js'
import { RILLE, sandbox } from '../../support/sandbox.js'
import { TOKEN } from '../../support/serve.js'
import { openChat, Terminal } from '../../support/terminal.js'
import { secureLoopback } from '../../support/tls.js'

const updated = (shape) => ({ type: 'session.updated', session: expect.objectContaining(shape) })
const codeOf = (link) => renderUnicodeCompact(link, { border: 1 }).split('\n')

describe('a session in another Rille', () => {
  test('shows its true status and can be followed, but takes input only while it is shared', async () => {
    const box = await sandbox(call('bash', { command: 'touch a' }))
    const api = await gateway(box, [], { env: {} })
    const token = box.read('~/.local/share/rille/gateway-token').trim()
    const client = new Client(api.url, { token })
    const chat = await openChat(box, ['from the desk'], { cols: 120, rows: 50 })
    const waiting = { status: 'waiting', open_in: 'terminal', view_only: true, waiting_for: 'Run this command?' }
    await expect.poll(() => client.listSessions()).toMatchObject([waiting])
    const session = await client.getSession((await client.listSessions())[0].id)
    const events = session.events()
    const [question] = (await events.next()).value.questions
    await events.return()
    for (const refused of [
      () => session.answer(question.id, 'once'),
      () => session.send('hi'),
      () => session.stop(),
      () => session.rename('x'),
      () => session.delete(),
    ])
      await expect(refused()).rejects.toMatchObject({ status: 409, message: expect.stringContaining('/companion') })

    chat.choose(1)
    await chat.settlesOn('Done.')
    chat.send('/companion')
    await chat.shows(`${api.url}/#token=`)
    for (const row of codeOf(`${api.url}/#token=${token}`)) expect(chat.text).toContain(row)
    box.model.reply('Heard you.')
    expect(await (await session.send('from afar')).wait()).toMatchObject({ status: 'done', reply: 'Heard you.' })
    await chat.shows('Heard you.')
    expect(JSON.stringify(await client.readHistory(session.id))).not.toContain(token)
    chat.send('/companion off')
    await chat.shows('only watch')
    await expect(session.send('hi')).rejects.toMatchObject({ status: 409 })
  })

  test('is shared from the start by the option', async () => {
    const box = await sandbox()
    box.config('agent.set_options { companion = true }')
    const api = await gateway(box)
    const all = await api.subscribe('/v1')
    const chat = await openChat(box)
    const { session } = await all.sees(updated({ open_in: 'terminal' }))
    expect(await api.turn(`/v1/sessions/${session.id}`, 'from afar')).toMatchObject({ status: 'done' })
    await chat.shows('from afar')
  })

  test("a script's is watched in mid-reply, and once that is killed it is idle, says so, and takes input", async () => {
    const listed = gate()
    const box = await sandbox(() => listed.until.then(() => ({ text: ['half ', 'a reply'], until: never })))
    const api = await gateway(box)
    const all = await api.subscribe('/v1')
    const { child } = box.start(['-p', 'work'])
    const { session } = await all.sees(updated({ status: 'running', open_in: 'program', view_only: true }))
    const path = `/v1/sessions/${session.id}`
    listed.open()
    const stream = await api.subscribe(path, (await api.get(`${path}/history`)).body.last_event_id)
    await stream.sees({ type: 'text.delta', text: 'a reply' })
    all.events.length = 0
    child.kill('SIGKILL')
    await all.sees(updated({ status: 'idle' }))
    expect(readdirSync(box.path('~/.local/share/rille/live'))).toEqual([expect.stringMatching(/\.gateway$/)])
    const notices = async () => (await api.get(`${path}/history`)).body.events.filter(({ type }) => type === 'notice')
    expect(await notices()).toMatchObject([{ text: 'Rille ended in the middle of this turn.' }])
    expect(await api.turn(path, 'go on')).toMatchObject({ status: 'done' })
    expect(await notices()).toHaveLength(1)
  })
})

test('the stream of all sessions tells of changes by anyone, and resumes where it broke off', async () => {
  const box = await sandbox()
  await box.ask('old')
  const api = await gateway(box)
  const all = await api.subscribe('/v1')
  const [{ sessions, eventId }] = all.events
  expect(sessions).toMatchObject([{ title: 'old', branch: 'main' }])
  await box.ask('from a script')
  await all.sees(updated({ title: 'from a script', message_count: 2 }))
  await box.run(['sessions', 'delete', sessions[0].id])
  await all.sees({ type: 'session.deleted', id: sessions[0].id })
  const resumed = await api.subscribe('/v1', eventId)
  await resumed.sees({ type: 'session.deleted' })
  expect(resumed.events[0].sessions).toBeUndefined()
})

describe('a restart', () => {
  test.each(['SIGTERM', 'SIGKILL'])(
    'after %s, the queue is held and a repeated request runs nothing',
    async (signal) => {
      const box = await sandbox(() => never)
      const first = await gateway(box)
      const path = await first.create()
      await first.post(`${path}/turns`, { text: 'start' })
      await expect.poll(() => box.model.requests.length).toBe(1)
      const request = { text: 'queued', request_id: 'r1' }
      const accepted = await first.post(`${path}/turns`, request)
      first.child.kill(signal)
      await first.done
      const second = await gateway(box)
      expect((await second.subscribe(path)).events[0]).toMatchObject({ held: true, queue: [{ text: 'queued' }] })
      expect(await second.post(`${path}/turns`, request)).toEqual(accepted)
      const stream = await second.subscribe(path)
      await second.post(`${path}/turns`, { text: '/queue send' })
      await stream.sees({ type: 'turn.end', turn: accepted.body.id, status: 'done' })
      expect(box.model.last.said.join().match(/queued/g)).toHaveLength(1)
    },
  )

  test('a goal that it ends gives the true reason', async () => {
    const box = await sandbox(() => never)
    const api = await gateway(box)
    await api.post(`${await api.create()}/turns`, { text: '/goal Finish it' })
    await expect.poll(() => box.model.requests.length).toBe(1)
    api.child.kill('SIGTERM')
    await api.done
    const [{ goal }] = await box.json('sessions')
    expect(goal).toMatchObject({ status: 'paused', reason: expect.stringContaining('gateway') })
  })
})

test.each([
  ['cancel', 'cancelled'],
  ['pause', 'paused'],
])('a waiting /goal --%s is carried out by Stop, not handed back', async (action, status) => {
  const box = await sandbox(() => never)
  const api = await gateway(box)
  const path = await api.create()
  await api.post(`${path}/turns`, { text: '/goal Finish it' })
  await expect.poll(() => box.model.requests.length).toBe(1)
  await api.post(`${path}/turns`, { text: `/goal --${action}`, client: 'tab' })
  await api.post(`${path}/stop`)
  await expect.poll(async () => (await api.get(path)).body).toMatchObject({ status: 'idle', goal: { status } })
  expect((await api.get(`${path}/history`)).body.returned).toEqual([])
})

test('a diff that is too long to keep still counts all its lines', async () => {
  const box = await sandbox(call('write', { path: 'big.txt', content: 'a line of text\n'.repeat(20_000) }))
  const chat = await openChat(box, ['write it'], { rows: 40 })
  await chat.shows('+20000')
})

test('on a small screen, /companion shows the whole of a code that a phone can use', async () => {
  const box = await sandbox()
  await gateway(box, ['--public-url', 'https://rille.test'], { env: {} })
  const chat = await openChat(box)
  chat.send('/companion')
  const token = box.read('~/.local/share/rille/gateway-token').trim()
  for (const row of codeOf(`https://rille.test/#token=${token}`)) await chat.shows(row)
})

test("the SDK reaches a session's changes, completions, sub-agents, queue, name and end", async () => {
  const held = gate()
  const box = await sandbox(
    call('task', { prompt: 'write it' }),
    call('write', { path: 'notes.md', content: 'n\n' }),
    'Written.',
    'A gearbox.',
    { text: 'Held.', until: held.until },
  )
  box.commit()
  const client = new Client((await gateway(box)).url, { token: TOKEN })
  const options = { worktree: 'apart', requestId: 'r1' }
  const [session, again] = await Promise.all([client.createSession(options), client.createSession(options)])
  expect([again.id, (await session.read()).branch]).toEqual([session.id, 'apart'])
  await (await session.send('delegate')).wait()

  const { agent } = (await client.readHistory(session.id)).events.find(({ type }) => type === 'agent.event')
  expect((await client.readSession(session.id, { agent })).messages.at(-1).text).toBe('Written.')
  await expect(client.readSession(session.id, { agent: 'nobody' })).rejects.toMatchObject({
    status: 404,
    field: 'agent',
  })
  expect(await session.complete('see @not')).toMatchObject({ start: 4, items: [{ value: '@notes.md ' }] })
  const { files } = await session.changes('turn')
  expect(files).toMatchObject([{ path: 'notes.md', status: 'added', diff: expect.stringContaining('+n') }])
  await expect(session.revert(files[0].digest, { hunk: 1 })).rejects.toMatchObject({ status: 400, field: 'hunk' })
  expect((await session.revert(files[0].digest)).files).toEqual([])

  const [running, waiting] = [await session.send('busy'), await session.send('not after all')]
  await session.takeBack(waiting.id)
  expect(await waiting.wait()).toMatchObject({ status: 'stopped' })
  await expect(session.delete()).rejects.toMatchObject({ status: 409 })
  held.open()
  await running.wait()
  expect(await client.searchSessions('gearbox')).toMatchObject([{ id: session.id }])
  await session.rename('Gears')
  for await (const { sessions } of client.events()) {
    expect(sessions).toMatchObject([{ title: 'Gears' }])
    break
  }
  await session.delete()
  expect(await client.listSessions()).toEqual([])
})

test('in a terminal, rille serve prints the public link and its QR code', async () => {
  const box = await sandbox()
  const argv = [process.execPath, RILLE, 'serve', '--port', '0', '--public-url', 'https://rille.test/a/']
  const terminal = new Terminal(argv, { cwd: box.cwd, env: { ...box.env, RILLE_TOKEN: TOKEN }, rows: 40 })
  const link = `https://rille.test/a/#token=${TOKEN}`
  await terminal.shows(link)
  for (const row of codeOf(link)) expect(terminal.text).toContain(row)
})

/** As a browser reads a push message, by RFC 8291. */
function decrypt(body, browser, auth) {
  const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)]
  const derive = (...args) => Buffer.from(hkdfSync('sha256', ...args))
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), browser.getPublicKey(), sender])
  const secret = derive(browser.computeSecret(sender), auth, info, 32)
  const part = (name, bytes) => derive(secret, salt, `Content-Encoding: ${name}\0`, bytes)
  const decipher = createDecipheriv('aes-128-gcm', part('aes128gcm', 16), part('nonce', 12)).setAuthTag(
    sealed.subarray(-16),
  )
  return JSON.parse(Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]).subarray(0, -1))
}

test('a question that stays open is pushed, encrypted, and a subscription that is gone is dropped', async () => {
  const box = await sandbox(call('bash', { command: 'touch a' }), 'Done.', call('bash', { command: 'touch b' }))
  const pushed = []
  const service = await secureLoopback(box, async (request, response) => {
    pushed.push({ authorization: request.headers.authorization, body: await buffer(request) })
    response.writeHead(410).end()
  })
  const api = await gateway(box)
  const [browser, auth] = [createECDH('prime256v1'), randomBytes(16)]
  const keys = { p256dh: browser.generateKeys().toString('base64url'), auth: auth.toString('base64url') }
  const { public_key } = (await api.get('/v1/push')).body
  expect((await api.post('/v1/push', { endpoint: api.url, keys, site: service })).status).toBe(400)
  await api.post('/v1/push', { endpoint: `${service}/1`, keys, site: 'https://rille.test' })

  const [answered, ignored] = [await api.create(), await api.create()]
  const stream = await api.subscribe(answered)
  await api.post(`${answered}/turns`, { text: 'Answered at once' })
  await api.post(`${answered}/answers`, { id: (await stream.sees({ type: 'question' })).question.id, value: 'no' })
  await stream.sees({ type: 'turn.end' })
  await api.post(`${ignored}/turns`, { text: 'Left waiting' })
  await expect.poll(() => JSON.parse(box.read('~/.local/share/rille/push.json')).subscriptions).toEqual([])
  expect(pushed.map(({ body }) => decrypt(body, browser, auth))).toEqual([
    { id: ignored.split('/').at(-1), title: 'Left waiting', body: 'Run this command?' },
  ])
  expect(pushed[0].authorization).toContain(`k=${public_key}`)
})
