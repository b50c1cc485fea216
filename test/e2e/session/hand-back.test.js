import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { gate } from '../../support/model.js'
import { RILLE, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

/** A limit on file size fails a write part-way, as a full disk does. */
const SMALL_DISK = ['bash', '-c', 'ulimit -f 8; exec "$@"', 'bash']
const LONG = `Start ${'word '.repeat(1800)}end`

test.each([
  ['/goal --budget 10kk -- a long objective', '10kk'],
  ['/later /goal --budget 10kk -- a long objective', '10kk'],
  ['/picky some words', 'Not today'],
  ['!echo some words', 'Shell commands are off'],
])('%s is refused, and is back in the editor once', async (text, why) => {
  const box = await sandbox()
  box.config(`agent.set_options { shell_commands = false }
    agent.add_command { name = 'picky', run = function() return nil, 'Not today' end }`)
  const chat = await openChat(box)
  chat.send(`${text} `)
  await chat.settlesOn(why)
  await expect.poll(() => chat.draft).toBe(text)
  expect(box.model.requests).toEqual([])
})

test('a message that a full disk cannot hold is back in the editor', async () => {
  const box = await sandbox()
  const chat = await openChat(box, [], { rille: [...SMALL_DISK, process.execPath, RILLE] })
  chat.type(KEYS.paste(LONG), KEYS.enter)
  await chat.settlesOn('Cannot save the session')
  await expect.poll(() => chat.draft).toMatch(/word end$/)
  expect(box.model.requests).toEqual([])
})

test('neither a message that was saved nor the command of a key comes back', async () => {
  const box = await sandbox({ status: 401 })
  box.config("agent.set_keymap('f2', '/name')")
  const chat = await openChat(box)
  chat.send('saved words')
  await chat.settlesOn('refused the request')
  chat.type(KEYS.f2)
  await chat.settlesOn('Usage: /name')
  chat.type('x')
  await expect.poll(() => chat.draft).toBe('x')
})

async function onSmallDisk(box) {
  const api = await gateway(box, [], { wrapper: SMALL_DISK })
  const path = await api.create()
  const { sees } = await api.subscribe(path)
  return { sees, send: (text, more) => api.post(`${path}/turns`, { text, client: 'tab', ...more }) }
}

test.each([
  ['a message', LONG, LONG],
  ['a goal', `/goal ${LONG}`, `/goal ${LONG}`],
  ['the task of a plan', `/plan ${LONG}`, LONG],
])('%s that a full disk cannot hold goes back to its client', async (_, typed, text) => {
  const { send, sees } = await onSmallDisk(await sandbox())
  await send(typed)
  expect(await sees({ type: 'input.returned' })).toMatchObject({ client: 'tab', text })
})

test('so does a message that steers a turn', async () => {
  const { until, open } = gate()
  const { send, sees } = await onSmallDisk(await sandbox({ text: 'Working.', until }))
  await send('first')
  await sees({ type: 'text.delta' })
  await send(LONG, { steer: true })
  open()
  expect(await sees({ type: 'input.returned' })).toMatchObject({ client: 'tab', text: LONG })
})
