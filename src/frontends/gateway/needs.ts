// What a gateway adds to a summary, so that a list can show which sessions need a person.
import { oneLine } from '../../core/text.ts'
import type { Queued, Summary } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'

function failureOf({ log, queue }: Session): string | undefined {
  if (queue.isBusy) return undefined
  const last = log.main.entries.findLast(
    (entry) => entry.type === 'message' || (entry.type === 'event' && entry.event.type === 'turn.end'),
  )
  const error = last?.type === 'event' && last.event.type === 'turn.end' && last.event.error
  return error ? oneLine(error, 200) : undefined
}

export const needsOf = (session: Session): Pick<Summary, 'waiting_for' | 'failure' | 'held'> => ({
  waiting_for: session.questions.open[0]?.title,
  failure: failureOf(session),
  held: session.queue.backlog.all.filter(({ held }) => held).length || undefined,
})

/** All that a closed session has waiting is held. */
export const withHeld = ({ summary, queue }: { summary: Summary; queue: Queued[] }): Summary => ({
  ...summary,
  held: queue.length || undefined,
})
