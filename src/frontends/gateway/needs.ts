// What a gateway adds to a summary, so that a list can show which sessions need a person.
import type { Queued, Summary } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'

export const needsOf = ({ log, isBusy, openQuestions, waiting }: Session): Partial<Summary> =>
  log.needs.whileOpen({ isBusy, questions: openQuestions, held: waiting.held })

/** All that a closed session has waiting is held. */
export const withHeld = ({ summary, queue }: { summary: Summary; queue: Queued[] }): Summary => ({
  ...summary,
  held: queue.length || undefined,
})
