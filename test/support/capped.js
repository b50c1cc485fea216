import { execFile } from 'node:child_process'

/** Writes down the peak of resident memory, which polling could miss. */
const PROBE = `process.on('exit', () => require('node:fs').writeFileSync(process.env.HOME + '/peak', String(process.resourceUsage().maxRSS)))`

/** Runs Rille, and kills it if it passes a cap on memory or on processor time, which a busy machine does not use up. */
export async function runCapped(box, args, { megabytes = 400, seconds = 20, descriptors } = {}) {
  box.write({ '~/peak.cjs': PROBE })
  const limits = `ulimit -c 0; ulimit -t ${seconds}; ${descriptors ? `ulimit -n ${descriptors};` : ''} exec "$@"`
  const env = { NODE_OPTIONS: `${box.env.NODE_OPTIONS ?? ''} --require ${box.path('~/peak.cjs')}` }
  const { child, done } = box.start(args, { wrapper: ['sh', '-c', limits, 'sh'], env })
  let peak = 0
  const watch = setInterval(() => {
    execFile('ps', ['-o', 'rss=', '-p', String(child.pid)], (_, kilobytes) => {
      peak = Math.max(peak, kilobytes / 1000)
      if (peak > megabytes) child.kill('SIGKILL')
    })
  }, 100)
  const result = await done.finally(() => clearInterval(watch))
  if (result.status !== null) peak = Number(box.read('~/peak')) / 1000
  if (peak > megabytes) throw new Error(`Rille took ${Math.round(peak)} MB, over the cap of ${megabytes}.`)
  if (result.status === null)
    throw new Error(`Rille crashed, or passed the cap of ${seconds} s of processor time. ${result.stderr}`)
  return result
}
