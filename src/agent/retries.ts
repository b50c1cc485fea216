// What follows a failed attempt at a request: a wait, another model, or the end.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../core/errors.ts'
import { describeRetry } from '../core/messages.ts'
import { formatDuration } from '../core/text.ts'
import { ModelError } from '../models/failures.ts'
import { resolveKey, resolveModel } from '../models/resolve.ts'
import { storedKey } from '../store/user-data.ts'
import { agentName, checkBudgets, fire, type Turn } from './turn.ts'

const FIRST_RETRY_MS = 500
const FIRST_OUTAGE_WAIT_MS = 2000
const LONGEST_BACKOFF_MS = 60_000
/** A plan's limit lasts for hours, and the service need not say when it resets. */
const PLAN_PROBE_MS = 15 * 60_000
/** How long a run waits when a script is waiting for it in turn. */
const UNATTENDED_PATIENCE_MS = 10 * 60_000
/** After this many failures, a service that says "at once" is no longer believed. */
const HASTY_RETRIES = 5
const TICK_MS = 200

interface Failed {
  model: string
  failure: ModelError
  /** It cost nothing, and says nothing against the request. */
  isOutage: boolean
  at: number
}

/** The wait after the last of one model's failures, counted from that failure. */
function backOff({ failure, isOutage }: Failed, count: number): number {
  const { retryAfterMs, cause } = failure.details
  if (retryAfterMs !== undefined) return Math.max(retryAfterMs, count > HASTY_RETRIES ? FIRST_OUTAGE_WAIT_MS : 0)
  if (cause === 'plan') return PLAN_PROBE_MS
  const doubled = (isOutage ? FIRST_OUTAGE_WAIT_MS : FIRST_RETRY_MS) * 2 ** (count - 1)
  return Math.round(Math.min(LONGEST_BACKOFF_MS, doubled * (1 + Math.random() / 4)))
}

/** In minutes while there are many, so that a long wait sends few events. */
function timeLeft(ms: number): string {
  const minutes = Math.ceil(ms / 60_000)
  if (minutes <= 2) return `${Math.ceil(ms / 1000)}s`
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`
}

function awaited({ model, failure }: Failed): string {
  const [provider] = model.split('/')
  const { cause } = failure.details
  if (cause === 'plan') return `the limit of the ${provider} plan to reset`
  return cause === 'unreachable' ? `a connection to ${provider}` : `${provider}`
}

/** The failures of one request. */
export class Retries {
  /** The model that a `request_error` handler has moved the request to. */
  fallbackModel?: string
  private readonly failed: Failed[] = []
  /** The models that handlers have named so far, and those of them that cannot be asked. */
  private readonly named: string[] = []
  private readonly unusable = new Set<string>()
  private readonly earlierFallback?: string

  /** @param isAside the request is no part of the conversation */
  constructor(
    private readonly turn: Turn,
    private readonly isAside: boolean,
  ) {
    this.earlierFallback = turn.fallbackModel
  }

  /** Waits until the next attempt is due, and gives whether it goes to the same model. Throws if there is to be none. */
  async after(failure: ModelError, model: string, isOutage: boolean): Promise<boolean> {
    const { turn, failed } = this
    const latest = { model, failure, isOutage, at: Date.now() }
    const attempt = failed.push(latest)
    const usual = this.usualWait(latest)
    const failures = this.failuresOf(model).length
    const payload = { error: failure.message, kind: failure.kind, attempt, failures, model, retry_in_ms: usual }
    const asked = await fire({ ...turn, depth: turn.depth + 1 }, 'request_error', {
      ...payload,
      agent: agentName(turn),
    })
    const named = asked.model ? [asked.model] : (asked.models ?? [])
    const delay = asked.wait_ms ?? usual
    // A fallback that is of no use must not hide the next one, or end the wait for the first model.
    const isRefusal = failure.details.blame !== undefined || failure.details.status === 200
    const mayGoOn = delay === undefined && failure.kind !== 'overflow' && !isRefusal
    const other = await this.firstUsable([...named, ...(mayGoOn ? this.named : [])])
    this.named.push(...named)
    turn.signal.throwIfAborted()
    if (other) {
      this.moveTo((await this.wait(latest, asked.wait_ms ?? 0, `${failure.message} Switching to ${other}.`)) ?? other)
      return false
    }
    if (delay !== undefined) {
      const chosen = await this.wait(latest, delay, failure.message)
      if (chosen) this.moveTo(chosen)
      return !chosen
    }
    const first = failed.findLast((each) => each.model === failed[0]?.model) ?? latest
    const resumed = failure.kind === 'overflow' ? undefined : this.usualWait(first)
    if (resumed === undefined) throw this.givenUp(latest)
    this.moveTo(await this.wait(first, resumed, `${failure.message} Going back to ${first.model}.`))
    return false
  }

  private failuresOf(model: string): Failed[] {
    return this.failed.filter((each) => each.model === model)
  }

  private get deadline(): number {
    const { goal, agent } = this.turn
    const isPatient = goal.isActive || (agent.host.interactive && !this.isAside)
    return isPatient ? Number.POSITIVE_INFINITY : (this.failed[0]?.at ?? 0) + UNATTENDED_PATIENCE_MS
  }

  /** How much longer Rille waits of its own accord. Nothing, if it gives up on that model. */
  private usualWait(last: Failed): number | undefined {
    const { options, hasOwnMaxRetries } = this.turn.settings
    const { kind, details } = last.failure
    if (kind !== 'transient' || (details.cause === 'unreachable' && !last.isOutage)) return undefined
    const all = this.failuresOf(last.model)
    if (all.filter(({ isOutage }) => hasOwnMaxRetries || !isOutage).length > options.max_retries) return undefined
    const due = last.at + backOff(last, all.length)
    const isNeeded = details.retryAfterMs !== undefined || details.cause === 'plan'
    if ((isNeeded ? due : last.at) >= this.deadline) return undefined
    return Math.max(0, Math.min(due, this.deadline) - (last === this.failed.at(-1) ? last.at : Date.now()))
  }

  private givenUp({ failure, at }: Failed): ModelError {
    const { kind, details, message } = failure
    if (kind !== 'transient') return failure
    if (at >= this.deadline) return new ModelError(`${message} Rille gave up after ten minutes.`, kind)
    const named = details.retryAfterMs
    return named ? new ModelError(`${message} Try again in ${formatDuration(named)}.`, kind) : failure
  }

  private moveTo(model: string | undefined): void {
    this.fallbackModel = model
    if (!this.isAside) this.turn.fallbackModel = model ?? this.earlierFallback
  }

  /**
   * Goes by the wall clock, since a timer does not count the time that a laptop sleeps. If the user chooses another
   * model meanwhile, it ends at once and gives that one.
   */
  private async wait(failed: Failed, delay_ms: number, reason: string): Promise<string | undefined> {
    const { turn, isAside } = this
    const { options, hasOwnMaxRetries } = turn.settings
    const attempt = this.failuresOf(failed.model).length
    const attempts = Math.max(attempt, failed.isOutage && !hasOwnMaxRetries ? 0 : options.max_retries)
    const event = { type: 'retry', attempt, attempts, delay_ms, reason } as const
    const due = Date.now() + delay_ms
    // A retry takes back the reply on the screen, which beside a turn is another request's.
    if (isAside) turn.agent.emit({ type: 'notice', level: 'warning', text: describeRetry(event) })
    else turn.agent.show(event)
    let shown: string | null = null
    const show = (text: string | null): void => {
      if (text !== shown) turn.agent.host.emit({ type: 'progress', text })
      shown = text
    }
    try {
      for (let left = delay_ms; left > 0; left = due - Date.now()) {
        if (delay_ms >= 1000 && !isAside) show(`Waiting for ${awaited(failed)}: next try in ${timeLeft(left)}`)
        await sleep(Math.min(left, TICK_MS), undefined, { signal: turn.signal })
        checkBudgets(turn, 'request')
        const now = turn.agent.host.model()
        const isChosen = now && now !== turn.settings.model && !isAside && !turn.agent.options.model
        const chosen = isChosen && (await this.firstUsable([now]))
        if (chosen) return chosen
      }
      return undefined
    } finally {
      show(null)
    }
  }

  /** Going back to a model that has failed would let a handler that always names one loop for ever. */
  private async firstUsable(names: readonly string[]): Promise<string | undefined> {
    const { turn, unusable } = this
    for (const name of names.filter((each) => !unusable.has(each))) {
      try {
        const { ref, provider } = resolveModel(name, turn.settings.providers)
        if (this.failuresOf(ref).length > 0) continue
        if (!turn.keys.has(provider.name)) turn.keys.set(provider.name, await resolveKey(provider, storedKey, turn))
        return ref
      } catch (error) {
        turn.signal.throwIfAborted()
        unusable.add(name)
        turn.agent.main.notify('warning', `Cannot fall back on ${name}: ${messageOf(error)}`)
      }
    }
    return undefined
  }
}
