// One checkout in which a session, a second Rille and the user all work. Each adds lines that say who wrote them, so
// the files themselves show whose work is there.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gateway } from './gateway.js'
import { TOKEN } from './serve.js'

const FAILING_DISK = join(import.meta.dirname, 'failing-disk.cjs')

/** Longer than the clock that stamps files may lag, as a save that close to a command counts as its work. */
export async function tick() {
  // On a busy machine that clock falls further behind, so it is asked.
  const [probe, end] = [join(tmpdir(), `rille-tick-${process.pid}`), Date.now() + 25]
  do {
    await sleep(5)
    writeFileSync(probe, '.')
  } while (statSync(probe).ctimeMs < end)
  rmSync(probe, { force: true })
}

/** A gateway that is started again whenever it has been killed. */
export class Rille {
  constructor(box, env = {}) {
    Object.assign(this, { box, env: { RILLE_TOKEN: TOKEN, ...env } })
  }

  static withFailingDisk(box) {
    return new Rille(box, { NODE_OPTIONS: `--require "${FAILING_DISK}"` })
  }

  async up() {
    this.served ??= await gateway(this.box, ['--mode', 'auto'], { env: this.env })
    return this.served
  }

  async kill() {
    this.served?.child.kill('SIGKILL')
    await this.served?.done
    this.served = undefined
  }

  /** Runs work under a fault such as "kill 3". Gives what that gave, and whether the fault struck. */
  async under(fault, work) {
    const { done } = await this.up()
    if (fault) this.box.write({ '~/fault': `${fault} ${Math.random()}` })
    const hasStruck = () => this.box.exists('~/fault.hit')
    const isKill = () => fault?.startsWith('kill') && hasStruck()
    const result = await Promise.race([work(), done.then(() => ({}))]).catch((error) =>
      isKill() ? {} : Promise.reject(error),
    )
    rmSync(this.box.path('~/fault'), { force: true })
    const outcome = { ...result, hasStruck: hasStruck(), wasKilled: isKill() }
    if (outcome.wasKilled) await this.kill()
    else if (this.served.child.exitCode !== null) throw new Error((await done).stderr)
    rmSync(this.box.path('~/fault.hit'), { force: true })
    return outcome
  }

  /** Sends input, and has `answer` answer its questions. Gives its `turn.end`, with all that was said. */
  async send(path, text, answer) {
    const served = await this.up()
    const { status, body } = await served.post(`${path}/turns`, { text })
    if (status >= 400) return { status: 'failed', said: JSON.stringify(body) }
    const { events, leave } = await served.subscribe(path, body.last_event_id)
    const answered = new Set()
    try {
      for (; served.child.signalCode === null; await sleep(2)) {
        const end = events.find(({ type, turn }) => type === 'turn.end' && turn === body.id)
        const notices = events.flatMap(({ type, text }) => (type === 'notice' ? text : []))
        if (end) return { ...end, said: [...notices, end.error ?? []].flat().join('\n') }
        const asked = events.flatMap(({ question, questions }) => question ?? questions ?? [])
        for (const question of asked) {
          if (answered.has(question.id)) continue
          answered.add(question.id)
          await served.post(`${path}/answers`, { id: question.id, value: answer(question) })
        }
      }
      return {}
    } finally {
      leave()
    }
  }
}

/** The text of each file, by its name. */
export const filesIn = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.parentPath.includes('.git'))
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => [path.slice(dir.length + 1), readFileSync(path, 'utf8')]),
  )

/** The marks in a text, such as user7 or agent12. */
export const marksIn = (text = '') => text.match(/\b(user|other|agent|job)\d+\b/g) ?? []

/** Lets the scripted model take each message's steps in turn. A step may be a function, which gives the reply. */
export function scripts(model) {
  const steps = new Map()
  model.otherwise = ({ said }) => {
    const step = steps.get(said.at(-1).split('\n').at(-1))?.shift() ?? 'Done.'
    return typeof step === 'function' ? step() : step
  }
  return steps
}
