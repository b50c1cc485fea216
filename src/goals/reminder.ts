import { builtInPrompt } from '../context/built-in-prompt.ts'
import { tagged, withCommas } from '../core/text.ts'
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
