import type { Budget } from '../agent/turn.ts'
import { Stopped, UsageError } from '../core/errors.ts'
import type { Reminder, StopReason, Usage } from '../core/types.ts'
import { estimatedUsage, mayBeInNewCatalog } from '../models/facts.ts'
import type { Model } from '../models/resolve.ts'
import type { UsageRecord } from '../store/records.ts'

/** As their user knows them. */
const NAMES = {
  run: { cost: '--max-cost', steps: '--max-steps' },
  session: { cost: 'max_cost', steps: 'max_steps' },
}

/** The most that a whole run or session may spend, whichever turn, agent or Lua function spends it. */
export class Caps implements Budget {
  /** Called each time that one refuses a request. */
  onRefusal?: (cause: Stopped) => void
  private readonly stopper = new AbortController()
  private steps = 0
  private cost = 0
  /** A request came back without a price, so `cost` is too low. */
  private isCostUnknown = false
  private readonly timer?: NodeJS.Timeout

  /** @param limits `seconds` count from the start of the process */
  constructor(
    private readonly limits: { cost?: number; steps?: number; seconds?: number },
    private readonly owner: keyof typeof NAMES = 'run',
  ) {
    const { seconds } = limits
    if (seconds === undefined) return
    const timeOut = (): void => this.reach('timeout', `the run reached --timeout ${seconds}`)
    this.timer = setTimeout(timeOut, Math.max(0, seconds - process.uptime()) * 1000)
  }

  /** Fires with a `Stopped` when one is reached. */
  get signal(): AbortSignal {
    return this.stopper.signal
  }

  /** The work is over, and winding down is not timed. */
  stopClock(): void {
    clearTimeout(this.timer)
  }

  /** Counts what was spent before the session was last closed. */
  countPast(requests: readonly UsageRecord[]): void {
    for (const { usage } of requests) this.charge(usage)
    this.steps += requests.filter(({ purpose }) => purpose !== 'warm').length
  }

  async checkModel(model: Model): Promise<void> {
    if (this.limits.cost === undefined || (await estimatedUsage(model, 1, 1)).cost !== null) return
    const advice = mayBeInNewCatalog(model) ? 'Run rille models update, give' : 'Give'
    const { cost, steps } = NAMES[this.owner]
    throw new UsageError(
      `${cost} cannot be kept, because the price of ${model.ref} is unknown. ${advice} the model a cost in agent.add_provider, or use ${steps}.`,
    )
  }

  /** Its words change only at each threshold, so that the model is told twice at most of one cap. */
  reminder(): Reminder | undefined {
    const { cost, steps, seconds } = this.limits
    const spent: [number, string][] = [
      [this.cost / (cost ?? Infinity), `$${cost}`],
      [this.steps / (steps ?? Infinity), `${steps} steps`],
      [process.uptime() / (seconds ?? Infinity), `${seconds} seconds`],
    ]
    const lines = spent
      .filter(([share]) => share >= 0.75)
      .map(
        ([share, cap]) =>
          `${share >= 0.9 ? 'Nine tenths' : 'Three quarters'} of this ${this.owner}'s ${cap} are spent.`,
      )
    const advice = 'It will be stopped at the limit, so finish what matters most, and leave the work in a sound state.'
    return lines.length > 0 ? { kind: 'caps', text: [...lines, advice].join(' ') } : undefined
  }

  countStep(): void {
    this.check('request')
    const { steps = Infinity } = this.limits
    if (this.steps >= steps) this.reach('max_steps', `the ${this.owner} reached ${NAMES[this.owner].steps} ${steps}`)
    this.refuseIfReached()
    this.steps++
  }

  charge(usage?: Usage): void {
    this.cost += usage?.cost ?? 0
    this.isCostUnknown ||= usage?.cost === null
  }

  isSpent(): boolean {
    // Rounded, so that ten requests of ten cents reach a dollar.
    return Number(this.cost.toPrecision(10)) >= (this.limits.cost ?? Infinity)
  }

  /** What a request costs is known only afterwards, so the cap keeps the next from starting. */
  check(work: 'request' | 'call'): void {
    const { cost } = this.limits
    if (cost === undefined || work === 'call') return
    const name = NAMES[this.owner].cost
    if (this.isSpent())
      this.reach(
        'max_cost',
        `the ${this.owner} reached ${name} ${cost}, with $${Number(this.cost.toPrecision(4))} spent`,
      )
    if (this.isCostUnknown) this.reach('max_cost', `a request had no price, so ${name} cannot be kept`)
    this.refuseIfReached()
  }

  private refuseIfReached(): void {
    if (this.signal.aborted) this.onRefusal?.(this.signal.reason)
    this.signal.throwIfAborted()
  }

  private reach(reason: StopReason, why: string): void {
    this.stopper.abort(new Stopped(why, reason))
  }
}
