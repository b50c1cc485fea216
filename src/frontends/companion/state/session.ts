import { computed, signal } from '@preact/signals'
import type { Question, SessionEvent } from '../../../core/types.ts'
import { EMPTY_VIEW, reduce, replay } from '../../../view/view.ts'
import type { Actions, Event, History, Image, Session, SubscriptionReadyEvent } from '../../client/browser.ts'
import { pathOf } from '../../client/client.ts'
import { connection, sessionOf } from './account.ts'
import { go } from './address.ts'
import { handBack } from './draft.ts'
import { problemOf, sentenceFor, UNREACHABLE } from './problems.ts'
import { read, write } from './storage.ts'
import { batched, Stream } from './stream.ts'
import { standsFor, tabId } from './tabs.ts'

const isOfSession = (event: Event) => event.type !== 'subscription.ready'

interface Picker {
  question: Question
  choose(session: Session, value: string): Promise<unknown>
}

/** The session that is on screen. */
export class OpenSession {
  readonly view = signal(EMPTY_VIEW)
  readonly summary = computed(() => this.view.value.session)
  readonly stream: Stream<Event>
  /** A list that the page itself has put in the dock. */
  readonly picker = signal<Picker>()
  private readonly batch = batched<SessionEvent>((events) => {
    this.view.value = reduce(this.view.value, events)
  })
  /** Events up to this one happened before the page opened the session. */
  private openedAt?: number

  constructor(readonly id: string) {
    this.stream = new Stream({
      path: `${pathOf(id)}/events`,
      begin: (signal) => this.begin(signal),
      take: (event, eventId) => this.take(event, eventId),
    })
  }

  /** Makes a request, and shows why if it fails. */
  async act(request: (session: Session) => Promise<unknown>): Promise<void> {
    const problem = problemOf(this.id)
    problem.value = ''
    await request(sessionOf(this.id)).catch((error) => {
      problem.value = sentenceFor(error)
    })
  }

  /** For a button. Unlike what was typed, it is not kept to be sent later. */
  call<Name extends keyof Actions>(name: Name, args: Actions[Name]['args']): Promise<void> {
    return this.act((session) => session.call<keyof Actions>(name, args, { client: tabId }))
  }

  private async begin(signal: AbortSignal): Promise<string> {
    const history = await connection.value.get<History>(`${pathOf(this.id)}/history`, signal)
    const { session, events, returned = [], last_event_id } = history
    signal.throwIfAborted()
    // The later ones are about to be replayed, with their images.
    for (const each of returned)
      if (Number(each.event_id) <= Number(last_event_id)) this.takeBack(each, Number(each.event_id))
    this.batch.flush()
    this.view.value = replay({ ...this.view.value, session, widgets: [], windows: [] }, events.filter(isOfSession))
    return last_event_id
  }

  private take(event: Event, eventId: number): 'stale' | undefined {
    if (event.type === 'transcript.reset') return 'stale'
    if (event.type === 'subscription.ready') return event.events_lost ? 'stale' : void this.catchUp(event)
    if (event.type === 'input.returned') this.takeBack(event, eventId)
    else if (event.type !== 'review.requested') this.batch.add(event)
    else if (event.client === tabId && eventId > (this.openedAt ?? 0)) go({ session: this.id, changes: event.scope })
    return undefined
  }

  private catchUp({ session, questions, queue, held, last_event_id }: SubscriptionReadyEvent): void {
    this.openedAt ??= Number(last_event_id)
    this.batch.flush()
    this.view.value = { ...this.view.value, session, questions, queue, isHeld: held }
    if (problemOf(this.id).value === UNREACHABLE) problemOf(this.id).value = ''
  }

  private takeBack(input: { text: string; images?: Image[]; client?: string }, eventId: number): void {
    const key = `returned.${this.id}`
    const taken = read<number[]>(key) ?? []
    if (!standsFor(input.client) || taken.includes(eventId)) return
    write(key, [...taken, eventId].slice(-100))
    handBack(this.id, input)
  }
}
