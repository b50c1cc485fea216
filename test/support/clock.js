import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** Gives every Rille that a sandbox starts from now on a wall clock that can be moved forward. */
export function movableClock(box) {
  const file = box.path('~/.clock')
  let ahead = 0
  const clock = {
    now: () => Date.now() + ahead,
    advance(ms) {
      ahead += ms
      writeFileSync(`${file}.new`, String(ahead))
      renameSync(`${file}.new`, file)
    },
  }
  clock.advance(0)
  Object.assign(box.env, {
    RILLE_TEST_CLOCK: file,
    NODE_OPTIONS: `--require "${join(import.meta.dirname, 'clock.cjs')}"`,
  })
  return clock
}
