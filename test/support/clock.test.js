import { once } from 'node:events'
import { expect, test } from 'vitest'
import { movableClock } from './clock.js'
import { loopback } from './loopback.js'
import { sandbox } from './sandbox.js'

const MINUTE = 60_000

test('time that passes fires the long timers in order, each at its time, and waits for their requests', async () => {
  const box = await sandbox()
  const clock = movableClock(box)
  const url = await loopback((_, response) => response.end())
  const program = `
    const start = Date.now()
    const note = (what) => console.log(what, Math.floor((new Date() - start) / ${MINUTE}))
    const ask = () => http.request('${url}', (reply) => reply.resume().on('end', again)).end()
    const again = () => setTimeout(() => { note('request'); ask() }, ${4 * MINUTE})
    again()
    clearTimeout(setTimeout(note, ${MINUTE}, 'cleared'))
    require('node:timers/promises').setTimeout(${5 * MINUTE}, 'sleep').then(note)
    process.stdin.resume().on('end', () => { note('end'); process.exit() })
    note('start')`
  const { child, done } = box.spawn([process.execPath, '-e', program], { input: null })
  await once(child.stdout, 'data')
  await clock.pass(10 * MINUTE)
  child.stdin.end()
  expect((await done).stdout).toBe('start 0\nrequest 4\nsleep 5\nrequest 8\nend 10\n')
})
