import { Halted, type Turn, type TurnGoal } from '../agent/turn.ts'
import { messageOf } from '../core/errors.ts'
import type { Emit, Goal, Input, NoticeLevel, UserMessage } from '../core/types.ts'
import { afterCrash } from '../store/session-index.ts'
import type { SessionLog } from '../store/session-log.ts'
import { announceGoal } from '../view/goal.ts'
import { GoalRun } from './goal-run.ts'
import { goalReminder } from './reminder.ts'
import { stopRequestIn } from './schedule.ts'
import { updateGoalTool } from './update-goal.ts'

interface Needs {
  log(): SessionLog
  emit: Emit
  notify(level: NoticeLevel, text: string): void
  onStatusChange(goal: Goal): void
  /** The input that is ready to run, in order. */
  waiting(): readonly { input: Input }[]
}

/** Keeps a session's one goal in step with its log, its front end and its Lua. */
export class Goals {
  current?: GoalRun

  constructor(private readonly needs: Needs) {}

  get active(): GoalRun | undefined {
    return this.current?.isActive ? this.current : undefined
  }

  start(goal: Goal): void {
    this.save(goal)
    this.take(goal)
  }

  /** Takes up the goal of a session that was just opened. Nothing restarts one that was cut short. */
  adopt(): void {
    const log = this.needs.log()
    if (log.goal?.status === 'active') {
      const goal = afterCrash(log.goal)
      log.record({ type: 'goal', goal })
      log.append(log.main, { type: 'event', event: { type: 'notice', level: 'warning', text: announceGoal(goal) } })
    }
    this.take(log.goal)
  }

  /** For a turn that begins now. It works on the goal's behalf if the goal is active. */
  forTurn(): TurnGoal {
    const { active, current, needs } = this
    return {
      isActive: active !== undefined,
      check(work) {
        active?.throwIfInactive()
        if (active && work === 'request' && stopRequestIn(needs.waiting()))
          throw new Halted('Not run: the user is stopping the goal.')
      },
      charge: (usage, ms) => active?.apply({ type: 'charge', usage, ms }),
      noteResult: (call, result) => active?.noteResult(call, result),
      noteStep: () => active?.noteStep(),
      tools: current ? [updateGoalTool(active)] : [],
      reminder: () => current && goalReminder(current.goal),
    }
  }

  /** Runs one more turn for the active goal. */
  async continue(begin: () => Promise<Turn>, run: (turn: Turn, message: UserMessage) => Promise<void>): Promise<void> {
    const goal = this.active
    if (!goal?.beginContinuation()) return
    try {
      const turn = await begin()
      const notices = [turn.goal.reminder() ?? []].flat()
      await run(turn, { role: 'user', origin: 'host', text: 'Continue working on the goal.', notices })
    } catch (error) {
      // Whatever failed, the queue must not come straight back to it.
      goal.pause(`a turn failed: ${messageOf(error)}`)
      throw error
    }
  }

  private take(goal: Goal | null): void {
    this.current?.retire()
    this.current = goal ? new GoalRun(goal, (next, previous) => this.save(next, previous)) : undefined
  }

  private save(goal: Goal, previous?: Goal): void {
    const { needs } = this
    needs.log().record({ type: 'goal', goal })
    needs.emit({ type: 'goal.changed', goal })
    if (goal.status === previous?.status) return
    if (goal.status !== 'active')
      needs.notify(goal.status === 'complete' || goal.status === 'cancelled' ? 'info' : 'warning', announceGoal(goal))
    needs.onStatusChange(goal)
  }
}
