import { messageOf } from '../../core/errors.ts'
import { isSecret } from '../../core/messages.ts'
import type { Input, Queued, Scope } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'
import type { SessionRecord } from '../../store/records.ts'
import type { SessionLog } from '../../store/session-log.ts'

export interface Waiting {
  turn: string
  input: Input
  /** It is meant for the turn that is running. */
  steer?: boolean
  /** Why it waits for the user's word: a turn before it failed, or Rille ended. */
  held?: 'failure' | 'restart'
  /** Set for an action, whose caller is waiting for it. Its `input` only names it. */
  action?: { run(scope: Scope): Promise<unknown>; reject(reason: unknown): void }
}

/** The input that is waiting. It is kept in the session's log too, so that a crash loses none. */
export class Backlog {
  private items: Waiting[] = []
  private log?: SessionLog

  constructor(private readonly events: Events) {}

  get all(): readonly Waiting[] {
    return this.items
  }

  get ready(): Waiting[] {
    return this.items.filter(({ held }) => !held)
  }

  get summary(): { items: Queued[]; held: boolean } {
    const items = this.items.map(({ turn, input: { text, client }, steer }) => ({
      turn,
      text,
      ...(steer && { steer }),
      ...(client && { client }),
    }))
    return { items, held: this.items.some(({ held }) => held) }
  }

  /** Moves to another session. What was just queued comes along, and what that session had waiting is held. */
  follow(log: SessionLog): void {
    const moving = this.items.filter(({ held }) => held !== 'restart')
    const restored = [...log.queued].map(([turn, input]): Waiting => ({ turn, input, held: 'restart' }))
    for (const item of moving) this.forget(item)
    this.log = log
    for (const item of moving) this.keep(item)
    this.items = [...restored, ...moving]
  }

  /** @param mustWait false for input that will be served at once, which is not worth a record */
  add(item: Waiting, mustWait: boolean): void {
    this.items.push(item)
    if (!mustWait) return
    this.keep(item)
    this.announce()
  }

  remove(removed: readonly Waiting[], { quietly = false } = {}): void {
    const gone = new Set(removed)
    this.items = this.items.filter((item) => !gone.has(item))
    for (const item of gone) this.forget(item)
    if (gone.size > 0 && !quietly) this.announce()
  }

  change(changed: readonly Waiting[], change: Pick<Waiting, 'steer' | 'held'>): void {
    for (const item of changed) Object.assign(item, change)
    if (changed.length > 0) this.announce()
  }

  /** Leaves all of it in the log, for whoever opens the session next. */
  abandon(): Waiting[] {
    return this.items.splice(0)
  }

  announce(): void {
    this.events.emit({ type: 'queue', ...this.summary })
  }

  private keep({ turn, input, action }: Waiting): void {
    if (!action && !isSecret(input)) this.record({ type: 'queued', turn, input })
  }

  private forget({ turn }: Waiting): void {
    if (this.log?.queued.has(turn)) this.record({ type: 'dequeued', turn })
  }

  private record(record: SessionRecord): void {
    try {
      this.log?.record(record)
    } catch (error) {
      this.events.notify('error', messageOf(error))
    }
  }
}
