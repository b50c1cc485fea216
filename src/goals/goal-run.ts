import { Halted } from '../agent/turn.ts'
import type { Goal, ToolCall, ToolMessage } from '../core/types.ts'
import { type GoalEvent, transition } from './machine.ts'

const MAX_IDLE_STEPS = 8
const MAX_IDLE_CONTINUATIONS = 3

/** One goal being worked on: it is charged for the work, and watches for progress. */
export class GoalRun {
  private readonly seen = new Set<number>()
  private idleSteps = 0
  private idleContinuations = 0
  private progressedInStep = false
  private isReplaced = false

  /** @param save stores and announces a change. If it throws, the goal stays as it was. */
  constructor(
    public goal: Goal,
    private readonly save: (goal: Goal, previous: Goal) => void,
  ) {}

  get isActive(): boolean {
    return this.goal.status === 'active' && !this.isReplaced
  }

  apply(event: GoalEvent): void {
    if (this.isReplaced) return
    const previous = this.goal
    const next = transition(previous, event)
    // A goal must stop even when the disk is too full to say so.
    if (next.status !== 'active') this.goal = next
    this.save(next, previous)
    this.goal = next
    if (event.type !== 'resume') return
    this.idleSteps = 0
    this.idleContinuations = 0
  }

  pause(reason: string): void {
    if (this.isActive) this.apply({ type: 'pause', reason })
  }

  /** Work that is still under way for it must not be charged to the goal that follows. */
  retire(): void {
    this.isReplaced = true
  }

  throwIfInactive(): void {
    if (!this.isActive)
      throw new Halted(
        `Not run: the goal is ${this.isReplaced ? 'replaced' : this.goal.status}${this.goal.reason ? `, as ${this.goal.reason}` : ''}.`,
      )
  }

  /** Progress is a successful call, or a result, that this goal has not seen before. */
  noteResult({ name, args }: ToolCall, { text, is_error }: ToolMessage): void {
    if (is_error) return
    const { crc32 } = process.getBuiltinModule('node:zlib')
    const known = this.seen.size
    const sorted = Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1))
    this.seen.add(crc32(`call ${name} ${JSON.stringify(sorted)}`)).add(crc32(`result ${text}`))
    if (this.seen.size === known) return
    this.progressedInStep = true
    this.idleContinuations = 0
  }

  noteStep(): void {
    this.idleSteps = this.progressedInStep ? 0 : this.idleSteps + 1
    this.progressedInStep = false
    if (this.idleSteps >= MAX_IDLE_STEPS) this.pause(`${MAX_IDLE_STEPS} steps in a row made no progress`)
  }

  /** Whether another continuation may start. It counts as idle until it shows progress. */
  beginContinuation(): boolean {
    if (this.idleContinuations++ >= MAX_IDLE_CONTINUATIONS)
      this.pause(`${MAX_IDLE_CONTINUATIONS} continuations in a row made no progress`)
    return this.isActive
  }
}
