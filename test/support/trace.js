import { join } from 'node:path'
import { expect } from 'vitest'

/** Has every Rille that a sandbox starts from now on note its timers, and its reads from the terminal. */
export function trace(box) {
  box.write({ '~/trace': '' })
  box.env.RILLE_TEST_TRACE = box.path('~/trace')
  box.env.NODE_OPTIONS = `${box.env.NODE_OPTIONS ?? ''} --require "${join(import.meta.dirname, 'trace.cjs')}"`
}

const untilNoted = (line) => `until grep -qx '${line}' ~/trace; do sleep 0.02; done`

/** Shell words that wait until the first live output was due. */
export const UNTIL_LIVE = untilNoted('fired 80')
/** Shell words that wait until a headless run waits for its unfinished commands. */
export const UNTIL_AWAITED = untilNoted('sleeps 600000')

/** Shell words that wait until a call has waited for a job. */
export const UNTIL_POLLED = untilNoted('sleeps 25')

/** Types each piece once the one before has been read, so that no two arrive together. */
export async function typeApart(box, chat, pieces) {
  for (const piece of pieces) {
    const known = box.read('~/trace').length
    chat.type(piece)
    await expect.poll(() => box.read('~/trace').slice(known)).toContain(`${JSON.stringify(piece).slice(1)}\n`)
  }
}
