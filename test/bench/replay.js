// Plays sessions' shapes (see session-shape.js) through a build of Rille, and prices each request that it sends.
import { rmSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { Client } from 'rille/client'
import { useBuild } from '../released/releases.js'
import { movableClock } from '../support/clock.js'
import { cleanUp, onCleanUp, sandbox } from '../support/sandbox.js'
import { startGateway, TOKEN } from '../support/serve.js'
import { encodeReply } from '../support/wire.js'
import { blocksOf, dollars, LIFETIME_MS, PRICES, PromptCache, tokensIn } from './prompt-cache.js'
import { filler, OTHER_TOOL, reportFor, sizedCall } from './sized-calls.js'

const FACTS = `context_window = 1000000, cost = { input = ${PRICES.uncached}, output = ${PRICES.output}, cache_read = ${PRICES.read}, cache_write = ${PRICES.written} }`
const SUMMARY_CHARS = 6000
/** No timer that matters is due within a shorter pause, so the clock just jumps over it. */
const HELD_PAUSE_S = 60
/** A session is left open this long, so that it pays for keeping its cache warm in vain. */
const LEFT_OPEN_MS = 3_600_000
const READ_AGAIN_EVERY = 5
const TRIMMED = /^\[Trimmed.*read (trimmed:\d+)\]$/
/** Deep enough that Rille's watcher of the project does not list it after each call. */
const FOLDER = 'src/app/work'
const LANES = Math.min(availableParallelism(), 4)

/** A long pause within a turn passes at an approval, which has no time limit. */
const CONFIG = `
agent.set_options { checkpoints = false }
agent.on('tool_call', function(call) if call.id:find('^held') then return { ask = true } end end)
${OTHER_TOOL}`

const textOf = (content) =>
  blocksOf(content)
    .map(({ text = '' }) => text)
    .join('\n')

/** Only a turn's last step has no calls, even where the recorded turn was cut short. */
function playable(steps) {
  const played = []
  let skipped = 0
  for (const step of steps) {
    const isSkipped = step.calls.length === 0 && step !== steps.at(-1)
    if (!isSkipped) played.push({ ...step, pause: step.pause + skipped })
    skipped = isSkipped ? skipped + step.pause : 0
  }
  return played.at(-1)?.calls.length === 0 ? played : [...played, { pause: 0, text: 0, calls: [] }]
}

/** The reply's stream, with the counts of tokens as Anthropic reports them. */
function streamOf({ text, calls = [] }, { uncached, read, written, output }) {
  const [, ...rest] = encodeReply('/messages', { text: text && [text], calls, usage: { output } })
  const usage = { input_tokens: uncached, cache_read_input_tokens: read, cache_creation_input_tokens: written }
  const start = { type: 'message_start', message: { id: 'msg_1', role: 'assistant', usage } }
  return { events: [`event: message_start\ndata: ${JSON.stringify(start)}\n\n`, ...rest] }
}

/** The model's and the user's side of one session. */
class Replay {
  /** US dollars. `rewritten` is what was written after the cache had expired. */
  bill = { read: 0, written: 0, rewritten: 0, uncached: 0, output: 0, warming: 0 }
  counts = { step: 0, summary: 0, warming: 0, agent: 0, again: 0, trimmed: 0 }
  #cache = new PromptCache()
  #trimmed = new Set()
  #steps = []
  #calls = 0
  #stepAt
  #usedAt

  /** `readAgain` is which of each five trimmed results the model reads again, if any. */
  constructor(box, clock, readAgain) {
    Object.assign(this, { box, clock, readAgain })
  }

  async play(client, turns) {
    this.box.model.otherwise = ({ body }) => this.#answer(body)
    const onApproval = () => this.#pause().then(() => true)
    const session = await client.createSession({ cwd: this.box.cwd, onApproval })
    for (const [index, { user, text = filler(user).trim() || 'Go.', steps }] of turns.entries()) {
      this.#steps = playable(steps)
      if (index > 0) await this.#pause()
      const { status, error, goal } = await (await session.send(text)).wait()
      // A goal may end without a last word.
      const isWhole = goal ? goal.status === 'complete' : this.#steps.length === 0
      if (status !== 'done' || !isWhole)
        throw new Error(`Turn ${index + 1} was not played to its end: ${error ?? goal?.reason ?? status}`)
    }
    await this.clock.pass(LEFT_OPEN_MS)
    await session.close()
    rmSync(this.box.path(FOLDER), { recursive: true, force: true })
    return { bill: this.bill, counts: this.counts }
  }

  #pause() {
    return this.clock.pass(this.#stepAt + this.#steps[0].pause * 1000 - this.clock.now())
  }

  #answer(body) {
    // Kept, the requests would take gigabytes.
    this.box.model.requests.length = 0
    const now = this.clock.now()
    try {
      const [kind, reply] = this.#replyTo(body)
      const written = (reply.calls ?? []).map(({ name, args }) => name + JSON.stringify(args))
      const tokens = { ...this.#cache.serve(body, now), output: tokensIn([reply.text, ...written].join('')) }
      this.#charge(kind, tokens, now)
      return streamOf(reply, tokens)
    } catch ({ message }) {
      return { status: 400, error: { message } }
    }
  }

  #charge(kind, tokens, now) {
    const isCold = kind !== 'agent' && now - this.#usedAt >= LIFETIME_MS
    if (kind !== 'agent') this.#usedAt = now
    this.counts[kind]++
    for (const [part, count] of Object.entries(tokens)) {
      const line = kind === 'warming' ? kind : part === 'written' && isCold ? 'rewritten' : part
      this.bill[line] += dollars({ [part]: count })
    }
  }

  #replyTo({ messages, max_tokens }) {
    if (max_tokens === 1) return ['warming', { text: 'OK' }]
    const said = blocksOf(messages.findLast(({ role }) => role === 'user').content)
    const failure = said.find(({ is_error }) => is_error)
    if (failure) throw new Error(`A call failed: ${textOf(failure.content)}`)
    if (textOf(said).includes('Write the summary')) return ['summary', { text: filler(SUMMARY_CHARS) }]
    const report = messages.length === 1 && reportFor(textOf(said))
    if (report) return ['agent', { text: report }]
    const calls = this.#toReadAgain(messages).map((path) => ({ id: this.#id(), name: 'read', args: { path } }))
    return calls.length > 0 ? ['again', { calls }] : ['step', this.#nextStep()]
  }

  #id(isHeld) {
    return `${isHeld ? 'held' : 'call'}_${++this.#calls}`
  }

  /** Counts the results that this request is the first to trim, and gives the paths of those to read. */
  #toReadAgain(messages) {
    const results = messages.flatMap(({ content }) => blocksOf(content)).filter(({ type }) => type === 'tool_result')
    return results.flatMap(({ tool_use_id: id, content }) => {
      const [, path] = TRIMMED.exec(blocksOf(content)[0]?.text) ?? []
      if (!path || this.#trimmed.has(id)) return []
      this.#trimmed.add(id)
      return this.counts.trimmed++ % READ_AGAIN_EVERY === this.readAgain % READ_AGAIN_EVERY ? path : []
    })
  }

  #nextStep() {
    const [step, next] = [this.#steps.shift(), this.#steps[0]]
    if (!step) throw new Error('Rille asked for more steps than the turn has.')
    this.#stepAt = this.clock.now()
    const isHeld = next?.pause >= HELD_PAUSE_S
    if (next && !isHeld) this.clock.advance(next.pause * 1000)
    const calls = step.calls.map((call, index) => ({
      id: this.#id(isHeld && index === 0),
      ...(call.name ? call : sizedCall(this.box, `${FOLDER}/${this.#calls}`, call)),
    }))
    return { text: filler(step.text) || (calls.length > 0 ? '' : 'Done.'), calls }
  }
}

/** Starts a gateway with a model and a clock of its own. Gives a function that plays one session in it. */
async function startLane(program, lua) {
  const box = useBuild(await sandbox(), program)
  box.config(`${CONFIG}\n${lua}`, { api: 'anthropic', facts: FACTS })
  const clock = movableClock(box)
  const { url } = await startGateway(box, ['--mode', 'auto'])
  const client = new Client(url, { token: TOKEN })
  onCleanUp(() => client.close())
  return (turns, readAgain) => new Replay(box, clock, readAgain).play(client, turns)
}

/** Gives each session's { bill, counts }. A turn may have its own `text`, and a call its own `name` and `args`. */
export async function replay(program, sessions, { lua = '', readsAgain = false } = {}) {
  const waiting = sessions.entries()
  const results = []
  async function work() {
    const play = await startLane(program, lua)
    for (const [index, turns] of waiting) {
      results[index] = await play(turns, readsAgain ? index : undefined).catch((cause) => {
        throw new Error(`Session ${index + 1}: ${cause.message}`, { cause })
      })
    }
  }
  await Promise.all(Array.from({ length: Math.min(LANES, sessions.length) }, work)).finally(cleanUp)
  return results
}
