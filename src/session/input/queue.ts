import { randomId, sharedController } from '../../core/async.ts'
import type { Stopped } from '../../core/errors.ts'
import type { EventOf, Scope } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'
import type { GoalRun } from '../../goals/goal-run.ts'
import type { Input } from '../../store/records.ts'
import { type OpenTurns, type Outcome, outcomeOf } from '../turn-stats.ts'
import { Backlog, type Waiting } from './backlog.ts'

/** `now` runs beside the current turn, `steer` joins it, and `later` waits for its end. */
export type Timing = 'now' | 'steer' | 'later'

interface Worker {
  serve(input: Input, scope: Scope): Promise<Outcome | undefined>
  continueGoal(scope: Scope): Promise<unknown>
  activeGoal(): GoalRun | undefined
  /** What input would do to the goal, if anything. */
  goalAction(input: Input): 'stop' | 'other' | undefined
  /** Announces the end of a turn that failed or was stopped, and keeps it in the log. */
  showEnd(event: EventOf<'turn.end'>): void
  /** After each piece of work, before it is announced as ended. */
  settle(): void
}

const DONE: Outcome = { status: 'done' }
const STOPPED: Outcome = { status: 'stopped', stop_reason: 'stopped' }

/** Runs a session's inputs one at a time, and continues an active goal whenever none is waiting. */
export class Queue {
  readonly backlog: Backlog
  private readonly chores = new Set<(scope: Scope) => Promise<unknown>>()
  /** The commands that are running, the latest last. */
  private readonly commands = new Set<Input>()
  private draining?: Promise<void>
  /** The turn that a steering message would join. */
  private running?: string
  /** That turn has been stopped, and is winding down. */
  private isStopping = false
  /** Shared by all work since the last Stop, so that Stop also ends what earlier turns spawned. */
  private stopper = sharedController()
  /** The input that made the goal active. Its turn lasts until the goal stops. */
  private goalTurn?: { turn: string; goal: GoalRun }

  /** @param isTyped the front end's own input is a person's */
  constructor(
    private readonly worker: Worker,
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

  /** The command that would stop the goal, unless another that concerns the goal comes before it. */
  get goalStopper(): Waiting | undefined {
    const first = this.backlog.ready.find(({ input }) => this.worker.goalAction(input))
    return first && this.worker.goalAction(first.input) === 'stop' ? first : undefined
  }

  /** Returns the id of the turn that will serve it. */
  add(input: Input, timing: Timing): { turn: string; steered: boolean } {
    const turn = randomId()
    if (timing === 'now' && this.isBusy) {
      queueMicrotask(async () => this.end(turn, await this.serve({ turn, input }, true), false))
      return { turn, steered: false }
    }
    const joined = timing === 'steer' && this.isServing ? this.running : undefined
    this.backlog.add({ turn, input, steer: joined !== undefined }, this.isBusy)
    this.wake()
    return { turn: joined ?? turn, steered: joined !== undefined }
  }

  /** Runs something of the host's own between turns. Asked for twice, it runs once. */
  between(chore: (scope: Scope) => Promise<unknown>): void {
    this.chores.add(chore)
    this.wake()
  }

  /** Runs a command. While it runs, what Lua sends is taken for the text that was typed after its name. */
  async asCommand(input: Input, run: () => unknown): Promise<void> {
    this.commands.add(input)
    try {
      await run()
    } finally {
      this.commands.delete(input)
    }
  }

  /** Whose text a message from Lua is. */
  get author(): Pick<Input, 'client' | 'generated'> {
    const command = [...this.commands].at(-1)
    return command ? { client: command.client, generated: command.generated } : { generated: true }
  }

  /** Removes the oldest message that is meant for the running turn. */
  takeSteering(): Input | undefined {
    const item = this.backlog.all.find(({ steer }) => steer)
    if (item) this.backlog.remove([item])
    return item?.input
  }

  /** Lets held input run: all of it, or only what was held for one reason. */
  release(only?: Waiting['held']): void {
    const held = this.backlog.all.filter(({ held }) => held && held === (only ?? held))
    this.backlog.change(held, { held: undefined })
    if (held.length > 0) this.wake()
  }

  /** Removes the front end's own newest waiting input, and returns its text. */
  takeBack(): string | undefined {
    return this.drop(this.backlog.all.filter(({ input }) => !input.client).slice(-1))[0]?.text
  }

  /** Removes waiting input, and returns it. */
  drop(items = this.backlog.all): Input[] {
    const dropped = [...items]
    this.backlog.remove(dropped)
    this.endUnserved(dropped)
    return dropped.map(({ input }) => input)
  }

  stop(cause: Stopped): void {
    this.isStopping = this.running !== undefined
    this.stopper.abort(cause)
    this.stopper = sharedController()
    // Stop pauses the goal by itself. A cancel that was on its way still has to happen.
    const { goalStopper } = this
    const isCancel = goalStopper?.input.text.includes('--cancel')
    if (goalStopper && !isCancel) this.drop([goalStopper])
    this.events.handBack(this.drop(this.backlog.all.filter((item) => item !== goalStopper)))
  }

  /** Gives up on the waiting input, which stays in the log. */
  abandon(): void {
    this.endUnserved(this.backlog.abandon().filter(({ held }) => held !== 'restart'))
  }

  async idle(): Promise<void> {
    while (this.draining) await this.draining
  }

  private wake(): void {
    // Begun a moment later, so that the caller has the turn's id before its first event.
    this.draining ??= Promise.resolve().then(() => this.drain())
  }

  private async drain(): Promise<void> {
    for (let hasWaited = false; ; hasWaited = true) {
      const [chore] = this.chores
      if (chore) {
        this.chores.delete(chore)
        const { error } = await this.attempt(chore)
        if (error) this.events.notify('error', error)
        continue
      }
      const before = this.worker.activeGoal()
      // Messages that were queued before it would be halted unanswered, so a command that stops the goal goes first.
      const item = (before && this.goalStopper) ?? this.backlog.ready[0]
      if (!item && !before) break
      if (item) this.backlog.remove([item], { quietly: !hasWaited && this.backlog.all.length === 1 })
      this.afterWork(item, await this.work(item), before)
    }
    this.endGoalTurn(STOPPED)
    this.draining = undefined
    this.worker.settle()
  }

  /** Serves an input or continues the goal. Steering that came too late for the last request is served in the same turn. */
  private async work(item: Waiting | undefined): Promise<Outcome> {
    this.running = item?.turn ?? this.goalTurn?.turn
    this.isStopping = false
    let outcome = await (item ? this.serve(item) : this.attempt((scope) => this.worker.continueGoal(scope)))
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

  private afterWork(item: Waiting | undefined, outcome: Outcome, before: GoalRun | undefined): void {
    const goal = this.worker.activeGoal()
    const beganGoal = item && goal && goal !== before
    if (item && !beganGoal) this.end(item.turn, outcome)
    if (goal !== this.goalTurn?.goal)
      this.endGoalTurn(
        item ? { status: outcome.status, ...(outcome.stop_reason && { stop_reason: outcome.stop_reason }) } : outcome,
      )
    if (beganGoal) this.goalTurn = { turn: item.turn, goal }
    if (!outcome.error) return
    // A person wrote theirs for a world in which the turn had not failed. A program has nobody to release it.
    const typed = this.backlog.ready.filter(({ input }) => this.isTyped || input.client)
    this.backlog.change(typed, { held: 'failure' })
  }

  private endGoalTurn(outcome: Outcome): void {
    if (this.goalTurn) this.end(this.goalTurn.turn, outcome)
    this.goalTurn = undefined
  }

  private serve({ turn, input }: Waiting, isBeside = false): Promise<Outcome> {
    this.openTurns.begin(turn, isBeside)
    this.events.emit({ type: 'turn.start', turn, text: input.text })
    return this.attempt((scope) => this.worker.serve(input, isBeside ? { ...scope, beside: turn } : scope))
  }

  private async attempt(work: (scope: Scope) => Promise<unknown>): Promise<Outcome> {
    const { scope } = this
    try {
      const outcome = (await work(scope)) as Partial<Outcome> | undefined
      scope.signal.throwIfAborted()
      return outcome?.status === 'failed' ? { status: 'failed', stop_reason: 'error' } : DONE
    } catch (error) {
      return outcomeOf(error, scope.signal)
    }
  }

  /** A steering message has no turn of its own to end. */
  private endUnserved(items: readonly Waiting[]): void {
    for (const { turn, steer } of items) if (!steer) this.end(turn, STOPPED, false)
  }

  /** @param wasInView false for input that never ran, or ran beside the turn */
  private end(turn: string, outcome: Outcome, wasInView = true): void {
    this.worker.settle()
    const event = { type: 'turn.end', turn, ...this.openTurns.end(turn), ...outcome } as const
    if (wasInView && (outcome.status === 'failed' || outcome.status === 'stopped')) this.worker.showEnd(event)
    else this.events.emit(event)
  }
}
