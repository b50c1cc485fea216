// What follows a failed attempt at a request: a wait, another model, or the end.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../core/errors.ts'
import { describeRetry } from '../core/messages.ts'
import { formatDuration } from '../core/text.ts'
import { ModelError } from '../models/failures.ts'
import { resolveModel } from '../models/resolve.ts'
import { agentName, fire, type Turn } from './turn.ts'

const FIRST_RETRY_MS = 500
/** The second wait for a provider that is overloaded, so that three retries outlast ten seconds. */
const BUSY_RETRY_MS = 4000
const LONGEST_WAIT_MS = 120_000

/** How long to wait before the next attempt. Throws when there should be none. */
function retryDelay(failure: ModelError, retries: number, maxRetries: number): number {
  if (failure.kind !== 'transient' || retries >= maxRetries) throw failure
  const { retryAfterMs, isBusy } = failure.details
  const backOff = (first: number, doublings: number): number =>
    Math.min(30_000, Math.round(first * 2 ** doublings * (1 + Math.random() / 4)))
  const least = isBusy && retries > 0 ? backOff(BUSY_RETRY_MS, retries - 1) : 0
  const delay = Math.max(least, retryAfterMs ?? backOff(FIRST_RETRY_MS, retries))
  if (delay > LONGEST_WAIT_MS)
    throw new ModelError(`${failure.message} Try again in ${formatDuration(delay)}.`, 'final')
  return delay
}

/** The failures of one request. */
export class Retries {
  /** The model that a `request_error` handler has moved the request to. */
  fallbackModel?: string
  /** The model of each failed attempt. */
  private readonly failed: string[] = []

  /** @param isAside the request is no part of the conversation */
  constructor(
    private readonly turn: Turn,
    private readonly isAside: boolean,
  ) {}

  /** Waits until the next attempt is due, and gives whether it goes to the same model. Throws if there is to be none. */
  async after(failure: ModelError, model: string): Promise<boolean> {
    const { turn, failed } = this
    const { max_retries } = turn.settings.options
    const retries = failed.filter((each) => each === model).length
    const attempt = failed.push(model)
    const payload = { error: failure.message, kind: failure.kind, attempt, model, agent: agentName(turn) }
    const asked = await fire({ ...turn, depth: turn.depth + 1 }, 'request_error', payload)
    turn.signal.throwIfAborted()
    const other = this.untried(asked.model)
    const delay_ms = asked.wait_ms ?? (other ? 0 : retryDelay(failure, retries, max_retries))
    const reason = other ? `${failure.message} Switching to ${other}.` : failure.message
    const attempts = Math.max(retries + 1, max_retries)
    const event = { type: 'retry', attempt: retries + 1, attempts, delay_ms, reason } as const
    // A retry takes back the reply on the screen, which beside a turn is another request's.
    if (this.isAside) turn.agent.emit({ type: 'notice', level: 'warning', text: describeRetry(event) })
    else turn.agent.show(event)
    await sleep(delay_ms, undefined, { signal: turn.signal })
    if (!other) return true
    this.fallbackModel = other
    if (!this.isAside) turn.fallbackModel = other
    return false
  }

  /** Going back to a model that has failed would let a handler that always names one loop for ever. */
  private untried(model: string | undefined): string | undefined {
    const { agent, settings } = this.turn
    try {
      const ref = model && resolveModel(model, settings.providers).ref
      return ref && !this.failed.includes(ref) ? ref : undefined
    } catch (error) {
      return void agent.main.notify('error', `A request_error handler failed: ${messageOf(error)}`)
    }
  }
}
