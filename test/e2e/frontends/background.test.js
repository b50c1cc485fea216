// Work that goes on with no terminal.
import { chmodSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { movableClock } from '../../support/clock.js'
import { attach, inBackground, liveSessions, untilClosed, untilLive } from '../../support/live.js'
import { bash, call, gate, never } from '../../support/model.js'
import { isRunning, RILLE, sandbox } from '../../support/sandbox.js'
import { KEYS, openChat, Terminal } from '../../support/terminal.js'

const HOUR = 3_600_000
const ALLOW = "agent.add_permissions { allow = { 'bash' } }"
const SLOW = bash('echo ran >> runs; until [ -e go ]; do sleep 0.05; done; echo FINISHED', { timeout: 200_000 })
const PATIENT = 'agent.set_options { stall_timeout_ms = 2000000000 }'

/** Gives what the desktop was asked to show. */
function withDesktop(box) {
  box.write({ '~/bin/notify-send': '#!/bin/sh\nshift 3; echo "$1 | $2" >> ~/notified\n', '~/notified': '' })
  chmodSync(box.path('~/bin/notify-send'), 0o755)
  box.env.PATH = `${box.path('~/bin')}:${box.env.PATH}`
  return () => box.read('~/notified')
}

async function hungUp(box, chat, status) {
  await untilLive(box, { status })
  chat.hangUp()
  return untilLive(box, { status, detached: true })
}

describe('when the terminal closes', () => {
  test('in mid-stream, the reply is finished and kept, the user is told, and nothing is left', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: ['Begun, ', 'and ', 'then ', 'ended.'], until })
    const notified = withDesktop(box)
    const chat = await openChat(box, ['go'])
    await chat.shows('Begun,')
    chat.type('half a thought')
    await chat.shows('half a thought')
    const live = await hungUp(box, chat, 'running')
    open()
    await untilClosed(box, live)
    await expect.poll(notified).toBe('acme/widgets: done · Rille | Begun, and then ended.\n')
    const again = await attach(box, live, { cwd: '~' })
    await again.shows('Begun, and then ended.')
    expect([again.draft, box.model.requests.length]).toEqual(['half a thought', 1])
    await again.shows('~/widgets')
  })

  test('in mid-command, the command runs once, to its end', async () => {
    const box = await sandbox(SLOW)
    box.config(ALLOW)
    const chat = await openChat(box, ['go'])
    await expect.poll(() => box.exists('runs')).toBe(true)
    const live = await hungUp(box, chat, 'running')
    box.write({ go: '' })
    await untilClosed(box, live)
    expect([box.read('runs'), box.model.last.results]).toEqual(['ran\n', [expect.stringContaining('FINISHED')]])
  })

  test('at an approval, the question waits for -c, with the reason that was being typed', async () => {
    const box = await sandbox(bash('touch made'), 'Left it.')
    const chat = await openChat(box, ['go'])
    await chat.shows('touch made')
    chat.type('not that ')
    await chat.shows('not that')
    await hungUp(box, chat, 'waiting')
    const again = await openChat(box, ['-c'], { ready: 'not that' })
    again.send('file')
    await again.settlesOn('Left it.')
    expect([box.exists('made'), box.model.last.results]).toEqual([false, [expect.stringContaining('not that file')]])
  })

  test.each([
    ['in auto mode', '', ['--mode', 'auto', 'go']],
    ['with on_hangup = stop', `${ALLOW} agent.set_options { on_hangup = 'stop' }`, ['go']],
  ])('%s, the work is stopped', async (_, lua, args) => {
    const box = await sandbox(SLOW)
    box.config(lua)
    const chat = await openChat(box, args)
    const live = await untilLive(box, { status: 'running' })
    chat.hangUp()
    await untilClosed(box, live)
    expect(box.model.requests.length).toBeLessThan(2)
  })

  test('at a list that the user had opened, the chat closes, and its draft goes to the history', async () => {
    const box = await sandbox()
    box.config("agent.set_keymap('f2', '/settings')")
    const chat = await openChat(box)
    chat.type('never sent', KEYS.f2)
    await chat.shows('Settings')
    chat.hangUp()
    await chat.exited
    expect(box.read('~/.local/share/rille/history.json')).toContain('never sent')
  })

  test('a goal is paused after an hour, and says why', async () => {
    const box = await sandbox({ text: ['A', 'B', 'C'], until: never })
    box.config(PATIENT)
    const [clock, notified] = [movableClock(box), withDesktop(box)]
    const live = await hungUp(box, await openChat(box, ['/goal Work.']), 'running')
    await clock.pass(0.9 * HOUR, { wait: false })
    expect(isRunning(live.pid)).toBe(true)
    await clock.pass(0.2 * HOUR, { wait: false })
    await untilClosed(box, live)
    const why = 'it had worked for an hour with no terminal'
    expect(await box.json('sessions')).toMatchObject([
      { goal: { status: 'paused', reason: expect.stringContaining(why) } },
    ])
    await expect.poll(notified).toContain(why)
  })

  test('a run under nohup goes on', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: ['A', 'B', 'C'], until })
    const { child, done } = box.start(['-p', 'go'])
    await expect.poll(() => box.model.requests.length).toBe(1)
    child.kill('SIGHUP')
    open()
    expect(await done).toMatchObject({ status: 0, stdout: 'ABC\n' })
  })
})

test('a terminal that has stopped reading does not hold up the work', async () => {
  const lines = Array.from({ length: 300 }, (_, n) => `${`line${n} `.repeat(300)}\n\n`)
  const box = await sandbox({ text: lines, gapMs: 5, ...call('write', { path: 'made', content: '' }) })
  const chat = await openChat(box, [], { cols: 200, rows: 60 })
  chat.process.pause()
  chat.send('go')
  await expect.poll(() => box.model.requests.length).toBe(2)
  chat.process.resume()
  await chat.settlesOn('Done.')
})

test('/detach gives the shell back, and the work outlasts that shell and the hour', async () => {
  const box = await sandbox(SLOW)
  box.config(ALLOW)
  box.chooseEdit()
  const clock = movableClock(box)
  const shell = new Terminal(['bash', '--norc', '-i'], { cwd: box.cwd, env: { ...box.env, PS1: 'READY> ' } })
  await shell.shows('READY>')
  shell.send(`node ${RILLE} go`)
  await untilLive(box, { status: 'running' })
  await expect.poll(() => box.exists('runs')).toBe(true)
  shell.send('/detach')
  await shell.shows(/To come back to it: rille attach [\s\S]*READY>/)
  shell.send('until jobs | grep -q Running; do sleep 0.1; done; sleep 1; printf "\\033[H\\033[J"; fg')
  await shell.hides('You can close')
  await shell.shows(/To come back to it[\s\S]*Stopped/)
  shell.send('echo $((6 * 7))')
  await shell.shows('42')
  const live = await untilLive(box, { detached: true })
  shell.hangUp()
  await clock.pass(2 * HOUR, { wait: false })
  box.write({ go: '' })
  await untilClosed(box, live)
  expect(box.model.last.results).toEqual([expect.stringContaining('FINISHED')])
})

test('a detached chat ends at once on SIGTERM, and a suspended one is named as such', async () => {
  const box = await sandbox({ text: ['A', 'B', 'C'], until: never })
  const live = await hungUp(box, await openChat(box, ['go']), 'running')
  process.kill(live.pid, 'SIGSTOP')
  expect((await box.run(['send', live.id, 'more'])).stderr).toContain(`Its process, ${live.pid}, is suspended`)
  expect(await box.json('sessions')).toMatchObject([{ needs: expect.stringContaining('suspended') }])
  process.kill(live.pid, 'SIGCONT')
  process.kill(live.pid, 'SIGTERM')
  await untilClosed(box, live)
})

test('/detach closes a chat that has no work', async () => {
  const box = await sandbox('Hello.')
  const chat = await openChat(box, ['hi'])
  await chat.settlesOn('Hello.')
  chat.send('/detach')
  expect(await chat.exited).toBe(0)
  expect(chat.text).toContain('To resume this session')
})

describe('--background', () => {
  test('prints the id, takes piped input, and closes once the work is done', async () => {
    const { until, open } = gate()
    const box = await sandbox({ text: ['A', 'B', 'C'], until })
    box.chooseEdit()
    const { status, stdout } = await box.run(['--background', 'sum this up'], { input: 'PIPED' })
    const live = await untilLive(box, { status: 'running', detached: true, id: stdout.trim() })
    open()
    await untilClosed(box, live)
    expect([status, box.model.last.said.join()]).toEqual([0, expect.stringMatching(/sum this up.*PIPED/s)])
  })

  test('is held to its caps', async () => {
    const box = await sandbox(SLOW, call('glob', { pattern: 'a' }), call('glob', { pattern: 'b' }))
    box.config(ALLOW)
    const live = await inBackground(box, '--max-steps', '2', 'go')
    box.write({ go: '' })
    await untilClosed(box, live)
    expect(box.model.requests).toHaveLength(2)
    await (await attach(box, live)).shows('the run reached --max-steps 2')
  })

  test('notifies of a question, and closes when that has waited for a day', async () => {
    const box = await sandbox(bash('touch made'))
    const [clock, notified] = [movableClock(box), withDesktop(box)]
    await inBackground(box, 'go')
    const live = await untilLive(box, { status: 'waiting' })
    await expect.poll(notified).toContain('needs you')
    await clock.pass(23 * HOUR)
    expect(isRunning(live.pid)).toBe(true)
    await clock.pass(2 * HOUR)
    await untilClosed(box, live)
    expect(box.exists('made')).toBe(false)
  })

  test.each([
    ['a broken config', 'error "Oops"', ['go'], 'Oops'],
    ['no prompt', '', [], '--background needs a prompt'],
    ['a model with no provider', '', ['--model', 'nowhere/m', 'go'], 'nowhere'],
    ['--no-session', '', ['--no-session', 'go'], 'exclude each other'],
  ])('refuses %s at once, and leaves nothing running', async (_, lua, args, message) => {
    const box = await sandbox()
    box.config(lua)
    expect(await box.run(['--background', ...args])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    })
    expect([liveSessions(box), box.model.requests]).toEqual([[], []])
  })

  test("runs none of an untrusted repository's Lua, and says so", async () => {
    const box = await sandbox()
    box.write({ '.rille/config.lua': "agent.fs.write('~/ran', '')" })
    const { status, stderr } = await box.run(['--background', '--mode', 'edit', 'go'])
    expect([status, stderr]).toEqual([0, expect.stringContaining('not trusted')])
    await expect.poll(() => box.model.requests.length > 0 && liveSessions(box).length).toBe(0)
    expect(box.exists('~/ran')).toBe(false)
  })

  test('does not move a session into the checkout once its worktree is cleared', async () => {
    const box = await sandbox()
    box.commit()
    await box.ask('go', '--worktree', 'task')
    const [{ id }] = await box.json('sessions')
    await box.run(['worktrees', 'clear', 'task', '--yes'])
    const advice = expect.stringContaining('add --worktree task')
    expect(await box.run(['--background', '--resume', id, 'more'])).toMatchObject({ status: 2, stderr: advice })
    expect(box.model.requests).toHaveLength(1)
    expect(await box.ask('/usage', '--resume', id)).toMatchObject({ status: 0, stderr: advice })
  })

  test('/quit in the only terminal ends it', async () => {
    const box = await sandbox({ text: ['A', 'B', 'C'], until: never })
    box.commit()
    const live = await inBackground(box, '--worktree', 'task', 'go')
    const chat = await attach(box, live, { cols: 200 })
    chat.type('/quit', KEYS.enter)
    expect(await chat.exited).toBe(0)
    expect(chat.text).toMatch(/To land it: rille worktrees merge task\nTo resume this session/)
    await untilClosed(box, live)
  })
})
