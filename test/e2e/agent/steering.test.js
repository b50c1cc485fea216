import { serve } from 'rille/client'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { call, gate, never } from '../../support/model.js'
import { onCleanUp, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const WAIT = call('bash', { command: 'touch started; until [ -e go ]; do sleep 0.02; done' })
const AUTO = ['--mode', 'auto']
const started = (box) => expect.poll(() => box.exists('started')).toBe(true)

test('in the chat, Enter steers once the running call ends, Up takes back, and one /undo covers it all', async () => {
  const box = await sandbox(WAIT)
  box.config(
    `agent.on('input', function(e) return e.text == 'rude' and { block = 'be kind' } or { text = e.text:upper() } end)`,
  )
  const chat = await openChat(box, [...AUTO, 'one'])
  await started(box)
  for (const text of ['two', 'rude', 'never']) chat.type(KEYS.paste(text), KEYS.enter)
  await chat.shows(/pending +two.*pending +never/s)
  chat.type(KEYS.up)
  await expect.poll(() => chat.draft).toBe('never')
  box.write({ go: '' })
  await chat.settlesOn('Done.')
  expect(box.model.requests.map(({ said }) => said)).toEqual([['ONE'], ['ONE', 'TWO']])
  expect([chat.text.includes('be kind'), chat.draft]).toEqual([true, 'rude\n\nnever'])
  chat.type(KEYS.ctrl('c'), '/undo', KEYS.enter)
  await chat.shows('Took back "ONE"')
})

test('a program queues unless it asks to steer, and then gets the running turn, even after its last request', async () => {
  const { until, open } = gate()
  const box = await sandbox({ text: 'First.', until }, 'Steered.', 'Queued.')
  const client = await serve({ env: box.env })
  onCleanUp(client.close)
  const session = await client.createSession({ cwd: box.cwd })
  const first = await session.send('one', { steer: true })
  await expect.poll(() => box.model.requests).toHaveLength(1)
  const [queued, steered] = [await session.send('later'), await session.send('now', { steer: true })]
  expect([queued.id === first.id, steered.id === first.id]).toEqual([false, true])
  open()
  const said = []
  for await (const { message } of steered.events()) if (message) said.push(message.text)
  expect(said).toEqual(['First.', 'now', 'Steered.'])
  expect([(await first.wait()).reply, (await queued.wait()).reply]).toEqual(['Steered.', 'Queued.'])
})

test('Lua steers, and a message that comes as the turn ends is still answered in it', async () => {
  const box = await sandbox(call('glob', { pattern: '*' }), 'One.', 'Two.')
  box.config(`agent.on('tool_result', function() agent.send('/not a command', { steer = true }) end)
    local off; off = agent.on('turn_end', function() off() agent.send('late', { steer = true }) agent.sleep(1) end)`)
  const { stdout } = await box.ask('go', '--json')
  expect(box.model.requests.map(({ said }) => said.at(-1))).toEqual(['go', '/not a command', 'late'])
  expect(stdout.match(/"turn\.end"/g)).toHaveLength(1)
})

test.each(['pause', 'cancel'])(
  'a queued /goal --%s acts before the next step, ahead of queued messages',
  async (action) => {
    const box = await sandbox(WAIT)
    const served = await gateway(box, AUTO)
    const path = await served.create()
    const goal = served.turn(path, '/goal --budget 100k Go')
    await started(box)
    await served.post(`${path}/turns`, { text: 'how is it going?' })
    await served.post(`${path}/turns`, { text: `/goal --${action}` })
    box.write({ go: '' })
    expect((await goal).goal).toMatchObject({ status: action === 'pause' ? 'paused' : 'cancelled', tokens_used: 110 })
    await expect.poll(() => box.model.requests.map(({ said }) => said.at(-1))).toEqual(['Go', 'how is it going?'])
  },
)

test('piped text after /later is not a command', async () => {
  const box = await sandbox()
  expect((await box.run(['-p', '/later'], { input: '!touch made' })).status).toBe(2)
  expect(box.exists('made')).toBe(false)
})

describe.each(['SIGKILL', 'SIGTERM'])('input that waits when Rille gets %s', (signal) => {
  async function interrupted() {
    const box = await sandbox(() => never)
    const served = await gateway(box)
    // The chat offers ask_user, which this session did not have.
    box.model.mayRewrite('config')
    const path = await served.create()
    await served.post(`${path}/turns`, { text: 'one' })
    await expect.poll(() => box.model.requests).toHaveLength(1)
    for (const body of [{ text: 'two' }, { text: '/three', literal: true, steer: true }, { text: '/login sk-secret' }])
      await served.post(`${path}/turns`, body)
    served.child.kill(signal)
    await served.done
    return { box, path }
  }

  test('is held, and no other turn sends it', async () => {
    const { box, path } = await interrupted()
    expect((await box.ask('other', '-c')).stderr).toContain('2 messages had not been sent')
    const served = await gateway(box)
    const { events } = await served.subscribe(path)
    expect(events[0]).toMatchObject({ held: true, queue: [{ text: 'two' }, { text: '/three' }], turns: [] })
    await served.turn(path, '/queue send')
    await expect.poll(() => box.model.last.said).toEqual(['one', 'other', 'two', '/three'])
  })

  test('shows in the chat, stays with its session, and is sent by Enter, once', async () => {
    const { box, path } = await interrupted()
    const chat = await openChat(box, ['-c'])
    await chat.shows(/held +two/)
    chat.send('/new')
    await chat.hides('held')
    chat.send(`/resume ${path.split('/').at(-1)}`)
    await chat.shows(/held +two/)
    chat.type(KEYS.enter)
    await chat.settlesOn(/\/three\s+Done/)
    chat.send('/quit')
    await chat.exited
    expect((await box.ask('/queue', '-c')).stderr).toBe('Nothing is waiting.\n')
  })
})
