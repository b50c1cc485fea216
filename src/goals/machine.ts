import { UsageError } from '../core/errors.ts'
import { totalTokens } from '../core/messages.ts'
import type { Goal, Usage } from '../core/types.ts'

export type GoalEvent =
  | { type: 'pause'; reason: string }
  | { type: 'resume' }
  | { type: 'cancel' }
  | { type: 'complete'; evidence: string; verified: boolean }
  | { type: 'block'; blocker: string }
  | { type: 'charge'; usage?: Usage; ms: number }

/** The statuses from which each event is allowed. A charge always is. */
const ALLOWED_FROM: Record<Exclude<GoalEvent['type'], 'charge'>, Goal['status'][]> = {
  pause: ['active'],
  resume: ['paused', 'blocked'],
  cancel: ['active', 'paused', 'blocked', 'budget-limited'],
  complete: ['active'],
  block: ['active'],
}

export const newGoal = (objective: string, token_budget: number | null, verify: string | null): Goal => ({
  objective,
  status: 'active',
  token_budget,
  tokens_used: 0,
  tokens_cached: 0,
  provider_ms: 0,
  evidence: null,
  blocker: null,
  reason: null,
  verify,
  verified: false,
})

function charge(goal: Goal, usage: Usage | undefined, ms: number): Goal {
  const charged = {
    ...goal,
    tokens_used: goal.tokens_used + (usage ? totalTokens(usage) : 0),
    tokens_cached: goal.tokens_cached + (usage?.cached ?? 0),
    provider_ms: goal.provider_ms + Math.max(0, ms),
  }
  const isSpent = goal.token_budget !== null && charged.tokens_used >= goal.token_budget
  const couldGoOn = goal.status !== 'complete' && goal.status !== 'cancelled'
  return isSpent && couldGoOn ? { ...charged, status: 'budget-limited', reason: 'its token budget is spent' } : charged
}

/** The goal after an event. Throws a UsageError for one that its status does not allow. */
export function transition(goal: Goal, event: GoalEvent): Goal {
  if (event.type === 'charge') return charge(goal, event.usage, event.ms)
  if (!ALLOWED_FROM[event.type].includes(goal.status)) {
    const advice = goal.status === 'budget-limited' ? ' Start a new goal with a new budget.' : ''
    throw new UsageError(`Cannot ${event.type} a goal that is ${goal.status}.${advice}`)
  }
  switch (event.type) {
    case 'pause':
      return { ...goal, status: 'paused', reason: event.reason }
    case 'resume':
      return { ...goal, status: 'active', reason: null, blocker: null }
    case 'cancel':
      return { ...goal, status: 'cancelled', reason: null, blocker: null }
    case 'complete':
      return { ...goal, status: 'complete', evidence: event.evidence, verified: event.verified }
    case 'block':
      return { ...goal, status: 'blocked', blocker: event.blocker }
  }
}
