import { abortable, randomId, sharedController, withResolvers } from '../../core/async.ts'
import { Stopped, UsageError } from '../../core/errors.ts'
import type { EventOf, Input, Outcome, Scope } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'
import { type OpenTurns, outcomeOf } from '../turn-stats.ts'
import { Backlog, type Waiting } from './backlog.ts'

/** `now` runs beside the current turn, `steer` joins it, and `later` waits for its end. */
export type Timing = 'now' | 'steer' | 'later'

type Work<T = unknown> = (scope: Scope) => Promise<T>

interface Worker {
  serve(input: Input, scope: Scope): Promise<Outcome | undefined>
  /** Carries on the standing turn. */
  continue: Work
  /** Announces the end of a turn that failed or was stopped, and keeps it in the log. */
  showEnd(event: EventOf<'turn.end'>): void
  /** After each piece of work, before it is announced as ended. */
  settle(): void
}

interface Schedule {
  /** A turn that goes on whenever nothing waits. */
  readonly standingTurn?: string
  next(ready: readonly Waiting[]): Waiting | undefined
  /** The turns that are over, now that some work has ended. `served` is its own turn, if it has one. */
  ended(outcome: Outcome, served?: string): [turn: string, outcome: Outcome][]
}

const DONE: Outcome = { status: 'done' }
const STOPPED: Outcome = { status: 'stopped', stop_reason: 'stopped' }

/** Runs a session's inputs and actions one at a time. */
export class Queue {
  readonly backlog: Backlog
  private readonly chores = new Set<Work>()
  private draining?: Promise<void>
  private onSteered?: () => void
  /** Each input whose turn it is, with the end of the actions that it has called. `runTurn` serves one inside another. */
  private readonly serving = new Map<Input, Promise<unknown>>()
  /** The turn that a steering message would join. */
  private running?: string
  /** That turn has been stopped, and is winding down. */
  private isStopping = false
  private isAbandoned = false
  /** Shared by all work since the last Stop, so that Stop also ends what earlier turns spawned. */
  private stopper = sharedController()

  /** @param isTyped the front end's own input is a person's */
  constructor(
    private readonly worker: Worker,
    private readonly schedule: Schedule,
    private readonly events: Events,
    private readonly openTurns: OpenTurns,
    private readonly isTyped: boolean,
  ) {
    this.backlog = new Backlog(events)
    events.subscribe((event) => openTurns.follow(event))
  }

  get isBusy(): boolean {
    return this.draining !== undefined
  }

  /** A turn is under way, and has not been stopped. */
  get isServing(): boolean {
    return this.running !== undefined && !this.isStopping
  }

  get scope(): Scope {
    return { signal: this.stopper.signal, depth: 0 }
  }

  /** Returns the id of the turn that will serve it. */
  add(input: Input, timing: Timing): { turn: string; steered: boolean } {
    const turn = randomId()
    if (timing === 'now' && this.isBusy) {
      queueMicrotask(async () => this.end(turn, await this.serve({ turn, input }, true), false))
      return { turn, steered: false }
    }
    const joined = timing === 'steer' && this.isServing ? this.running : undefined
    this.enqueue({ turn, input, steer: joined !== undefined })
    return { turn: joined ?? turn, steered: joined !== undefined }
  }

  /** Runs an action when its turn comes. For the command that is being served, that is now. */
  async exclusively<T>(name: string, caller: Scope, work: Work<T>): Promise<T> {
    const { command } = caller
    const unlessStopped: Work<T> = async (scope) => {
      caller.signal.throwIfAborted()
      return work(scope)
    }
    const earlier = command && this.serving.get(command)
    if (earlier) {
      const result = earlier.then(() => unlessStopped(caller))
      this.serving.set(command, Promise.allSettled([result]))
      return result
    }
    if (!caller.mayQueue)
      throw new UsageError(`${name} runs between turns, so a handler or a tool has to call it inside agent.spawn.`)
    const input = { text: name, client: command?.client, generated: true }
    return new Promise((resolve, reject) => {
      const run = (scope: Scope): Promise<void> => unlessStopped({ ...scope, command: input }).then(resolve, reject)
      this.enqueue({ turn: randomId(), input, action: { run, reject } })
    })
  }

  /** For an action: serves input in a turn of its own, and gives the end of that. */
  async runTurn(input: Input): Promise<EventOf<'turn.end'>> {
    const [outer, turn] = [this.running, randomId()]
    const outcome = await this.steerable(turn, () => this.serve({ turn, input }))
    this.running = outer
    this.holdAfter(outcome)
    const end = this.end(turn, outcome)
    // The standing turn may have ended with it. A failure has been told by now.
    this.endAfter({ ...outcome, error: undefined })
    return end
  }

  /** Runs something of the session's own between turns. Asked for twice, it runs once. */
  between(chore: Work): void {
    this.chores.add(chore)
    this.wake()
  }

  /** Removes the oldest message that is meant for the running turn. */
  takeSteering(): Input | undefined {
    const item = this.backlog.all.find(({ steer }) => steer)
    if (item) this.backlog.remove([item])
    return item?.input
  }

  /** Waits until a message is meant for the running turn. */
  async whenSteered(signal: AbortSignal): Promise<void> {
    if (this.backlog.all.some(({ steer }) => steer)) return
    const { promise, resolve } = withResolvers()
    this.onSteered = resolve
    await abortable(promise, signal)
  }

  /** Lets held input run: all of it, or only what was held for one reason. */
  release(only?: Waiting['held']): void {
    const held = this.backlog.all.filter(({ held }) => held && held === (only ?? held))
    this.backlog.change(held, { held: undefined })
    if (held.length > 0) this.wake()
  }

  /** Removes waiting input, and returns what of it is text. */
  drop(items: readonly Waiting[]): Input[] {
    const dropped = [...items]
    this.backlog.remove(dropped)
    this.endUnserved(dropped)
    return dropped.flatMap(({ input, action }) => (action ? [] : input))
  }

  /** Stops all work, and hands back what was typed and is waiting. */
  stop(cause: Stopped, except?: Waiting): void {
    this.isStopping = this.running !== undefined
    this.stopper.abort(cause)
    this.stopper = sharedController()
    const dropped = this.drop(this.backlog.all.filter((item) => item !== except))
    this.events.handBack(dropped.filter(({ generated }) => !generated))
  }

  /** Gives up on the waiting input and on all that is still to come. It stays in the log. */
  abandon(): void {
    this.isAbandoned = true
    this.endUnserved(this.backlog.abandon().filter(({ held }) => held !== 'restart'))
  }

  async idle(): Promise<void> {
    while (this.draining) await this.draining
  }

  private enqueue(item: Waiting): void {
    this.backlog.add(item, this.isBusy || this.isAbandoned)
    if (item.steer) this.onSteered?.()
    this.wake()
  }

  private wake(): void {
    // Begun a moment later, so that the caller has the turn's id before its first event.
    this.draining ??= Promise.resolve().then(() => this.drain())
  }

  private async drain(): Promise<void> {
    const { backlog, schedule, worker } = this
    for (let hasWaited = false; ; hasWaited = true) {
      if (this.isAbandoned) this.abandon()
      // A chore, an action or Stop may have ended the standing turn.
      this.endAfter(STOPPED)
      const [[chore], item] = [this.chores, schedule.next(backlog.ready)]
      if (chore) {
        this.chores.delete(chore)
        const { error } = await this.attempt(chore)
        if (error) this.events.notify('error', error)
      } else if (item) {
        backlog.remove([item], { quietly: !hasWaited && backlog.all.length === 1 })
        if (item.action) await this.act(item.action.run)
        else this.endAfter(await this.steerable(item.turn, () => this.serve(item)), item.turn)
      } else if (schedule.standingTurn) {
        this.endAfter(await this.steerable(schedule.standingTurn, () => this.attempt(worker.continue)))
      } else break
    }
    this.draining = undefined
    worker.settle()
  }

  private async act(run: Work): Promise<void> {
    this.worker.settle()
    await run(this.scope)
  }

  /** Steering that came too late for the last request is served in the same turn. */
  private async steerable(turn: string, work: () => Promise<Outcome>): Promise<Outcome> {
    this.running = turn
    this.isStopping = false
    let outcome = await work()
    while (outcome.status === 'done') {
      const late = this.takeSteering()
      if (!late) break
      outcome = await this.attempt((scope) => this.worker.serve(late, scope))
    }
    this.running = undefined
    this.backlog.change(
      this.backlog.all.filter(({ steer }) => steer),
      { steer: false },
    )
    return outcome
  }

  private async serve({ turn, input }: Waiting, isBeside = false): Promise<Outcome> {
    this.openTurns.begin(turn, isBeside)
    this.events.emit({ type: 'turn.start', turn, text: input.text })
    if (isBeside) return this.attempt((scope) => this.worker.serve(input, { ...scope, beside: turn, mayQueue: true }))
    this.serving.set(input, Promise.resolve())
    const outcome = await this.attempt((scope) => this.worker.serve(input, scope))
    const actions = this.serving.get(input)
    this.serving.delete(input)
    // A command that was stopped, or did not wait for its task, may leave one under way.
    await actions
    return outcome
  }

  private async attempt(work: Work): Promise<Outcome> {
    const { scope } = this
    try {
      const outcome = (await work(scope)) as Partial<Outcome> | undefined
      scope.signal.throwIfAborted()
      return outcome?.status === 'failed' ? { status: 'failed', stop_reason: 'error' } : DONE
    } catch (error) {
      return outcomeOf(error, scope.signal)
    }
  }

  private endAfter(outcome: Outcome, served?: string): void {
    for (const [turn, ending] of this.schedule.ended(outcome, served)) this.end(turn, ending)
    this.holdAfter(outcome)
  }

  /** A person wrote theirs for a world in which the turn had not failed. A program has nobody to release it. */
  private holdAfter({ error }: Outcome): void {
    const typed = error
      ? this.backlog.ready.filter(({ input, action }) => !action && (this.isTyped || input.client))
      : []
    this.backlog.change(typed, { held: 'failure' })
  }

  /** A steering message has no turn of its own to end. */
  private endUnserved(items: readonly Waiting[]): void {
    for (const { turn, steer, action } of items) {
      if (action) action.reject(new Stopped('it was dropped from the queue'))
      else if (!steer) this.end(turn, STOPPED, false)
    }
  }

  /** @param wasInView false for input that never ran, or ran beside the turn */
  private end(turn: string, outcome: Outcome, wasInView = true): EventOf<'turn.end'> {
    this.worker.settle()
    const event = { type: 'turn.end', turn, ...this.openTurns.end(turn), ...outcome } as const
    if (wasInView && (outcome.status === 'failed' || outcome.status === 'stopped')) this.worker.showEnd(event)
    else this.events.emit(event)
    return event
  }
}
