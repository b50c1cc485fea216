import { expect, test } from 'vitest'
import { runCapped } from '../support/capped.js'
import { hasten } from '../support/clock.js'
import { call, never } from '../support/model.js'
import { isRunning, onCleanUp, sandbox } from '../support/sandbox.js'

// macOS has neither `timeout` nor `setsid`.
const onLinux = test.runIf(process.platform === 'linux')

const SLEEPER = `sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 99'`
const ESCAPES = [`timeout 55 ${SLEEPER}`, `setsid ${SLEEPER}`, `(setsid ${SLEEPER} >/dev/null 2>&1 &)`]
const WITHOUT_ENVIRONMENT = [`env -i setsid ${SLEEPER}`, `(env -i timeout 55 ${SLEEPER} &)`]
const together = (commands) => `${commands.join(' & ')} & wait`

/** The ids of the sleepers, once all have started. */
async function sleepers(box, count) {
  const read = () => (box.exists('pids') ? box.read('pids').trim().split('\n').map(Number) : [])
  await expect.poll(read).toHaveLength(count)
  const pids = read()
  onCleanUp(() => pids.filter(isRunning).map((pid) => process.kill(pid, 'SIGKILL')))
  return pids
}

onLinux('processes that left the group end when their command times out', async () => {
  const command = together([...ESCAPES, ...WITHOUT_ENVIRONMENT])
  const box = await sandbox(call('bash', { command, timeout: 2 }), { until: never })
  box.start(['-p', '--mode', 'auto', 'go'])
  const pids = await sleepers(box, 5)
  await expect.poll(() => box.model.last.results).toEqual([expect.stringContaining('Timed out')])
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

onLinux.each([
  ['SIGINT', [...ESCAPES, ...WITHOUT_ENVIRONMENT]],
  ['SIGKILL', ESCAPES],
])('they end when Rille gets %s', async (signal, commands) => {
  const box = await sandbox(call('bash', { command: together(commands) }))
  const { child } = box.start(['-p', '--mode', 'auto', 'go'])
  const pids = await sleepers(box, commands.length)
  child.kill(signal)
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

onLinux("stopping a job ends its strays, and leaves another job's alone", async () => {
  const job = call('bash', { command: together([`setsid ${SLEEPER}`]), background: true })
  let pids
  const box = await sandbox(
    job,
    () =>
      expect
        .poll(() => box.exists('pids'))
        .toBe(true)
        .then(() => job),
    async () => {
      pids = await sleepers(box, 2)
      return call('job', { id: '1', action: 'stop' })
    },
    { until: never },
  )
  box.start(['-p', '--mode', 'auto', 'go'])
  await expect.poll(() => pids?.map(isRunning)).toEqual([false, true])
})

onLinux('a stray that holds the output of a finished command is ended, as the result says', async () => {
  const box = await sandbox()
  const command = `setsid ${SLEEPER} & until test -s pids; do sleep 0.05; done`
  expect(await box.results([call('bash', { command })], '--mode', 'auto')).toEqual([expect.stringContaining('ended')])
  const pids = await sleepers(box, 1)
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

const many = (count, name, args) => ({ calls: Array.from({ length: count }, (_, n) => ({ name, args: args(n) })) })
const withFewDescriptors = (box) => runCapped(box, ['-p', '--mode', 'auto', 'go'], { descriptors: 256 })

test('200 searches at once take turns', async () => {
  const box = await sandbox(many(200, 'grep', (n) => ({ pattern: `^line ${n}$` })))
  box.write({ 'a.txt': Array.from({ length: 200 }, (_, n) => `line ${n}\n`).join('') })
  expect((await withFewDescriptors(box)).status).toBe(0)
  expect(box.model.last.results).toEqual(Array.from({ length: 200 }, (_, n) => `a.txt\n${n + 1}:line ${n}`))
})

test('150 jobs take turns, and meanwhile a command and a search run', async () => {
  const box = await sandbox()
  // Each start waits half a second for the job's first output.
  hasten(box)
  const [gate, log] = [box.path('~/gate'), box.path('~/log')]
  const command = `until test -e ${gate}; do sleep 1; done; echo >> ${log}`
  box.write({ 'a.txt': 'needle\n', '~/log': '' })
  box.model.reply(
    many(150, 'bash', () => ({ command, background: true })),
    call('grep', { pattern: 'needle' }),
    call('job', { id: '150', action: 'stop' }),
    call('bash', { command: `touch ${gate}; until test $(wc -l < ${log}) -ge 149; do sleep 0.2; done; echo all` }),
  )
  expect((await withFewDescriptors(box)).status).toBe(0)
  expect(box.model.last.results.slice(150)).toEqual(['a.txt\n1:needle', expect.stringContaining('stopped'), 'all'])
  expect(box.read('~/log')).toHaveLength(149)
}, 180_000)
