// A goal, in words for people.
import { bar, formatDuration, withCommas } from '../core/text.ts'
import type { Goal } from '../core/types.ts'

/** What ended or stopped the goal, if anything has. */
function outcome({ evidence, verified, verify, blocker, reason }: Goal): string[] {
  return [
    ...(evidence
      ? [`Evidence (${verified ? `verified by ${verify}` : "the model's claim, not verified"}):\n${evidence}`]
      : []),
    ...(blocker ? [`Blocker (the model's claim):\n${blocker}`] : []),
    ...(reason ? [`Reason: ${reason}`] : []),
  ]
}

export function announceGoal(goal: Goal): string {
  const hint = goal.status === 'paused' || goal.status === 'blocked' ? ['Carry on with /goal --resume.'] : []
  return [`Goal: ${goal.status}.`, ...outcome(goal), ...hint].join('\n')
}

export function describeGoal(goal: Goal): string {
  const { tokens_used: used, token_budget: budget } = goal
  const facts = [
    `Status         ${goal.status}`,
    `Tokens         ${withCommas(used)}${budget ? ` of ${withCommas(budget)}` : ', no budget'} (${withCommas(goal.tokens_cached)} cached)`,
    ...(budget ? [`               ${bar(used / budget)} ${Math.floor((100 * used) / budget)}%`] : []),
    `Provider time  ${formatDuration(goal.provider_ms)}`,
    ...(goal.verify ? [`Check          ${goal.verify}`] : []),
  ]
  return [goal.objective, facts.join('\n'), ...outcome(goal)].join('\n\n')
}
