// What a gateway adds to a summary, so that a list can show which sessions need a person.
import { oneLine } from '../../core/text.ts'
import type { Queued, Summary } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'

function failureOf({ log, isBusy }: Session): string | undefined {
  if (isBusy) return undefined
  const last = log.main.entries.findLast(
    (entry) => entry.type === 'message' || (entry.type === 'event' && entry.event.type === 'turn.end'),
  )
  const error = last?.type === 'event' && last.event.type === 'turn.end' && last.event.error
  return error ? oneLine(error, 200) : undefined
}

export const needsOf = (session: Session): Pick<Summary, 'waiting_for' | 'failure' | 'held'> => ({
  waiting_for: session.openQuestions[0]?.title,
  failure: failureOf(session),
  held: session.waiting.held || undefined,
})

/** All that a closed session has waiting is held. */
export const withHeld = ({ summary, queue }: { summary: Summary; queue: Queued[] }): Summary => ({
  ...summary,
  held: queue.length || undefined,
})
