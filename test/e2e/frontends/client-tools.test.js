import { Client } from 'rille/client'
import { expect, test, vi } from 'vitest'
import { call, gate, never } from '../../support/model.js'
import { relay } from '../../support/relay.js'
import { isRunning, onCleanUp, sandbox } from '../../support/sandbox.js'
import { startGateway, TOKEN } from '../../support/serve.js'

function clientOf({ url }) {
  const client = new Client(url, { token: TOKEN })
  onCleanUp(() => client.close())
  return client
}

const connect = async (box, ...flags) => clientOf(await startGateway(box, flags))
const turn = async (session, ...input) => (await session.send(...input)).wait()
const tool = (name, run, more) => ({ name, description: `Does ${name}.`, run, ...more })
const PIXEL = { media_type: 'image/png', data: 'aGk=' }

test("a program's tools are checked, guarded and handled as any, and one that throws fails only its call", async () => {
  const calls = [{ n: 2 }, { n: 'many' }, { n: 13 }].map((args) => call('double', args))
  const box = await sandbox(...calls, call('broken'), call('huge'), call('banned'))
  box.config(`agent.add_permissions { deny = { 'banned' } }
    agent.on('tool_call', function(call) if call.args.n == 13 then return { block = 'unlucky' } end end)`)
  const ran = []
  const parameters = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
  const tools = [
    tool('double', ({ n }) => ran.push(n) && { twice: 2 * n }, { parameters }),
    tool('broken', () => Promise.reject(new Error('the database is down'))),
    tool('huge', () => 'x'.repeat(11_000_000)),
    tool('banned', () => ran.push('banned')),
  ]
  const result = await turn(await (await connect(box)).createSession({ tools }), 'go')
  expect(box.model.last.results).toEqual(
    ['{"twice":4}', 'Invalid arguments', 'unlucky', 'the database is down', 'over the limit', 'Not allowed'].map(
      (text) => expect.stringContaining(text),
    ),
  )
  expect([ran, result.status, result.denied.map(({ name }) => name)]).toEqual([[2], 'done', ['double', 'banned']])
})

test("a session's model, mode and tools outrank the gateway's flags, also after it was closed", async () => {
  const box = await sandbox()
  const client = await connect(box, '--mode', 'auto', '--model', 'lab/m')
  const tools = [tool('look', () => 'seen', { readOnly: true }), tool('change', () => 'changed')]
  const session = await client.createSession({ model: 'lab/other', mode: 'read-only', tools })
  for (const _ of ['new', 'reopened']) {
    box.model.reply(call('look'), call('change'))
    await turn(session, 'go')
    expect(box.model.last.results.slice(-2)).toEqual(['seen', expect.stringContaining('read-only')])
    expect(box.model.last.body.model).toBe('other')
    await session.close()
  }
})

test('onApproval allows, refuses with a reason, and refuses if it throws or gives nonsense', async () => {
  const box = await sandbox(...[1, 2, 3, 4, 5].map((n) => call('bash', { command: `touch ${n}` })))
  const verdicts = [() => true, () => ({ value: 'no', reason: 'not that' }), () => JSON.parse(''), () => 'ok', () => {}]
  await turn(await (await connect(box)).createSession({ onApproval: () => verdicts.shift()() }), 'go')
  expect([1, 2, 3, 4, 5].filter((n) => box.exists(String(n)))).toEqual([1])
  expect(box.model.last.results.slice(1)).toEqual(
    ['not that', 'JSON', 'must be null or one of', 'refused'].map((text) => expect.stringContaining(text)),
  )
})

test('a client that goes away fails its calls and approvals, and the turn goes on', async () => {
  const box = await sandbox(call('slow'), call('bash', { command: 'touch made' }), 'Went on.')
  const client = await connect(box)
  const slow = tool('slow', () => client.close().then(() => never))
  const result = await turn(await client.createSession({ tools: [slow], onApproval: () => true }), 'go')
  expect(box.model.last.results).toEqual(Array(2).fill(expect.stringContaining('is not connected')))
  expect([result.reply, box.exists('made')]).toEqual(['Went on.', false])
})

test('a call outlives a broken connection and runs once, and Stop aborts one', async () => {
  const box = await sandbox(call('wait'), call('hang'))
  const link = await relay((await startGateway(box)).port)
  const held = gate()
  const signals = []
  const waiting = (name, until) => tool(name, (_, { signal }) => signals.push(signal) && until.then(() => 'waited'))
  const session = await clientOf(link).createSession({ tools: [waiting('wait', held.until), waiting('hang', never)] })
  const running = await session.send('go')
  await expect.poll(() => signals).toHaveLength(1)
  const { mock, mockRestore } = vi.spyOn(globalThis, 'fetch')
  onCleanUp(mockRestore)
  link.cut()
  held.open()
  const delivery = () => mock.settledResults[mock.calls.findIndex(([url]) => String(url).endsWith('/results'))]
  await expect.poll(delivery).toMatchObject({ type: 'rejected' })
  link.isDown = false
  await expect.poll(() => box.model.last.results).toEqual(['waited'])
  await expect.poll(() => signals).toHaveLength(2)
  await session.stop()
  await expect.poll(() => signals[1].aborted).toBe(true)
  expect((await running.wait()).status).toBe('stopped')
})

test('a turn takes a schema and images, and its result says what it did', async () => {
  const box = await sandbox(call('write', { path: 'a.txt', content: 'a' }), '{"ok":true}')
  const session = await (await connect(box)).createSession({ mode: 'edit' })
  const schema = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] }
  expect(await turn(session, 'go', { schema, images: [PIXEL] })).toMatchObject({
    session: session.id,
    stop_reason: 'end_turn',
    output: { ok: true },
    steps: 2,
    usage: { input: 200 },
    changes: [{ path: 'a.txt', status: 'added' }],
  })
  expect(box.model.last.raw).toContain('data:image/png;base64,aGk=')
})

test('close ends the turns and the jobs, and frees the lock', async () => {
  const box = await sandbox(call('bash', { command: 'echo $$ > pid; sleep 100', background: true }), () => never)
  const session = await (await connect(box)).createSession({ mode: 'auto' })
  const turns = [await session.send('go'), await session.send('queued')]
  await expect.poll(() => box.model.requests.length === 2 && box.read('pid')).toMatch(/\d/)
  expect(await session.close()).toMatchObject({ status: 'idle', mode: null })
  expect(isRunning(box.read('pid').trim())).toBe(false)
  for (const each of turns) expect((await each.wait()).status).toBe('stopped')
  expect((await box.ask('/name mine', '--resume', session.id)).status).toBe(0)
  await session.close()
})

test('bad options are refused by field, and leave no session', async () => {
  const client = await connect(await sandbox())
  const refused = (promise, field) => expect(promise).rejects.toMatchObject({ status: 400, field })
  await refused(client.createSession({ model: 'nowhere/m' }), 'model')
  await refused(client.createSession({ mode: 'yolo' }), 'mode')
  await refused(client.createSession({ tools: [tool('a b')] }), 'tools.0.name')
  await refused(client.createSession({ tools: [tool('a'), tool('a')] }), 'tools.1.name')
  await refused(client.createSession({ tools: [tool('update_goal')] }), 'tools.0.name')
  await refused(client.createSession({ tools: [{ name: 'a', parameters: { type: 'string' } }] }), 'tools.0.parameters')
  expect(await client.listSessions()).toEqual([])
  const session = await client.createSession()
  await refused(session.send('go', { schema: { type: 'text' } }), 'schema')
  await refused(session.send('go', { images: [{ ...PIXEL, media_type: 'text/html' }] }), 'images')
})
