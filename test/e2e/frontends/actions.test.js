import { once } from 'node:events'
import { request } from 'node:http'
import { join } from 'node:path'
import { Validator } from '@cfworker/json-schema'
import { Client } from 'rille/client'
import { describe, expect, test, vi } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash, call, gate, never } from '../../support/model.js'
import { onCleanUp, ROOT, sandbox, skill } from '../../support/sandbox.js'
import { TOKEN } from '../../support/serve.js'
import { openChat } from '../../support/terminal.js'

const write = (path) => call('write', { path, content: 'made\n' })
const refusal = (status, message, field) => ({
  status,
  body: { error: { message: expect.stringMatching(message), ...(field && { field }) } },
})

async function opened(box, ...args) {
  const api = await gateway(box, args)
  const path = await api.create()
  return { api, path, act: (name, ...rest) => api.post(`${path}/actions/${name}`, ...rest) }
}

/** The path of the session that a chat has open. */
async function pathInChat(api) {
  const all = await api.subscribe('/v1')
  const find = () =>
    all.events.flatMap(({ session, sessions }) => sessions ?? session ?? []).find((each) => each.open_in === 'terminal')
  await expect.poll(find).toBeDefined()
  return `/v1/sessions/${find().id}`
}

describe('the route of an action', () => {
  test('gives the result, and names what is wrong with a request', async () => {
    const { api, path, act } = await opened(await sandbox())
    expect(await act('rename', { title: 'A\nname' })).toEqual({ status: 200, body: { result: 'A name' } })
    expect((await api.get(path)).body.title).toBe('A name')
    expect(await (await api.send(`${path}/actions/list_jobs`, { method: 'POST' })).json()).toEqual({ result: [] })

    expect(await act('rename')).toEqual(refusal(400, /^title: it must be a string/, 'title'))
    expect(await act('undo', { turn: '3' })).toEqual(refusal(400, /^turn: it must be a whole number/, 'turn'))
    expect(await act('undo', { tunr: 3 })).toEqual(refusal(400, /no such argument.*turn/, 'tunr'))
    expect(await act('undo', { constructor: 3 })).toEqual(refusal(400, /no such argument/, 'constructor'))
    expect(await act('save_settings', { options: { mode: 1 } })).toEqual(refusal(409, /options\.mode/))
    for (const body of ['{', '3', 'null']) expect(await act('undo', body)).toEqual(refusal(400, /^body/, 'body'))
    expect(await act('undo?client=')).toEqual(refusal(400, /^client: it must/, 'client'))
    expect(await act('undo', {}, { 'content-type': 'text/plain' })).toEqual(refusal(415, /json/, 'Content-Type'))
    for (const name of ['absent', 'constructor']) expect(await act(name)).toEqual(refusal(404, /no such action/))
    expect(await api.post('/v1/sessions/absent/actions/undo')).toEqual(refusal(404, /no such session/, 'id'))
    expect((await api.get(`${path}/actions/undo`)).status).toBe(405)

    expect(await act('undo')).toEqual(refusal(409, /nothing to undo/))
    expect(await act('new_session')).toEqual(refusal(409, /by its id/))
    expect(await act('run_command', { name: 'absent' })).toEqual(refusal(409, /no command \/absent/))
    expect(await act('revert', { digest: 'old' })).toEqual(refusal(422, /has changed/))
  })

  test('waits for the running turn if it is queued, and is refused if that is stopped', async () => {
    const held = gate()
    const box = await sandbox(write('a'), { text: 'Wrote it.', until: held.until }, () => never)
    const { api, path, act } = await opened(box)
    const stream = await api.subscribe(path)
    const waiting = async () => (await act('list_queue')).body.result
    await api.post(`${path}/turns`, { text: 'write' })
    await stream.sees({ type: 'text.delta' })
    const undone = act('undo')
    await expect.poll(waiting).toMatchObject([{ text: 'undo' }])
    expect(box.exists('a')).toBe(true)
    held.open()
    expect([await undone, box.exists('a')]).toEqual([{ status: 200, body: {} }, false])

    box.model.nextSession()
    await api.post(`${path}/turns`, { text: 'hang' })
    const compacted = act('compact')
    await expect.poll(waiting).toMatchObject([{ text: 'compact' }])
    await api.post(`${path}/stop`)
    expect(await compacted).toEqual(refusal(409, /^Stopped/))
  })

  test('asks a person, and never a program', async () => {
    const box = await sandbox(write('a'))
    const { api, path, act } = await opened(box)
    await api.turn(path, 'write')
    box.write({ a: 'mine\n' })
    const stream = await api.subscribe(path)
    expect(await act('rewind')).toEqual(refusal(409, /Name the turn/))
    expect(await act('undo')).toEqual(refusal(422, /Nothing was changed/))

    const undone = act('undo?client=tab')
    const { question } = await stream.sees({ type: 'question' })
    await api.post(`${path}/answers`, { id: question.id, value: 'overwrite' })
    expect([(await undone).status, box.exists('a')]).toEqual([200, false])
    expect(stream.events.filter(({ type }) => type === 'question')).toHaveLength(1)
  })

  test("is refused by a chat's session until that is shared", async () => {
    const box = await sandbox()
    const api = await gateway(box)
    const chat = await openChat(box, ['hello'], { cols: 120, rows: 50 })
    const path = await pathInChat(api)
    const choose = () => api.post(`${path}/actions/set_mode`, { mode: 'auto' })
    expect(await choose()).toEqual(refusal(409, /\/companion/))
    expect((await api.get(path)).body.mode).not.toBe('auto')
    chat.send('/companion')
    await expect.poll(choose).toEqual({ status: 200, body: {} })
    expect((await api.get(path)).body.mode).toBe('auto')
    expect(await api.post(`${path}/actions/absent`)).toEqual(refusal(404, /no such action/))
  })
})

/** Also refuses the fields that the document does not declare, which the SDKs' types would lack. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, value) =>
    value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
  )

test('what every query gives in a session that has been used fits the OpenAPI document', async () => {
  const box = await sandbox(
    write('a'),
    bash('echo ready; sleep 100', { tty: true }),
    call('task', { agent: 'explore', prompt: 'Look.' }),
    'Looked.',
    { text: 'Done.', headers: { 'x-ratelimit-limit-requests': '9', 'x-ratelimit-remaining-requests': '8' } },
  )
  const server = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')
  box.config(`agent.add_mcp_server { name = 'all', command = 'node', args = { '${server}' } }
    agent.set_keymap('f2', '/undo')
    agent.add_permissions { deny = { 'bash:rm *' } }`)
  box.write({ 'AGENTS.md': 'Be brief.', '.agents/skills/tidy/SKILL.md': skill('Tidies.') })
  const { api, path, act } = await opened(box, '--mode', 'auto')
  await api.turn(path, 'work')
  await act('rename', { title: 'Used' })

  const { paths, components } = (await api.get('/openapi.json')).body
  const expectToFit = async (name, args) => {
    const { status, body } = await act(name, args)
    const { schema } = paths[`/v1/sessions/{id}/actions/${name}`].post.responses[200].content['application/json']
    const whole = closed({ ...schema, $defs: components.schemas })
    const validator = new Validator(JSON.parse(JSON.stringify(whole).replaceAll('#/components/schemas', '#/$defs')))
    expect.soft([name, status, validator.validate(body).errors]).toEqual([name, 200, []])
    // An empty list would fit any schema.
    expect.soft(JSON.stringify(body), name).not.toMatch(/^\{("result":(\[\]|\{\}|""))?\}$/)
    return body.result
  }
  const [job] = await expectToFit('list_jobs')
  await expect.poll(async () => (await act('read_job', { id: job.id })).body.result).toContain('ready')
  const args = {
    read_job: { id: job.id },
    get_job_screen: { id: job.id },
    find_session: { name: 'Used' },
    list_sessions: { search: 'work' },
  }
  const names = (await api.get('/v1/actions')).body.actions.map(({ name }) => name)
  const queries = names.filter((name) => /^(list|get|describe|explain|read|find|check)(_|$)/.test(name))
  expect(queries.length).toBeGreaterThan(15)
  for (const name of queries) if (name !== 'list_queue') await expectToFit(name, args[name])

  box.model.otherwise = () => never
  await api.post(`${path}/turns`, { text: 'hang' })
  await api.post(`${path}/turns`, { text: 'wait' })
  await expectToFit('list_queue')
})

describe('a long action', () => {
  const env = { RILLE_TOKEN: TOKEN, NODE_OPTIONS: `--require "${join(ROOT, 'test/support/hurried.cjs')}"` }

  /** Calls an action, and counts the 102s that come before its answer. */
  function counting(url, headers) {
    const sent = request(url, { method: 'POST', headers: { authorization: `Bearer ${TOKEN}`, ...headers } }).end()
    const counted = { count: 0, status: once(sent, 'response').then(([answer]) => answer.resume().statusCode) }
    sent.on('information', () => counted.count++)
    return counted
  }

  /** Node's own fetch then waits two seconds for an answer, in place of five minutes. */
  function shortenPatience() {
    const { fetch } = globalThis
    const Agent = globalThis[Symbol.for('undici.globalDispatcher.1')].constructor
    const dispatcher = new Agent({ headersTimeout: 2000 })
    vi.stubGlobal('fetch', (url, init) => fetch(url, url.includes('/actions/') ? { ...init, dispatcher } : init))
    onCleanUp(() => vi.unstubAllGlobals())
  }

  test.each(['the gateway', 'a chat'])('in a session of %s outlasts the limits on silence', async (owner) => {
    const held = gate()
    const box = await sandbox({ text: 'At last.', until: held.until })
    box.config('agent.set_options { companion = true }')
    const api = await gateway(box, [], { env })
    if (owner === 'a chat') await openChat(box, [], { env })
    const path = await (owner === 'a chat' ? pathInChat(api) : api.create())
    const session = await new Client(api.url, { token: TOKEN }).getSession(path.split('/').at(-1))
    const stream = await api.subscribe(path)
    shortenPatience()
    const ended = session.call('run_turn', { text: 'go' })
    await Promise.race([stream.sees({ type: 'turn.start' }), ended])
    const url = `${api.url}${path}/actions/explain_sandbox`
    const [asking, plain] = [counting(url, { prefer: 'processing' }), counting(url)]
    await expect.poll(() => asking.count).toBeGreaterThan(35)
    held.open()
    expect(await ended).toEqual({ status: 'done', reply: 'At last.' })
    expect([await asking.status, await plain.status, plain.count]).toEqual([200, 200, 0])
  })
})
