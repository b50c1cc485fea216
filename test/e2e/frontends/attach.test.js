import { once } from 'node:events'
import { statSync } from 'node:fs'
import { request } from 'node:http'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { attach, inBackground, untilClosed, untilLive } from '../../support/live.js'
import { bash, gate, never } from '../../support/model.js'
import { isRunning, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const ENDLESS = { text: ['Under way', '.', '.', '.'], until: never }
const F5 = '\x1b[15~'
const PLUGIN = `
  require 'rille.vim'
  agent.set_keymap('f5', function() agent.ui.set_widget('w', { 'A WIDGET' }) return 'from a key' end)`

test("an attached chat has the reply so far, plugins' keys, vim mode, widgets, its own editor and its own size", async () => {
  const box = await sandbox(ENDLESS)
  box.config(PLUGIN)
  const chat = await attach(box, await inBackground(box, 'go'), {
    env: { EDITOR: "sh -c 'read word; echo $word >> $0'" },
  })
  await chat.shows('Under way')
  chat.type(F5)
  await chat.shows('A WIDGET')
  chat.type(KEYS.escape, '0', 'dw')
  await expect.poll(() => chat.draft).toBe('a key')
  chat.type('A', KEYS.ctrl('g'))
  await chat.hides('A WIDGET')
  chat.send('board')
  await expect.poll(() => chat.draft).toBe('a keyboard')
  chat.resize(120, 30)
  await chat.until(() => chat.lines[29].includes('[Limits]') && chat.lines.some((line) => line.length > 110), 'grew')
})

test("an attached chat can type into a job's terminal", async () => {
  const box = await sandbox(bash('read -p "Name? " name; echo "$name" > name', { tty: true }), ENDLESS)
  const chat = await attach(box, await inBackground(box, '--mode', 'auto', 'go'))
  await chat.shows('Under way')
  chat.send('/jobs 1')
  await chat.shows('ctrl+] leave')
  chat.send('Ada')
  await expect.poll(() => box.exists('name') && box.read('name')).toBe('Ada\n')
})

test('two terminals and the page follow one session, a question is answered once, and each keeps its draft', async () => {
  const { until, open } = gate()
  const box = await sandbox({ text: ['Hm', '.', '.', '.'], until, ...bash('echo ran >> runs') }, 'It ran.')
  box.config('agent.set_options { companion = true }')
  const first = await openChat(box, ['go'])
  const live = await untilLive(box, { status: 'running' })
  const second = await attach(box, live, { cols: 100 })
  const api = await gateway(box)
  const page = await api.subscribe(`/v1/sessions/${live.id}`)
  first.type('one')
  second.type('two')
  await expect.poll(() => [first.draft, second.draft]).toEqual(['one', 'two'])
  open()
  const { question } = await page.sees({ type: 'question' })
  await Promise.all([first, second].map((chat) => chat.shows(question.options[0].label)))
  second.choose(1)
  await Promise.all([first, second].map((chat) => chat.settlesOn('It ran.')))
  const late = await api.post(`/v1/sessions/${live.id}/answers`, { id: question.id, value: question.options[0].value })
  expect([late.status >= 400, box.read('runs'), first.draft, second.draft]).toEqual([true, 'ran\n', 'one', 'two'])

  second.process.kill('SIGKILL')
  await second.exited
  const third = await attach(box, live)
  expect(third.draft).toBe('two')
  third.type(KEYS.ctrl('c'), KEYS.ctrl('c'))
  expect(await third.exited).toBe(0)
  first.type(KEYS.enter)
  await first.settlesOn('Done.')
})

/** Like vim, it ends with a failure as soon as its terminal has gone. */
const EDITOR = 'sh -c \'trap "exit 1" HUP; echo saved > $0; echo EDITING; read _\''

test('what was saved in the editor is kept if its terminal goes away', async () => {
  const box = await sandbox(ENDLESS)
  const live = await inBackground(box, 'go')
  const chat = await attach(box, live, { env: { EDITOR } })
  chat.type(KEYS.ctrl('g'))
  await chat.shows('EDITING')
  chat.hangUp()
  await untilLive(box, { detached: true })
  expect((await attach(box, live)).draft).toBe('saved')
})

test('so it is if that closes the session', async () => {
  const box = await sandbox('Hello.')
  const chat = await openChat(box, ['go'], { env: { EDITOR } })
  await chat.settlesOn('Hello.')
  chat.type(KEYS.ctrl('g'))
  await chat.shows('EDITING')
  chat.hangUp()
  await chat.exited
  const again = await openChat(box, ['-c'])
  await expect.poll(() => again.draft).toBe('saved')
})

test("if the session's process is killed, the terminal is restored, the draft is kept, and nothing runs again", async () => {
  const box = await sandbox(bash('echo $$ >> runs; sleep 300'))
  const live = await inBackground(box, '--mode', 'auto', 'go')
  const chat = await attach(box, live)
  await expect.poll(() => box.exists('runs')).toBe(true)
  chat.type('my words')
  await chat.shows('my words')
  process.kill(live.pid, 'SIGKILL')
  expect(await chat.exited).toBe(1)
  expect(chat.text).toMatch(/You had typed this.*\nmy words\n.*has ended/)
  expect([chat.emulator.buffer.active.type, chat.emulator.modes.bracketedPasteMode]).toEqual(['normal', false])
  await expect.poll(() => isRunning(box.read('runs').trim())).toBe(false)
  const again = await attach(box, live)
  await again.shows('interrupted')
  const reopened = await untilLive(box)
  again.send('/quit')
  await untilClosed(box, reopened)
  expect(box.model.requests).toHaveLength(1)
})

test('--resume attaches and passes its prompt on, but not with -p or a flag that sets something', async () => {
  const { until, open } = gate()
  const box = await sandbox({ ...ENDLESS, until })
  const { id } = await inBackground(box, 'go')
  expect(await box.ask('more', '-c')).toMatchObject({ status: 2, stderr: expect.stringContaining(`rille send ${id}`) })
  const refused = await openChat(box, ['-c', '--mode', 'auto'], { ready: `rille send ${id}`, cols: 200 })
  expect(await refused.exited).toBe(2)
  const chat = await openChat(box, ['--resume', id, 'also this'], { ready: 'also this' })
  open()
  await chat.settlesOn('Done.')
  expect(box.model.last.said).toEqual(['go', 'also this'])
})

test('a terminal that -c has attached lets go when it hangs up, and its draft is kept', async () => {
  const box = await sandbox(ENDLESS)
  const live = await inBackground(box, 'go')
  const chat = await openChat(box, ['-c'], { ready: 'Under way' })
  chat.type('half a thought')
  await chat.shows('half a thought')
  chat.hangUp()
  await expect.poll(() => isRunning(chat.process.pid)).toBe(false)
  await untilLive(box, { detached: true })
  expect((await attach(box, live)).draft).toBe('half a thought')
})

test('/resume offers to attach, and /detach then leads back to the first chat', async () => {
  const box = await sandbox(ENDLESS)
  const { id } = await inBackground(box, 'go')
  const chat = await openChat(box)
  chat.send(`/resume ${id}`)
  await chat.shows('Attach to it')
  chat.type(KEYS.enter)
  await chat.shows('Under way')
  chat.send('/detach')
  await chat.shows(`Session ${id} goes on. You are back`)
  await untilLive(box, { status: 'running', detached: true })
})

test("a terminal attaches to a gateway's session at work, and leaves it open", async () => {
  const box = await sandbox(bash('touch made'), 'Made.')
  box.config(PLUGIN)
  const api = await gateway(box)
  const path = await api.create()
  await api.post(`${path}/turns`, { text: 'go' })
  const chat = await attach(box, await untilLive(box, { status: 'waiting' }), { ready: 'touch made' })
  chat.send('1')
  await chat.settlesOn('Made.')
  await chat.shows('INSERT')
  chat.send('/quit')
  expect([await chat.exited, box.exists('made')]).toEqual([0, true])
  expect((await api.get(path)).body.open_in).toBe('gateway')
  expect((await api.turn(path, 'more')).reply).toBe('Done.')

  const again = await attach(box, await untilLive(box))
  again.type('never sent')
  await again.shows('never sent')
  await api.post(`${path}/close`)
  expect(await again.exited).toBe(0)
  expect(box.read('~/.local/share/rille/history.json')).toContain('never sent')
})

test('only who can read the private data folder can attach', async () => {
  const box = await sandbox(ENDLESS)
  const { socket, token } = await inBackground(box, 'go')
  expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700)
  const knock = (given) => {
    const headers = { connection: 'upgrade', upgrade: 'rille-terminal/1', authorization: `Bearer ${given}` }
    return once(request({ socketPath: socket, headers }).end(), 'upgrade').then(
      ([, link]) => Boolean(link.destroy()),
      () => false,
    )
  }
  expect(await Promise.all(['', 'x'.repeat(token.length), token].map(knock))).toEqual([false, false, true])
})

test('a headless run cannot be attached to', async () => {
  const box = await sandbox(ENDLESS)
  box.start(['-p', 'go'])
  const chat = await attach(box, await untilLive(box), { ready: 'no terminal can attach', cols: 200 })
  expect(await chat.exited).toBe(2)
})
