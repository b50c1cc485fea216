import { readdirSync } from 'node:fs'
import { expect } from 'vitest'
import { isRunning, onCleanUp } from './sandbox.js'
import { openChat } from './terminal.js'

const LIVE = '~/.local/share/rille/live'

const liveFiles = (box) => (box.exists(LIVE) ? readdirSync(box.path(LIVE)) : [])

/** What each open session says of itself: `{ pid, socket, token, summary }`. */
export const liveSessions = (box) =>
  liveFiles(box)
    .filter((name) => name.endsWith('.session'))
    .map((name) => JSON.parse(box.read(`${LIVE}/${name}`)))

/** Waits for the one open session to have a summary like this. Its process is killed when the test ends. */
export async function untilLive(box, summary = {}) {
  await expect.poll(() => liveSessions(box)).toMatchObject([{ summary }])
  const [live] = liveSessions(box)
  onCleanUp(() => isRunning(live.pid) && process.kill(live.pid, 'SIGKILL'))
  return { ...live, id: live.summary.id }
}

/** Waits until that session's process has ended, and checks that it has left no socket or lock. */
export async function untilClosed(box, { pid, id }) {
  await expect.poll(() => isRunning(pid)).toBe(false)
  expect([liveFiles(box), box.exists(`~/.local/share/rille/sessions/${id}.lock`)]).toEqual([[], false])
}

export async function inBackground(box, ...args) {
  box.chooseEdit()
  const { status, stdout, stderr } = await box.run(['--background', ...args])
  expect([status, stderr]).toEqual([0, ''])
  return untilLive(box, { id: stdout.trim() })
}

export const attach = (box, { id }, options) => openChat(box, ['attach', id], options)
