// A Rille that is killed cannot say so in the log. Whoever reads the log next can tell.

import type { EventOf } from '../core/types.ts'
import { statOf } from '../system/files.ts'
import { lockOwner } from '../system/lock.ts'
import { sessionFile } from './log-file.ts'
import { KILLED } from './needs.ts'
import type { SessionState } from './session-state.ts'

export const CUT_SHORT: EventOf<'notice'> = {
  type: 'notice',
  level: 'warning',
  text: KILLED,
}

/** Its lock was left behind, and nobody has taken it since. */
export function wasWriterKilled(id: string): boolean {
  const path = sessionFile(id, 'lock')
  return statOf(path) !== undefined && !lockOwner(path)
}

/** Whether the conversation stops where no turn can end. A goal may end one after any step, and says so itself. */
export function isMidTurn({ main, goal }: SessionState): boolean {
  const last = main.entries.findLast(
    (entry) =>
      entry.type === 'message' ||
      (entry.type === 'event' &&
        (entry.event.type === 'turn.end' || (entry.event.type === 'notice' && entry.event.text === CUT_SHORT.text))),
  )
  if (last?.type !== 'message') return false
  const { message } = last
  if (message.role === 'assistant') return message.tool_calls !== undefined
  return message.role === 'user' ? !message.origin : !goal || goal.status === 'active'
}
