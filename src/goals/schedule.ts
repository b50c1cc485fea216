// How a goal takes its place in a session's queue. The input that makes it active has a turn that lasts until it stops.
import type { Input, Outcome } from '../core/types.ts'
import type { GoalRun } from './goal-run.ts'

const GOAL_COMMAND = /^\/goal\s+(?:--(pause|cancel)\s*$|\S)/i

/** The waiting command that would stop the goal, unless another that concerns the goal comes before it. */
export function stopRequestIn<Item extends { input: Input }>(
  waiting: readonly Item[],
): { item: Item; isCancel: boolean } | undefined {
  for (const item of waiting) {
    const [command, verb] = (!item.input.literal && GOAL_COMMAND.exec(item.input.text)) || []
    if (command) return verb ? { item, isCancel: verb === 'cancel' } : undefined
  }
  return undefined
}

export class GoalSchedule {
  private open?: { turn: string; goal: GoalRun }

  constructor(private readonly active: () => GoalRun | undefined) {}

  get standingTurn(): string | undefined {
    return this.open?.turn
  }

  /** Messages that were queued before it would be halted unanswered, so a command that stops the goal goes first. */
  next<Item extends { input: Input }>(ready: readonly Item[]): Item | undefined {
    return (this.open && stopRequestIn(ready)?.item) ?? ready[0]
  }

  ended(outcome: Outcome, served?: string): [turn: string, outcome: Outcome][] {
    const [{ open }, goal] = [this, this.active()]
    const { error, ...withoutError } = outcome
    const hasChanged = goal !== open?.goal
    if (hasChanged) this.open = served && goal ? { turn: served, goal } : undefined
    const ended: [string, Outcome][] = served && served !== this.open?.turn ? [[served, outcome]] : []
    // The failure of another input is told once, at the end of that input's own turn.
    return open && hasChanged ? [...ended, [open.turn, served ? withoutError : outcome]] : ended
  }
}
