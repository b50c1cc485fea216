// What timed sessions would cost. These variables change the run:
// - RILLE_BENCH_SHAPE names a .json.gz file of sessions (see session-shape.js) to play in place of generated ones.
// - RILLE_BASELINE names another build's rille.cjs to compare with. Its bills are kept in the temporary folder.
// - RILLE_BENCH_LUA is added to the config of this build, but not to the baseline's.
// - RILLE_BENCH_SESSIONS plays only that many of the sessions.
// - RILLE_BENCH_QUICK leaves out the run that reads trimmed results again, and the goal.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { call } from '../support/model.js'
import { RILLE } from '../support/sandbox.js'
import { replay } from './replay.js'
import { generateSessions, readSessions } from './session-shape.js'

const TASK = 'Do all of the work.'
const GOAL_STEPS = 200
/** What a bill depends on, besides the build and the session. */
const METHOD = ['replay.js', 'sized-calls.js', 'prompt-cache.js']
const PARTS = {
  read: 'cache reads',
  written: 'cache writes',
  rewritten: 'cache writes after expiry',
  uncached: 'uncached input',
  output: 'output',
  warming: 'keeping the cache warm',
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0)
const totalOf = (results) => sum(results.flatMap(({ bill }) => Object.values(bill)))
const hashOf = (value) => createHash('sha1').update(JSON.stringify(value)).digest('hex')

/** Plays only the sessions that this build has not played before. */
async function replayOnce(program, sessions) {
  const method = METHOD.map((name) => readFileSync(join(import.meta.dirname, name), 'utf8'))
  const file = join(tmpdir(), `rille-bills-${hashOf([program, statSync(program).mtimeMs, method])}.json`)
  const known = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}
  const missing = sessions.filter((turns) => !known[hashOf(turns)])
  if (missing.length > 0) {
    for (const [index, result] of (await replay(program, missing)).entries()) known[hashOf(missing[index])] = result
    writeFileSync(file, JSON.stringify(known))
  }
  return sessions.map((turns) => known[hashOf(turns)])
}

// `report` rounds to two digits, which is too coarse for these targets.
const print = (what, value, note) => console.log(`  ${what.padEnd(58)} ${value.padStart(7)} ${note}`)

const reportRatio = (what, ratio, limit) =>
  print(what, ratio.toFixed(3), `×  (${ratio <= limit ? 'within' : 'OVER'} ${limit})`)

function reportBill(what, results) {
  const total = totalOf(results)
  print(what, total.toFixed(2), 'USD')
  for (const [part, name] of Object.entries(PARTS)) {
    const cost = sum(results.map(({ bill }) => bill[part]))
    print(`  ${name}`, cost.toFixed(2), `USD  (${((100 * cost) / total).toFixed(1)}%)`)
  }
  const count = (kind) => sum(results.map(({ counts }) => counts[kind]))
  const others = `${count('agent')} of sub-agents, ${count('summary')} for a summary, ${count('warming')} to keep warm`
  console.log(`    requests: ${count('step')} steps, ${others}, ${count('again')} to read again`)
  console.log(`    results trimmed: ${count('trimmed')}`)
}

function compare(results, baseline) {
  reportRatio('  against the baseline', totalOf(results) / totalOf(baseline), 0.75)
  const ratios = results.map((result, index) => totalOf([result]) / totalOf([baseline[index]]))
  const worst = ratios.indexOf(Math.max(...ratios))
  const which = `number ${worst + 1}, ${totalOf([results[worst]]).toFixed(2)} USD`
  reportRatio(`  the worst session (${which})`, ratios[worst], 1.05)
}

async function compareGoal(sessions, lua) {
  // A step with no call would end a plain turn.
  const all = sessions.flat().flatMap((turn) => turn.steps.filter(({ calls }) => calls.length > 0))
  const steps = all.slice(0, GOAL_STEPS).map((step) => ({ ...step, pause: 0 }))
  const ending = { pause: 0, text: 0, ...call('update_goal', { status: 'complete', evidence: 'All of it is done.' }) }
  const both = [[{ text: TASK, steps }], [{ text: `/goal ${TASK}`, steps: [...steps, ending] }]]
  const [turn, goal] = await replay(RILLE, both, { lua })
  reportRatio(`${steps.length} steps as a goal, against one turn`, totalOf([goal]) / totalOf([turn]), 1.1)
}

export default async function cost() {
  const {
    RILLE_BENCH_SHAPE: file,
    RILLE_BASELINE: other,
    RILLE_BENCH_LUA: lua,
    RILLE_BENCH_SESSIONS: most,
  } = process.env
  if (most && !/^[1-9]\d*$/.test(most)) throw new Error(`RILLE_BENCH_SESSIONS must be a count, not "${most}".`)
  const sessions = (file ? readSessions(file) : generateSessions()).slice(0, most || undefined)
  const baseline = other && (await replayOnce(resolve(other), sessions))
  if (baseline) reportBill('the baseline', baseline)

  const results = await replay(RILLE, sessions, { lua })
  reportBill(`${sessions.length} sessions`, results)
  if (baseline) compare(results, baseline)
  if (process.env.RILLE_BENCH_QUICK) return

  // A session in which nothing is trimmed would only cost the same again.
  const trimmed = sessions.filter((_, index) => results[index].counts.trimmed > 0)
  const replayed = await replay(RILLE, trimmed, { lua, readsAgain: true })
  const again = results.map((result) => (result.counts.trimmed > 0 ? replayed.shift() : result))
  reportBill('with one trimmed result in five read again', again)
  if (baseline) compare(again, baseline)
  await compareGoal(sessions, lua)
}
