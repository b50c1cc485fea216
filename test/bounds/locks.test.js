import { mkdirSync, readdirSync, utimesSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { gate, never } from '../support/model.js'
import { sandbox } from '../support/sandbox.js'

const MINUTES = 60_000

async function savedSession() {
  const box = await sandbox()
  await box.ask('first')
  const [{ id }] = await box.json('sessions')
  return { box, id, lock: box.logPath(id).replace('.jsonl', '.lock') }
}

async function killedOwner(box, id) {
  box.model.reply({ until: never })
  const before = box.model.requests.length
  const { child, done } = box.start(['-p', '--resume', id, 'second'])
  await expect.poll(() => box.model.requests.length).toBe(before + 1)
  child.kill('SIGKILL')
  await done
}

/** Holds a process at its first such call on the lock, until the file ~/go exists. */
const pausedAt = (call, suffix) => `
const fs = require('node:fs')
const original = fs.${call}
fs.${call} = (...args) => {
  if (args.some((arg) => /sessions.[^.]+${suffix}$/.test(arg))) {
    fs.${call} = original
    fs.writeFileSync(process.env.HOME + '/paused', '')
    while (!fs.existsSync(process.env.HOME + '/go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
  }
  return original(...args)
}`

async function pausedTakeover(call, suffix) {
  const { box, id, lock } = await savedSession()
  await killedOwner(box, id)
  box.write({ '~/pause.cjs': pausedAt(call, suffix) })
  const env = { NODE_OPTIONS: `--require ${box.path('~/pause.cjs')}` }
  const paused = box.start(['-p', '--resume', id, 'third'], { env })
  await expect.poll(() => box.exists('~/paused')).toBe(true)
  return { box, id, lock, paused }
}

const locksIn = (box, lock) => readdirSync(dirname(box.path(lock))).filter((name) => name.includes('.lock'))

test.each([
  ['before it takes its turn', 'linkSync', '.lock.takeover'],
  ['before it looks at the lock again', 'lstatSync', '.lock'],
  ['before it removes the lock', 'rmSync', '.lock'],
  ['after it has removed the lock', 'rmSync', '.lock.takeover'],
])("of two that take over a dead writer's lock, one writes, though one is paused %s", async (_, call, suffix) => {
  const { box, id, lock, paused } = await pausedTakeover(call, suffix)
  const { until, open } = gate()
  box.model.otherwise = { text: 'Mine.', until }
  const ended = []
  const decided = () => ended.length + box.model.requests.length - 2
  const runs = [box.ask('third', '--resume', id), paused.done]
  for (const run of runs) run.then((result) => ended.push(result))
  await expect.poll(decided).toBe(1)
  box.write({ '~/go': '' })
  await expect.poll(decided).toBe(2)
  expect(box.model.requests).toHaveLength(3)
  expect(ended[0].stderr).toContain('is open in another Rille')
  open()
  expect((await Promise.all(runs)).map(({ status }) => status).sort()).toEqual([0, 2])
  expect(locksIn(box, lock)).toEqual([])
})

test('a process that was killed while it took a lock over keeps nobody out', async () => {
  const { box, id, lock, paused } = await pausedTakeover('rmSync', '.lock')
  paused.child.kill('SIGKILL')
  await paused.done
  expect((await box.ask('third', '--resume', id)).status).toBe(0)
  expect([box.exists(lock), box.exists(`${lock}.takeover`)]).toEqual([false, false])
})

test('nor does a folder in the place of that lock', async () => {
  const { box, id, lock } = await savedSession()
  await killedOwner(box, id)
  mkdirSync(box.path(`${lock}.takeover`))
  expect((await box.ask('third', '--resume', id)).status).toBe(0)
  expect(locksIn(box, lock)).toEqual([])
})

test.each([
  ['a live process', `${process.pid} ${hostname()}`, 0, 2],
  ['another host, just renewed', '1 elsewhere', 1, 2],
  ['another host, not renewed for an hour', '1 elsewhere', 60, 0],
  ['nobody', '', 0, 0],
])('the lock of %s gives the right status', async (_, text, minutes, status) => {
  const { box, id, lock } = await savedSession()
  box.write({ [lock]: text })
  const then = new Date(Date.now() - minutes * MINUTES)
  utimesSync(box.path(lock), then, then)
  expect((await box.ask('second', '--resume', id)).status).toBe(status)
})

test('a writer whose lock was taken writes no more, and leaves that lock', async () => {
  const { box, id, lock } = await savedSession()
  box.model.reply(() => {
    box.write({ [lock]: '7 elsewhere' })
    return 'Too late.'
  })
  const { stderr } = await box.ask('second', '--resume', id)
  expect(stderr).toContain('is open in another Rille (process 7)')
  expect(box.read(box.logPath(id))).not.toContain('Too late.')
  expect(box.read(lock)).toBe('7 elsewhere')
})
