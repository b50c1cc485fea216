import { renameSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { onCleanUp } from './sandbox.js'

let count = 0

/** The running programs that share a clock. Each is a function that gives it an order, and gives its next due time. */
function programsAt(path) {
  const programs = new Set()
  const server = createServer((link) => {
    const lines = createInterface(link).on('error', () => {})
    const answers = lines[Symbol.asyncIterator]()
    const tell = async (order) => {
      link.write(`${JSON.stringify(order)}\n`)
      // A program that has ended has no timers.
      const { value = Infinity } = await answers.next().catch(() => ({}))
      return Number(value)
    }
    programs.add(tell)
    link.on('error', () => {}).on('close', () => programs.delete(tell))
  })
  server.listen(path)
  onCleanUp(() => void server.close())
  return programs
}

/** Gives every Rille that a sandbox starts from now on a wall clock that can be moved forward. */
export function movableClock(box) {
  const file = box.path(`~/.clock-${++count}`)
  const programs = programsAt(`${file}.socket`)
  let ahead = 0
  const clock = {
    now: () => Date.now() + ahead,
    /** Moves `Date.now()` and `new Date()`. No timer notices. */
    advance(ms) {
      ahead += ms
      writeFileSync(`${file}.new`, String(ahead))
      renameSync(`${file}.new`, file)
    },
    /**
     * Moves the clock, and stops on the way to fire each `setTimeout` of ten seconds or more that comes due.
     * Time goes on once the requests that a timer began have been answered, or at once if `wait` is false.
     */
    async pass(ms, { wait = true } = {}) {
      const end = clock.now() + ms
      const moveTo = (time) => clock.advance(Math.max(0, Math.ceil(time - clock.now())))
      while (true) {
        const pending = await Promise.all([...programs].map(async (tell) => ({ tell, due: await tell({}) })))
        const [next] = pending.filter(({ due }) => due <= end).sort((a, b) => a.due - b.due)
        if (!next) return moveTo(end)
        moveTo(next.due)
        await next.tell({ fire: true, wait })
      }
    },
  }
  clock.advance(0)
  Object.assign(box.env, {
    RILLE_TEST_CLOCK: file,
    NODE_OPTIONS: `--require "${join(import.meta.dirname, 'clock.cjs')}"`,
  })
  return clock
}

/** Makes the wall clock of a sandbox's Rilles run about twenty times as fast. Timers keep their pace. */
export function hasten(box) {
  const clock = movableClock(box)
  const ticks = setInterval(() => clock.advance(500), 25)
  onCleanUp(() => clearInterval(ticks))
}
