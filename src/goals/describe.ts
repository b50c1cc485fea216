import { builtInPrompt } from '../context/built-in-prompt.ts'
import { bar, formatDuration, tagged, withCommas } from '../core/text.ts'
import type { Goal, Reminder } from '../core/types.ts'

/** The goal as the model is told of it. It reads the same until its status changes or another quarter of its budget is spent. */
export function goalReminder({ objective, status, tokens_used, token_budget, verify }: Goal): Reminder {
  const spent = token_budget ? Math.min(4, Math.floor((4 * tokens_used) / token_budget)) * 25 : 0
  const instructions =
    status === 'active'
      ? [
          builtInPrompt('goal'),
          verify && `A claim of completion is checked by running: ${verify}`,
          token_budget &&
            `Its budget is ${withCommas(token_budget)} tokens${spent ? `, and over ${spent}% is spent` : ''}.`,
        ]
      : ["This goal is not active. Answer the user's latest message, and work on the goal only if that asks you to."]
  return { kind: 'goal', text: `${tagged('goal', { status }, objective)}\n${instructions.filter(Boolean).join(' ')}` }
}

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
