// Preloaded into Rille: notes what a test must wait for, and cannot see from outside. See trace.js.
const { appendFileSync } = require('node:fs')
const promised = require('node:timers/promises')
const { ReadStream } = require('node:tty')

const note = (line) => appendFileSync(process.env.RILLE_TEST_TRACE, `${line}\n`)

const { setTimeout } = globalThis
globalThis.setTimeout = Object.assign((run, ms, ...args) => {
  const fire = () => {
    run(...args)
    note(`fired ${ms}`)
  }
  return setTimeout(fire, ms)
}, setTimeout)

const sleep = promised.setTimeout
promised.setTimeout = (ms, ...rest) => {
  note(`sleeps ${ms}`)
  return sleep(ms, ...rest)
}

const { push } = ReadStream.prototype
ReadStream.prototype.push = function (chunk, ...rest) {
  note(`read ${JSON.stringify(String(chunk))}`)
  return push.call(this, chunk, ...rest)
}
