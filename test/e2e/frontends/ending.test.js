// However Rille is made to end, Lua gets its last word and the session's lock is released.
import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { gateway } from '../../support/gateway.js'
import { bash, never } from '../../support/model.js'
import { onCleanUp, RILLE, sandbox } from '../../support/sandbox.js'
import { TOKEN } from '../../support/serve.js'
import { openChat, Terminal } from '../../support/terminal.js'

/** It waits for a program, so a process that does not wait for the handler never writes the file. */
const lastWord = (script = ':') =>
  `agent.on('session_end', function() agent.exec { 'sh', '-c', '${script}' } agent.fs.append('~/ended', 'x') end)`
const COMMAND = bash('touch started; sleep 300')

function expectWoundDown(box) {
  expect(box.read('~/ended')).toBe('x')
  const sessions = '~/.local/share/rille/sessions'
  const files = box.exists(sessions) ? readdirSync(box.path(sessions)) : []
  expect(files.filter((name) => name.includes('.lock'))).toEqual([])
}

describe('closing the terminal', () => {
  /** The status, or the name of the signal that killed it. */
  const hangUp = (terminal) =>
    new Promise((resolve) => {
      terminal.process.onExit(({ exitCode, signal }) => resolve(signal ? `signal ${signal}` : exitCode))
      terminal.hangUp()
    })

  test('winds down an idle chat', async () => {
    const box = await sandbox('Hello.')
    box.config(lastWord())
    const chat = await openChat(box, ['hi'])
    await chat.settlesOn('Hello.')
    expect(await hangUp(chat)).toBe(129)
    expectWoundDown(box)
  })

  test.each([
    ['a chat', []],
    ['a headless run', ['-p']],
  ])('winds down %s during a command', async (_, flags) => {
    const box = await sandbox(COMMAND)
    box.config(lastWord())
    const terminal = new Terminal([process.execPath, RILLE, ...flags, '--mode', 'auto', 'go'], box)
    await expect.poll(() => box.exists('started')).toBe(true)
    expect(await hangUp(terminal)).toBe(129)
    expectWoundDown(box)
    const [{ id }] = await box.json('sessions')
    expect(box.read(box.logPath(id))).toContain('[Stopped, because')
  })

  test('winds down a chat that has lent the terminal to a program', async () => {
    const box = await sandbox()
    box.config(`${lastWord()} agent.add_command { name = 'go', run = function()
      agent.exec({ 'sh', '-c', 'echo READY; read _' }, { terminal = true }) end }`)
    expect(await hangUp(await openChat(box, ['/go'], { ready: 'READY' }))).toBe(129)
    expectWoundDown(box)
  })

  test('stops the gateway without an abort', async () => {
    const box = await sandbox()
    const terminal = new Terminal([process.execPath, RILLE, 'serve', '--port', '0'], box)
    await terminal.shows('The Companion')
    expect(await hangUp(terminal)).toBe(129)
  })
})

describe('a handler that signals Rille', () => {
  test.each([
    ['TERM', 143],
    ['QUIT', 131],
    ['USR2', 140],
    ['ALRM', 142],
  ])('with %s ends it in order, even if it does so again during the wind-down', async (signal, status) => {
    const box = await sandbox({ until: never })
    const kill = `kill -${signal} $PPID`
    box.config(`agent.on('turn_start', function() agent.exec { 'sh', '-c', '${kill}' } end) ${lastWord(kill)}`)
    expect((await box.ask('go')).status).toBe(status)
    expectWoundDown(box)
  })

  test('ends the gateway in order', async () => {
    const box = await sandbox()
    box.config(lastWord('kill -INT $PPID'))
    const api = await gateway(box)
    await api.turn(await api.create(), 'hi')
    api.child.kill('SIGTERM')
    expect((await api.done).status).toBe(143)
    expectWoundDown(box)
  })
})

test('a signal releases a session that an editor is still loading, and another ends the wait for that editor', async () => {
  const box = await sandbox('word '.repeat(200_000))
  await box.ask('hi')
  const [{ id: sessionId }] = await box.json('sessions')
  const isLocked = () => box.exists(box.logPath(sessionId).replace('.jsonl', '.lock'))
  const { child } = box.start(['acp'], { input: null })
  const send = (id, method, params) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`)
  // The editor stops reading in mid-replay.
  const stalled = new Promise((resolve) =>
    child.stdout.on('data', (text) => text.includes('word word') && resolve(child.stdout.pause())),
  )
  onCleanUp(() => child.stdout.destroy())
  send(1, 'initialize', { protocolVersion: 1 })
  send(2, 'session/load', { sessionId, cwd: box.cwd, mcpServers: [] })
  await stalled
  expect(isLocked()).toBe(true)
  child.kill('SIGTERM')
  await expect.poll(isLocked).toBe(false)
  await expect.poll(() => child.kill('SIGTERM') || child.exitCode).toBe(143)
})

test.each([
  ['os.exit(0)', 'os.exit'],
  ["require('js').global.process:exit(0)", 'process.exit'],
  ["require('js').require('node:process'):abort()", 'process.abort'],
])('%s is an error, and the run goes on', async (lua, name) => {
  const box = await sandbox('Hello.')
  box.config(`agent.on('turn_start', function() ${lua} end) ${lastWord()}`)
  const { status, stdout, stderr } = await box.ask('hi')
  expect([status, stdout]).toEqual([0, 'Hello.\n'])
  expect(stderr).toMatch(new RegExp(`config.lua:2: .*${name} would end Rille`))
  expectWoundDown(box)
})

test('an error that is nobody’s ends a headless run in order, and leaves the gateway serving', async () => {
  const box = await sandbox({ until: never })
  box.config(lastWord())
  box.write({ '~/fault.cjs': "process.on('SIGUSR2', () => { throw new Error('boom') })" })
  const env = { NODE_OPTIONS: `--require ${box.path('~/fault.cjs')}`, RILLE_TOKEN: TOKEN }
  const { child, done } = box.start(['-p', 'hi'], { env })
  await expect.poll(() => box.model.requests.length).toBe(1)
  child.kill('SIGUSR2')
  expect(await done).toMatchObject({ status: 1, stderr: expect.stringContaining('fault.cjs:1') })
  expectWoundDown(box)

  const api = await gateway(box, [], { env })
  api.child.kill('SIGUSR2')
  await expect.poll(() => api.output.stderr).toContain('boom')
  expect(await api.turn(await api.create(), 'hi')).toMatchObject({ status: 'done' })
})

test('a run that waits for a promise which nothing can settle fails in order', async () => {
  const box = await sandbox()
  box.config(`local js = require 'js' ${lastWord()}
    agent.on('turn_start', function() js.await(js.new(js.global.Promise, function() end)) end)`)
  expect(await box.ask('hi')).toMatchObject({ status: 1, stderr: expect.stringContaining('can never come') })
  expectWoundDown(box)
})

test('a run whose readers have left still ends in order', async () => {
  const box = await sandbox('Hello.')
  box.config(`agent.on('session_end', function() print 'bye' end) ${lastWord()}`)
  const { child, done } = box.start(['-p', 'hi'])
  child.stdout.destroy()
  child.stderr.destroy()
  expect((await done).status).toBe(0)
  expectWoundDown(box)
})
