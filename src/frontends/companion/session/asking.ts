import type { Answer, Question } from '../../../core/types.ts'

/** What the controls of each kind of question are given. */
export interface Asking {
  sessionId: string
  question: Question
  onAnswer(value: string | null, more?: Omit<Answer, 'value'>): void
}
