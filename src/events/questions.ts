import { randomId, whenAborted } from '../core/async.ts'
import { UsageError } from '../core/errors.ts'
import type { Answer, Asked, Emit, Lines, Question } from '../core/types.ts'
import { RULE } from '../policy/rules.ts'

/** The questions that are waiting for the user. */
export class Questions {
  private readonly waiting = new Map<
    string,
    { question: Question; preview: Asked['preview']; search: Asked['search']; settle(answer: Answer): void }
  >()

  /** @param attended whether anyone is there to answer */
  constructor(
    private readonly emit: Emit,
    readonly attended: boolean,
  ) {}

  get open(): Question[] {
    return [...this.waiting.values()].map(({ question }) => question)
  }

  async ask({ preview, search, ...asked }: Asked, signal: AbortSignal): Promise<Answer> {
    if (!this.attended) return { value: null }
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const question = { id: randomId(), ...asked, ...(preview && { has_preview: true }) }
      const close = (): void => {
        stopListening()
        this.waiting.delete(question.id)
        this.emit({ type: 'question.closed', id: question.id })
      }
      const stopListening = whenAborted(signal, () => {
        close()
        reject(signal.reason)
      })
      const settle = (answer: Answer): void => {
        close()
        resolve(answer)
      }
      this.waiting.set(question.id, { question, preview, search, settle })
      this.emit({ type: 'question', question })
    })
  }

  /** What to show beside an option of an open question. */
  async preview(id: string, value: string): Promise<Lines> {
    const { question, preview } = this.waiting.get(id) ?? {}
    return (question?.options?.some((option) => option.value === value) && (await preview?.(value))) || []
  }

  /** How to search the options of an open question, if there is more to them than their labels. */
  searchOf(id: string): Asked['search'] {
    return this.waiting.get(id)?.search
  }

  /** False when no such question is open. Throws for a value that was not on offer. */
  answer(id: string, answer: Answer): boolean {
    const waiting = this.waiting.get(id)
    const values = waiting?.question.options?.map(({ value }) => value)
    const chosen = answer.value === null ? [] : [answer.value, ...(answer.values ?? [])]
    if (values && new Set([...values, ...chosen]).size > new Set(values).size) {
      throw new UsageError(`The answer must be null or one of: ${values.join(', ')}`)
    }
    const odd = answer.rules?.find((rule) => !RULE.test(rule))
    if (odd !== undefined) throw new UsageError(`"${odd}" is not a rule. Write one like bash:npm test *`)
    waiting?.settle(answer)
    return waiting !== undefined
  }
}
