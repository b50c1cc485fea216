import { messageOf } from '../../core/errors.ts'
import type { Session } from '../../session/session.ts'
import type { Asking } from './editor.ts'
import { askEditor } from './questions.ts'
import { aside } from './updates.ts'

/** Puts a session's open questions one at a time, so that each request follows the text that explains it. */
export class QuestionQueue {
  private current?: { id: string; attempt: AbortController }

  constructor(
    private readonly session: Session,
    private readonly to: Pick<Asking, 'editor' | 'update'>,
  ) {}

  /** Moves on to the oldest open question, unless that is being asked. */
  advance(): void {
    if (this.current?.id !== this.session.openQuestions[0]?.id) void this.askAfresh()
  }

  /** Asks the oldest open question, and ignores the answer to any earlier request. */
  async askAfresh(): Promise<void> {
    const { session, to } = this
    const [question] = session.openQuestions
    this.current?.attempt.abort()
    this.current = question && { id: question.id, attempt: new AbortController() }
    if (!question || !this.current) return
    const { signal } = this.current.attempt
    try {
      const answer = await askEditor({ ...to, sessionId: session.log.id, signal }, question)
      if (!signal.aborted) session.answer(question.id, answer)
    } catch (error) {
      if (signal.aborted) return
      to.update(aside(`"${question.title}" went unanswered: ${messageOf(error)}.`))
      session.answer(question.id, { value: null })
    }
  }
}
