// A session's shape is its sizes in characters and its pauses in seconds, without any text. It is a list of turns:
// [{ user, steps: [{ pause, text, calls: [{ tool, args, result }] }] }]. A pause is the time since the request before.
// A tool is one of those in TOOLS, where `task` is a sub-agent and `other` is any tool that Rille does not have.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'

const SESSIONS = 100
const MAX_STEPS = 260

// Each quantity is log-normal, and is given as [median, mean, most]. They are fitted to logs of real sessions.
const TURNS = [4.2, 6.9, 40]
const STEPS_IN_TURN = [5, 10.5, 150]
const USER_TEXT = [128, 1200, 20_000]
const STEP_TEXT = [120, 320, 20_000]
const LAST_TEXT = [1170, 1700, 20_000]
const PAUSE_BETWEEN_TURNS = [125, 340, 100_000]
const PAUSE_IN_TURN = [7, 9.5, 300]
/** A slow command, or an approval that the user has yet to see. */
const WAIT_IN_TURN = [80, 200, 100_000]
const SHARE_OF_WAITS = 0.06
const CHANCE_OF_ANOTHER_CALL = 0.14

const TOOLS = [
  { tool: 'bash', share: 0.293, args: [119, 191, 14_000], result: [377, 1250, 30_000] },
  { tool: 'read', share: 0.245, args: [110, 112, 180], result: [2200, 5900, 45_000] },
  { tool: 'edit', share: 0.209, args: [1000, 1540, 27_000], result: [121, 331, 8000] },
  { tool: 'grep', share: 0.13, args: [140, 144, 330], result: [500, 1950, 20_000] },
  { tool: 'other', share: 0.086, args: [177, 413, 13_000], result: [76, 650, 45_000] },
  { tool: 'glob', share: 0.013, args: [50, 57, 120], result: [122, 850, 7000] },
  { tool: 'task', share: 0.013, args: [917, 1400, 8000], result: [4900, 6600, 27_000] },
  { tool: 'write', share: 0.011, args: [4360, 7000, 27_000], result: [115, 1800, 16_000] },
]

/** Coding sessions, the same for the same seed: most turns, results and pauses are short, and a few are very long. */
export function generateSessions(seed = 1) {
  let state = seed
  const random = () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random())
  const draw = ([median, mean, most]) => {
    const value = median * Math.exp(normal() * Math.sqrt(2 * Math.log(mean / median)))
    return Math.min(most, Math.max(1, Math.round(value)))
  }
  const several = (length, make) => Array.from({ length }, (_, index) => make(index))
  const calls = () => {
    let left = random()
    const { tool, args, result } =
      TOOLS.find(({ share }) => {
        left -= share
        return left < 0
      }) ?? TOOLS[0]
    return [{ tool, args: draw(args), result: draw(result) }, ...(random() < CHANCE_OF_ANOTHER_CALL ? calls() : [])]
  }
  const turn = () => {
    const count = draw(STEPS_IN_TURN)
    const steps = several(count, (index) => ({
      pause: draw(index === 0 ? PAUSE_BETWEEN_TURNS : random() < SHARE_OF_WAITS ? WAIT_IN_TURN : PAUSE_IN_TURN),
      ...(index < count - 1 ? { text: draw(STEP_TEXT), calls: calls() } : { text: draw(LAST_TEXT), calls: [] }),
    }))
    return { user: draw(USER_TEXT), steps }
  }
  return several(SESSIONS, () => {
    let room = MAX_STEPS
    return several(draw(TURNS), turn).filter(({ steps }) => {
      room -= steps.length
      return room >= 0
    })
  })
}

/** Reads a gzipped JSON list of shapes. */
export function readSessions(file) {
  try {
    return JSON.parse(gunzipSync(readFileSync(file)))
  } catch (error) {
    throw new Error(`${file} cannot be read as gzipped JSON: ${error.message}`)
  }
}
