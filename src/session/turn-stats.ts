// What each turn spends, changes and is denied, for its `turn.end`.
import { relative } from 'node:path'
import type { Turn } from '../agent/turn.ts'
import { asFile } from '../changes/checkpoints/version.ts'
import { earliest, isUnknown, latest, netChanges } from '../changes/net-changes.ts'
import { failureReason, messageOf, type Stopped, UsageError } from '../core/errors.ts'
import { addUsage, NO_USAGE } from '../core/messages.ts'
import type {
  ChangedFile,
  DeniedCall,
  EventOf,
  Goal,
  Outcome,
  Scope,
  SessionEvent,
  StopReason,
  Usage,
} from '../core/types.ts'
import type { SessionLog } from '../store/session-log.ts'
import type { Logged } from '../store/session-state.ts'
import { isInside } from '../system/paths.ts'

type Result = Omit<EventOf<'turn.end'>, 'type' | 'turn' | 'status' | 'error'>

/** How work ends that threw. */
export function outcomeOf(error: unknown, signal: AbortSignal): Outcome {
  const status = error instanceof UsageError ? 'refused' : 'failed'
  if (!signal.aborted) return { status, stop_reason: failureReason(error), error: messageOf(error) }
  const { reason = 'stopped', message }: Partial<Stopped> = signal.reason
  // Only a cap is an error, since whoever else stops a turn knows of it.
  return { status: 'stopped', stop_reason: reason, ...(reason !== 'stopped' && { error: message }) }
}

/** How the turn of a goal ends that nothing interrupted. A goal that is missing here was ended by the model. */
const GOAL_ENDS: Partial<Record<Goal['status'], StopReason>> = {
  'budget-limited': 'budget',
  paused: 'stopped',
  cancelled: 'stopped',
}

function changedFiles(entries: Logged[]): ChangedFile[] {
  const root = entries[0]?.root ?? ''
  return [...netChanges(entries).files]
    .flatMap(([path, change]): ChangedFile | [] => {
      const [before, after] = [asFile(earliest(change)), asFile(latest(change))]
      if (before === after) return []
      const status = before === null ? 'added' : after === null ? 'deleted' : 'modified'
      return { path: isInside(root, path) ? relative(root, path) : path, status }
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}

class TurnStats {
  reply = ''
  steps = 0
  usage: Usage = { ...NO_USAGE, cost: 0 }
  output?: unknown
  readonly denied: DeniedCall[] = []
  /** The goal that it has worked on, as that last stood. */
  goal?: Goal
  private readonly started = Date.now()
  /** How many changes the log had when it began. */
  private readonly earlier: number

  /** @param isBeside it runs beside the turn, whose work is not its own */
  constructor(
    private readonly log: SessionLog,
    readonly isBeside = false,
  ) {
    this.earlier = log.changes.length
  }

  result(log: SessionLog): Result {
    const { reply, steps, usage, denied, output, goal } = this
    const changes = log === this.log && !this.isBeside ? log.changes.slice(this.earlier) : []
    return {
      reply: (goal?.status === 'complete' && goal.evidence) || reply,
      goal: log.goal,
      session: log.id,
      stop_reason: (goal && GOAL_ENDS[goal.status]) ?? 'end_turn',
      usage,
      steps,
      ms: Math.max(0, Date.now() - this.started),
      changes: changedFiles(changes.filter((logged) => logged.type === 'changes' && !isUnknown(logged))),
      denied,
      output,
    }
  }
}

/** The turns that have begun. A goal's turn also counts the turns that are served while it lasts. */
export class OpenTurns {
  private readonly open = new Map<string, TurnStats>()

  constructor(private readonly log: () => SessionLog) {}

  begin(turn: string, isBeside: boolean): void {
    this.open.set(turn, new TurnStats(this.log(), isBeside))
  }

  end(turn: string): Result {
    const stats = this.open.get(turn) ?? new TurnStats(this.log())
    this.open.delete(turn)
    return stats.result(this.log())
  }

  /** What `turn.end` would say now of the turn that the main agent is working on. */
  soFar(): Result & { turn: string } {
    const [turn = '', stats = new TurnStats(this.log())] = [...this.open].findLast(([, each]) => !each.isBeside) ?? []
    return { turn, ...stats.result(this.log()) }
  }

  follow(event: SessionEvent): void {
    if (event.type === 'message' && event.message.role === 'assistant' && event.message.text)
      for (const stats of this.counting()) stats.reply = event.message.text
    if (event.type === 'goal.changed' && event.goal)
      for (const stats of this.counting()) if (stats.goal || event.goal.status === 'active') stats.goal = event.goal
  }

  statsFor({ beside }: Scope): Turn['stats'] {
    return {
      countStep: () => {
        for (const stats of this.counting(beside)) stats.steps++
      },
      charge: (usage) => {
        if (usage) for (const stats of this.counting(beside)) stats.usage = addUsage(stats.usage, usage)
      },
      noteDenied: (call) => {
        for (const stats of this.counting(beside)) stats.denied.push(call)
      },
    }
  }

  noteOutput(value: unknown): void {
    for (const stats of this.counting().slice(-1)) stats.output = value
  }

  private counting(beside?: string): TurnStats[] {
    return [...this.open].flatMap(([turn, stats]) => ((beside ? turn === beside : !stats.isBeside) ? stats : []))
  }
}
