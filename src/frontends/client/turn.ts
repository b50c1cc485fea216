import type { Event, SubscriptionReadyEvent, TurnEndEvent } from '#gateway-types'
import { RilleError } from './connection.ts'

export type TurnResult = Omit<TurnEndEvent, 'type' | 'turn' | 'entry'>

const resultOf = ({ type, turn, entry, ...result }: TurnEndEvent): TurnResult => ({ error: undefined, ...result })

/** One input, from the queue to its end. */
export class Turn {
  private result?: TurnResult

  constructor(
    readonly id: string,
    private readonly subscribe: (signal?: AbortSignal) => AsyncGenerator<[Event, string]>,
    /** It was already under way when it was steered. */
    private readonly wasRunning = false,
  ) {}

  /** The session's events from this turn's `turn.start` to its `turn.end`. */
  async *events({ signal }: { signal?: AbortSignal } = {}): AsyncGenerator<Event> {
    let hasBegun = this.wasRunning
    let ready: SubscriptionReadyEvent | undefined
    for await (const [event, eventId] of this.subscribe(signal)) {
      const isOwn = 'turn' in event && event.turn === this.id
      hasBegun ||= isOwn
      if (event.type === 'subscription.ready') {
        ready = event
        hasBegun ||= event.events_lost && !event.queue.some(({ turn }) => turn === this.id)
      } else if (hasBegun) {
        const isEnd = isOwn && event.type === 'turn.end'
        if (isEnd) this.result ??= resultOf(event)
        yield event
        if (isEnd) return
      }
      if (eventId === ready?.last_event_id && !ready.turns.includes(this.id))
        throw new RilleError(`The gateway no longer knows turn ${this.id}. Read the session to see how it ended.`)
    }
  }

  /** Resolves when the turn ends, however it does: look at `status`. An open question keeps it waiting. */
  async wait(options: { signal?: AbortSignal } = {}): Promise<TurnResult> {
    const events = this.events(options)
    while (!this.result) await events.next()
    await events.return(undefined)
    return this.result
  }
}
