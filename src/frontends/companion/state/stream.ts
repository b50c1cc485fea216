import { effect, signal, untracked } from '@preact/signals'
import { isRefusal, pause, type RilleError } from '../../client/connection.ts'
import { connection } from './account.ts'
import { mayStream, wokeAt } from './tabs.ts'

export type Link = 'connecting' | 'connected' | 'offline'

interface Source<Event> {
  path: string
  /** Reads the state that the events build on, and gives the id to go on from. */
  begin?(signal: AbortSignal): Promise<string>
  /** Gives `stale` when the state has to be read again. */
  take(event: Event, id: number): 'stale' | undefined
}

const RETRY_MS = 1000
/** A shorter break is not worth a word. */
const GRACE_MS = 1500
const FRAME_MS = 16

/** Gathers what comes within a frame, so that a burst is drawn once. Not an animation frame, which a hidden tab lacks. */
export function batched<T>(apply: (all: T[]) => void): { add(one: T): void; flush(): void } {
  const gathered: T[] = []
  const flush = (): void => void (gathered.length > 0 && apply(gathered.splice(0)))
  return { add: (one) => void (gathered.push(one) === 1 && setTimeout(flush, FRAME_MS)), flush }
}

/** Follows one of the gateway's streams, through any break, with each event once. */
export class Stream<Event extends object> {
  readonly link = signal<Link>('connecting')
  readonly refusal = signal<RilleError>()
  private lastId?: string
  private doubt?: number

  constructor(private readonly source: Source<Event>) {}

  /** Gives what stops it. */
  start(): () => void {
    return effect(() => {
      if (wokeAt.value === null) return
      const leaving = new AbortController()
      const through = connection.value
      untracked(() => this.keepReading(through, leaving.signal))
      return () => leaving.abort()
    })
  }

  private async keepReading(through: typeof connection.value, signal: AbortSignal): Promise<void> {
    this.refusal.value = undefined
    while (!signal.aborted) {
      try {
        if ((await this.read(through, signal)) === 'stale') continue
      } catch (error) {
        if (signal.aborted) return
        if (isRefusal(error)) {
          this.refusal.value = error
          return
        }
        this.doubt ??= setTimeout(() => {
          this.link.value = 'offline'
        }, GRACE_MS)
      }
      await pause(RETRY_MS)
    }
  }

  /** Reads until the connection breaks, or in a tab that may not hold one, until it has caught up. */
  private async read(through: typeof connection.value, signal: AbortSignal): Promise<'stale' | undefined> {
    const { path, begin, take } = this.source
    this.lastId ??= await begin?.(signal)
    const caughtUp = new AbortController()
    let newest = Number.POSITIVE_INFINITY
    const makeRoom = (): void => void (!mayStream.value && Number(this.lastId) >= newest && caughtUp.abort())
    const stopWatching = mayStream.subscribe(makeRoom)
    const options = { lastEventId: this.lastId, signal: AbortSignal.any([signal, caughtUp.signal]), patienceMs: 0 }
    try {
      for await (const [event, id] of through.events<Event>(path, options)) {
        if (signal.aborted) return
        if ('last_event_id' in event) newest = this.noteReady(event.last_event_id)
        const isStale = take(event, Number(id)) === 'stale'
        this.lastId = isStale ? undefined : id
        if (isStale) return 'stale'
        makeRoom()
      }
    } catch (error) {
      if (!caughtUp.signal.aborted) throw error
    } finally {
      stopWatching()
    }
    return undefined
  }

  private noteReady(newest: unknown): number {
    clearTimeout(this.doubt)
    this.doubt = undefined
    this.link.value = 'connected'
    return Number(newest)
  }
}
