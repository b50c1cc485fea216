// RILLE_BASELINE names another build's rille.cjs to compare with. RILLE_BENCH_FILES lists the sizes of the checkouts.
import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { useBuild } from '../released/releases.js'
import { bash } from '../support/model.js'
import { RILLE, sandbox } from '../support/sandbox.js'
import { shell } from '../support/tree.js'
import { figure, inTurns, median, peakMemory, report } from './measure.js'

const COMMANDS = 15
const { RILLE_BASELINE: baseline, RILLE_BENCH_FILES: sizes = '5000,50000,500000' } = process.env
const BUILDS = { own: RILLE, ...(baseline && { baseline }) }
/** A checkout of more files than this is measured once, in this build alone. */
const MAX_COMPARED = 100_000

const pathOf = (n) => `src/${Math.floor(n / 200)}/${Math.floor(n / 10)}/${n}.ts`
const contentOf = (n) => `export const n = ${n}\n`.repeat(50)

/** A checkout with ten files in each folder, and an installed `node_modules`. */
async function checkoutOf(count) {
  const box = await sandbox()
  for (let n = 0; n < count; n++) box.write({ [pathOf(n)]: contentOf(n) })
  for (let n = 0; n < 2000; n++) box.write({ [`node_modules/${Math.floor(n / 10)}/${n}.js`]: '' })
  box.write({ '.gitignore': 'node_modules\n*.log\n' })
  box.git('add .gitignore')
  return box
}

/** The objects go straight into a pack, which is where a clone has them. */
function commitPacked(box, count) {
  const fileOf = (n) => `M 644 inline ${pathOf(n)}\ndata ${contentOf(n).length}\n${contentOf(n)}`
  box.write({ '~/commit': 'commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n' })
  for (let n = 0; n < count; n++) appendFileSync(box.path('~/commit'), fileOf(n))
  shell(box, 'git fast-import --quiet < ~/commit && git read-tree main && git update-index -q --refresh')
}

/** Each build keeps its own store. */
const dataOf = (box, build) => box.path(`~/data-${build}`)

async function run(box, build, ...args) {
  const started = performance.now()
  const launch = useBuild(box, BUILDS[build]).start(['-p', ...args], { env: { XDG_DATA_HOME: dataOf(box, build) } })
  const memory = await peakMemory(launch)
  const { status, stderr } = await launch.done
  if (status !== 0) throw new Error(stderr)
  return { memory, stderr, ms: performance.now() - started }
}

/** `times` has the milliseconds from each request to the next, with a command between them. */
async function rounds(box, build, checkpoints, commands) {
  box.config(`agent.set_options { checkpoints = ${checkpoints} }`)
  box.model.requests.length = 0
  box.model.reply(...commands.map((command) => bash(command)), 'Done.')
  const result = await run(box, build, '--mode', 'auto', 'go')
  return { ...result, times: box.model.requests.slice(1).map(({ at }, n) => at - box.model.requests[n].at) }
}

const EDITS = Array.from({ length: COMMANDS }, (_, n) => `echo ${n} >> ${pathOf(0)}`)

function compared(what, { own, baseline }, share) {
  report(what, own, 'ms', baseline && share && baseline * share)
  if (baseline) console.log(`    the baseline takes ${figure(baseline)} ms, so this is ${figure(own / baseline)} of it`)
}

const byBuild = (measure) => Object.fromEntries(Object.keys(BUILDS).map((build) => [build, measure(build)]))

async function firstEver(box) {
  const times = {}
  for (const build of Object.keys(BUILDS)) {
    rmSync(dataOf(box, build), { recursive: true, force: true })
    times[build] = (await rounds(box, build, true, EDITS.slice(0, 1))).times[0]
  }
  return times
}

async function compare(count) {
  const box = await checkoutOf(count)
  const share = count >= 50_000 ? 0.25 : undefined
  compared(`${count} files: the first command ever`, await firstEver(box), share)
  const samples = { ...byBuild(() => []), off: [] }
  const measure = (name) => async () => {
    const { times } = await rounds(box, name === 'off' ? 'own' : name, name !== 'off', EDITS)
    samples[name].push(times)
    return median(times.slice(1))
  }
  const later = await inTurns({ ...byBuild(measure), off: measure('off') }, 3)
  const added = (n) => {
    const nth = (name) => median(samples[name].slice(1).map((times) => times[n]))
    return byBuild((build) => nth(build) - nth('off'))
  }
  compared(
    `${count} files: added to a command`,
    byBuild((build) => later[build] - later.off),
    share,
  )
  compared(`${count} files: added to a session's first command`, added(0))
  compared(`${count} files: added to its second, if the model is instant`, added(1))
  commitPacked(box, count)
  compared(`${count} committed files: the first command ever`, await firstEver(box), share)
}

async function undoIn(count) {
  const box = await checkoutOf(count)
  commitPacked(box, count)
  const first = await rounds(box, 'own', true, EDITS.slice(0, 1))
  report(`${count} files: the first command ever`, first.times[0], 'ms')
  report(`${count} files: peak memory of that run`, first.memory, 'MB')

  const paths = [0, count - 1].map(pathOf)
  const contents = () => String(paths.map((path) => readFileSync(box.path(path))))
  const before = contents()
  const { times, memory } = await rounds(box, 'own', true, [...EDITS, `rm -r src/${Math.floor((count - 1) / 200)}`])
  report(`${count} files: a session's first command`, times[0], 'ms')
  report(`${count} files: its second, if the model is instant`, times[1], 'ms')
  report(`${count} files: a later command`, median(times.slice(2)), 'ms')
  report(`${count} files: peak memory of that run`, memory, 'MB')
  report(`${count} files: launch and undo that turn`, (await run(box, 'own', '-c', '/undo')).ms, 'ms')
  if (contents() !== before) throw new Error('The undo was not exact.')

  for (let n = 0; n < 600_000 - count * 1.1; n++) box.write({ [`surplus/${Math.floor(n / 1000)}/${n}`]: '' })
  rmSync(dataOf(box, 'own'), { recursive: true })
  const refused = await rounds(box, 'own', true, EDITS.slice(0, 2))
  if (!refused.stderr.includes('it has over 600,000')) throw new Error(`There was no refusal: ${refused.stderr}`)
  report('Past the limit with untracked files: the first command', refused.times[0], 'ms')
  report('Past the limit: a later command', refused.times[1], 'ms')
}

export default async function checkpoints() {
  for (const count of sizes.split(',').map(Number)) await (count > MAX_COMPARED ? undoIn(count) : compare(count))
}
