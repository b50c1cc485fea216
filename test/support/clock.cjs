// Preloaded into Rille: its wall clock is ahead by the milliseconds in a file, and its long timers fire when they are
// told to. See clock.js.
const { readFileSync } = require('node:fs')
const http = require('node:http')
const { connect } = require('node:net')
const { createInterface } = require('node:readline')
const promised = require('node:timers/promises')

/** Shorter timers pace the screen and the like, and are left to real time. */
const LONG_MS = 10_000
/** The program is at rest after this many rounds of the event loop with nothing under way. */
const QUIET_ROUNDS = 10

const file = process.env.RILLE_TEST_CLOCK
const { now } = Date
Date.now = () => now() + Number(readFileSync(file, 'utf8'))
globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [Date.now()], target),
})

const { setTimeout, clearTimeout } = globalThis
/** Each long timer that is pending, with its `due` time and how to `fire` it. */
const timers = new Map()

const cleared = new WeakSet()

function setLongTimeout(run, ms, ...args) {
  let hadRef = false
  // The real timer is only disarmed, since `refresh` starts one anew that has fired, but not one that was cleared.
  const fire = () => {
    if (!timers.delete(timer)) return
    hadRef = timer.hasRef()
    timer.unref()
    run(...args)
  }
  const timer = setTimeout(fire, ms)
  const { refresh } = timer
  timers.set(timer, { due: Date.now() + ms, fire })
  timer.refresh = () => {
    if (cleared.has(timer)) return timer
    if (!timers.has(timer) && hadRef) timer.ref()
    timers.set(timer, { due: Date.now() + ms, fire })
    return refresh.call(timer)
  }
  return timer
}

globalThis.setTimeout = Object.assign(
  (run, ms, ...args) => (ms >= LONG_MS ? setLongTimeout : setTimeout)(run, ms, ...args),
  setTimeout,
)
globalThis.clearTimeout = (timer) => {
  timers.delete(timer)
  if (timer instanceof Object) cleared.add(timer)
  clearTimeout(timer)
}

const sleep = promised.setTimeout
promised.setTimeout = (ms, value, options = {}) => {
  if (!(ms >= LONG_MS)) return sleep(ms, value, options)
  const early = new AbortController()
  const signal = AbortSignal.any([early.signal, options.signal].filter(Boolean))
  const timer = setLongTimeout(() => early.abort(), ms).unref()
  return sleep(ms, value, { ...options, signal })
    .catch((error) => (early.signal.aborted ? value : Promise.reject(error)))
    .finally(() => globalThis.clearTimeout(timer))
}

/** The open requests that began since a timer was last fired. */
const requests = new Set()
const { request } = http
http.request = (...args) => {
  const sent = request(...args)
  requests.add(sent)
  return sent.once('close', () => requests.delete(sent))
}

const isBusy = () => requests.size > 0 || process.getActiveResourcesInfo().some((kind) => kind.startsWith('FSReq'))
const earliest = () => [...timers.values()].sort((a, b) => a.due - b.due)[0]

async function comeToRest() {
  for (let quiet = 0; quiet < QUIET_ROUNDS; quiet++) {
    if (isBusy()) quiet = await sleep(1, 0)
    await promised.setImmediate()
  }
}

// Each order is answered with the time at which the next timer is due.
const link = connect(`${file}.socket`).unref()
createInterface(link)
  .on('error', () => {})
  .on('line', async (line) => {
    const { fire, wait } = JSON.parse(line)
    if (fire && earliest()?.due <= Date.now()) {
      requests.clear()
      earliest().fire()
      if (wait) await comeToRest()
    }
    link.write(`${earliest()?.due ?? Infinity}\n`)
  })
