// Stops a model that goes round in circles. A goal has a stricter watch of its own.
import type { Reminder, ToolCall, ToolMessage } from '../core/types.ts'
import type { Jobs } from '../tools/jobs.ts'

/** A second time is ordinary work, as after a compaction. The third is a repeat. */
const FREE_TIMES = 2
const TELL_AFTER_REQUESTS = 3
const STOP_AFTER_REQUESTS = 15

const REMINDER: Reminder = {
  kind: 'repetition',
  text: 'You keep making the same calls and getting the same results. Try something else, or tell the user what is in the way. To wait for something, run one command that ends when it happens, or wait for its job. If this goes on, you will be stopped.',
}

/** Durations, clock times and the names of new jobs and kept output differ each time, and say nothing new. */
const NOISE =
  /\b\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec|seconds?)\b|\b\d\d:\d\d:\d\d(?:[.,]\d{1,9})?|\bjob \d{1,9}|\/[\da-f]{12}\.txt/gi

const withSortedKeys = (_: string, value: unknown): unknown =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** It gives the same result each time, but only after the time has passed. */
const isStillWaiting = ({ name, args }: ToolCall, jobs: Jobs): boolean =>
  name === 'job' &&
  args.action === 'wait' &&
  !(Number(args.timeout ?? Number.NaN) < 10) &&
  jobs.forModel.some((job) => job.id === String(args.id) && job.isRunning)

/** Counts the requests since a turn last saw anything new, so a cycle of any length shows. */
export class RepetitionGuard {
  /** How often each call has had each result, by their checksum. */
  private readonly times = new Map<number, number>()
  private step = { requests: 0, hasRepeat: false, hasNews: false }
  private wasted = 0
  private isTold = false

  /** @param outer that of the turn which started this one. It pays for these requests, so nesting does not multiply them. */
  constructor(private readonly outer?: RepetitionGuard) {}

  noteRequest(): void {
    this.step.requests++
    this.outer?.noteRequest()
  }

  noteResult(call: ToolCall, { text, images }: ToolMessage, jobs: Jobs): void {
    if (isStillWaiting(call, jobs)) return
    const { crc32 } = process.getBuiltinModule('node:zlib')
    const key = crc32(JSON.stringify([call.name, call.args, text.replace(NOISE, ''), images], withSortedKeys))
    const times = (this.times.get(key) ?? 0) + 1
    this.times.set(key, times)
    this.step[times > FREE_TIMES ? 'hasRepeat' : 'hasNews'] = true
  }

  /** Ends a step that made calls. Gives the reminder that goes with its last result, if one is due. */
  endStep(): Reminder | undefined {
    const { requests, hasRepeat, hasNews } = this.step
    this.step = { requests: 0, hasRepeat: false, hasNews: false }
    if (hasNews) this.reset()
    else if (hasRepeat) this.wasted += requests
    if (this.isTold || this.wasted < TELL_AFTER_REQUESTS) return undefined
    this.isTold = true
    this.wasted = TELL_AFTER_REQUESTS
    return REMINDER
  }

  /** Throws once the model has been told, and has gone on regardless. */
  throwIfStuck(): void {
    if (this.wasted >= STOP_AFTER_REQUESTS)
      throw new Error('The model was stopped, because it kept repeating the same calls with the same results.')
  }

  reset(): void {
    this.wasted = 0
    this.isTold = false
  }
}
