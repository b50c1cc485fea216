import { bash, call } from './model.js'

export const tty = (command, more) => bash(command, { tty: true, ...more })
export const write = (input, id = '1') => call('job', { id, action: 'write', input })
export const wait = (id = '1') => call('job', { id, action: 'wait', timeout: 20 })

/** Has the model read job 1 until a result matches, and only then take the next of these steps. */
export function drive(box, steps) {
  const rest = [...steps]
  const next = (request) => {
    if (rest[0] instanceof RegExp && !rest[0].test(request.results.at(-1))) {
      box.model.reply(next)
      return call('job', { id: '1', action: 'wait', timeout: 0.3 + request.results.length / 1000 })
    }
    if (rest[0] instanceof RegExp) rest.shift()
    if (rest.length === 0) return 'Done.'
    box.model.reply(next)
    const step = rest.shift()
    return typeof step === 'function' ? step(request) : step
  }
  box.model.reply(next)
}
