// Sessions as they are seen and driven from outside: their statuses, rille send and stop, and the board.
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { inBackground, liveSessions, untilClosed, untilLive } from '../../support/live.js'
import { bash, call, gate, never } from '../../support/model.js'
import { isRunning, onCleanUp, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat } from '../../support/terminal.js'

const ENDLESS = { text: ['Under way', '.', '.', '.'], until: never }
const FAILURE = { status: 400 }

const needsOf = async (box) => (await box.json('sessions')).map(({ needs }) => needs)

function killAtEnd(box) {
  onCleanUp(() => {
    for (const { pid } of liveSessions(box)) if (isRunning(pid)) process.kill(pid, 'SIGKILL')
  })
}

/** Starts a session beside any others, and waits for its first request. */
async function another(box, prompt) {
  const { length } = box.model.requests
  box.chooseEdit()
  killAtEnd(box)
  const { stdout } = await box.run(['--background', prompt])
  await expect.poll(() => box.model.requests.length).toBeGreaterThan(length)
  return stdout.trim()
}

const openBoard = (box) => openChat(box, ['attach'], { ready: 'Board ·', cols: 130, rows: 40 })

describe('statuses', () => {
  test('a live session has its true status in every list, and needs the user once it is killed', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: ['Hm', '.', '.', '.'], until, ...bash('touch a') })
    const { id, pid } = await inBackground(box, 'go')
    expect(await box.json('sessions')).toMatchObject([{ id, status: 'running', detached: true }])
    const indexPath = box.logPath(id).replace('.jsonl', '.index')
    const index = box.read(indexPath)
    open()
    await untilLive(box, { status: 'waiting' })
    expect((await box.run(['sessions'])).stdout).toContain('waiting: Run this command?')
    // Reading the log again would have written the index again.
    expect(box.read(indexPath)).toBe(index)

    const chat = await openChat(box, [], { cols: 140 })
    await chat.shows(`"go" is still waiting for an answer, with no terminal. To see it: rille attach ${id}`)
    chat.send('/resume')
    await chat.shows('waiting: Run this command?')
    expect((await box.ask('/skills')).stderr).toContain(`rille attach ${id}`)
    box.repository('~/other')
    expect((await box.run(['-p', '/skills'], { cwd: '~/other' })).stderr).toBe('')

    process.kill(pid, 'SIGKILL')
    await expect.poll(() => needsOf(box)).toEqual(['Rille ended in the middle of this turn.'])
  })

  test('a failure needs the user through a restart and a look, until the session goes on', async () => {
    const box = await sandbox(FAILURE, 'Fine.')
    await box.ask('go')
    await box.ask('/skills', '-c')
    const api = await gateway(box)
    expect((await api.get('/v1/sessions')).body.sessions[0].needs).toContain('Scripted failure')
    await box.ask('again', '-c')
    expect(await needsOf(box)).toEqual([undefined])
  })

  test('so do a blocked goal, a cap and a question that was closed on, until they are dismissed', async () => {
    const blocked = call('update_goal', { status: 'blocked', blocker: 'No key' })
    const box = await sandbox(blocked)
    box.model.otherwise = bash('touch a')
    await box.ask('/goal Ship it')
    await box.ask('go', '--mode', 'auto', '--max-steps', '1')
    const live = await inBackground(box, 'ask')
    await untilLive(box, { status: 'waiting' })
    process.kill(live.pid, 'SIGTERM')
    await untilClosed(box, live)
    const rest = [expect.stringContaining('Stopped, because'), 'The goal is blocked: No key']
    expect(await needsOf(box)).toEqual(['It was closed while it asked: Run this command?', ...rest])
    const api = await gateway(box)
    await api.post(`/v1/sessions/${live.id}/actions/dismiss`)
    await api.post(`/v1/sessions/${live.id}/close`)
    expect(await needsOf(box)).toEqual([undefined, ...rest])
  })
})

describe('rille send and rille stop', () => {
  test('they drive a chat that a browser cannot, and what the user stops does not need them', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: ['Hm', '.', '.', '.'], until, ...bash('touch a') }, ENDLESS)
    const chat = await openChat(box, ['go'])
    const { id } = await untilLive(box, { status: 'running', view_only: true })
    const api = await gateway(box)
    expect((await api.post(`/v1/sessions/${id}/stop`, {}, { 'rille-owner': 'true' })).status).toBe(409)
    expect((await box.run(['send', id, '--', '/help', 'me'])).stdout).toContain('with its next step')
    open()
    await untilLive(box, { status: 'waiting' })
    const piped = await box.run(['send', id.slice(9)], { input: '!piped\n' })
    expect(piped.stdout).toContain('first waits for an answer to: Run this command?')
    chat.choose(1)
    await chat.shows('Under way')
    expect(box.model.last.said).toEqual(['go', '/help me\n\n!piped'])
    expect((await box.run(['stop', id])).stdout).toContain('Stopped')
    await untilLive(box, { status: 'idle' })
    expect(await needsOf(box)).toEqual([undefined])
    expect((await box.run(['stop', id])).stdout).toContain('not working')
  })

  test("they reach a gateway's session, and say how to go on with a closed one", async () => {
    const box = await sandbox('Heard.')
    const api = await gateway(box)
    const path = await api.create()
    const id = path.split('/').at(-1)
    const events = await api.subscribe(path)
    expect((await box.run(['send', id, 'hello'])).stdout).toContain('has begun')
    await events.sees({ type: 'turn.end', reply: 'Heard.' })
    await api.post(`${path}/close`)
    expect(await box.run(['send', id, 'more'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`rille --background --resume ${id} TEXT`),
    })
    for (const words of ['send 2 letters', 'send the report', 'stop it'])
      expect((await box.run(words.split(' '))).stderr).toContain('put -- before them')
    expect((await box.run(['stop', 'the', 'server'])).stderr).toContain('The chat needs a terminal')
  })
})

describe('the board', () => {
  test('the cursor stays on its session as rows move, and its keys answer, send, attach and stop', async () => {
    const { until, open } = gate()
    const command = `${'true && '.repeat(40)}touch the-end`
    const box = await sandbox({ text: ['Hm', '.', '.', '.'], until, ...bash(command) }, ENDLESS, ENDLESS)
    await another(box, 'older')
    const newer = await another(box, 'newer')
    const board = await openBoard(box)
    await board.shows(/› working .*newer.*\n.*working .*older/)
    open()
    await board.shows(/waiting .*older.*Run this command\?\n.*› working .*newer/)
    board.type('m')
    await board.shows('Message to "newer"')
    board.send('faster')
    await board.shows('with its next step')
    expect(box.read(box.logPath(newer))).toContain('faster')
    board.type(KEYS.enter)
    await board.shows('Under way')
    board.send('/detach')
    await board.shows('Board ·')
    board.type('s')
    await board.shows(/› closed .*newer/)

    board.type(KEYS.up, 'a')
    await board.shows('the-end')
    board.type('1', KEYS.enter, KEYS.escape)
    await board.shows('Board ·')
    expect(box.exists('the-end')).toBe(false)
    board.type('a')
    await board.shows('the-end')
    board.choose(1)
    await expect.poll(() => box.exists('the-end')).toBe(true)
    await board.shows(/› working .*older/)
    board.type(KEYS.escape)
    expect(await board.exited).toBe(0)
  })

  test('it shows the changes of a closed session, dismisses it and goes on with it, and is a table headless', async () => {
    const box = await sandbox(call('write', { path: 'a.txt', content: 'a new line\n' }), FAILURE, 'Went on.')
    // A chat has ask_user, which the headless run lacked.
    box.model.mayRewrite('config')
    await box.ask('first', '--mode', 'edit')
    expect((await box.ask('/board')).stdout).toMatch(/needs you +\S*widgets +main +first .*Scripted failure/)
    killAtEnd(box)
    const board = await openBoard(box)
    board.type('d')
    await board.shows('+a new line')
    board.type(KEYS.escape)
    await board.shows('› needs you')
    board.type('x')
    await board.shows('› closed')
    board.type('m')
    await board.shows('Message to')
    board.send('/more')
    await expect.poll(() => box.model.last.said).toEqual(['first', '/more'])
  })

  test('it starts a task in a new worktree, and lands it', async () => {
    const box = await sandbox(call('write', { path: 'a.txt', content: 'a new line\n' }), 'Done.')
    box.commit()
    killAtEnd(box)
    const board = await openBoard(box)
    board.type('n')
    await board.shows('New task')
    board.send('Add a file')
    await board.shows('add-a-file-')
    board.type(KEYS.enter)
    await board.shows(/› closed .*\+add-a-file/)
    expect(box.exists('a.txt')).toBe(false)
    board.type('d')
    await board.shows('+a new line')
    board.type(KEYS.escape)
    await board.shows('Board ·')
    board.type('l')
    await board.shows('Land the worktree')
    board.choose(1)
    await board.shows('Landed')
    expect(box.read('a.txt')).toBe('a new line\n')
  })

  test("on the page it drives the gateway's sessions, and not a chat that is not shared", async () => {
    const box = await sandbox(ENDLESS, ENDLESS)
    await openChat(box, ['go'])
    const chat = await untilLive(box, { status: 'running' })
    const api = await gateway(box)
    const [path, sibling] = [await api.create(), await api.create()]
    await api.post(`${sibling}/turns`, { text: 'beside' })
    const working = () => liveSessions(box).flatMap(({ summary }) => (summary.status === 'running' ? summary.id : []))
    await expect.poll(working).toHaveLength(2)
    const page = await api.subscribe(path)
    await api.post(`${path}/turns`, { text: '/board' })
    const { window } = await page.sees({ type: 'window' })
    for (const id of [chat.id, sibling.split('/').at(-1)])
      await api.post(`${path}/keys`, { window: window.id, key: 's', id })
    await page.sees({ type: 'window', window: expect.objectContaining({ title: 'That did not work' }) })
    await expect.poll(working).toEqual([chat.id])
  })
})
