import { computed, type Signal, signal } from '@preact/signals'
import type { Answer, PluginWindow, Question, SessionEvent } from '../../../core/types.ts'
import { EMPTY_VIEW, reduce, replay } from '../../../view/view.ts'
import type { Actions, Event, History, Image, Returned, Session, SubscriptionReadyEvent } from '../../client/browser.ts'
import { pathOf } from '../../client/client.ts'
import { connection, sessionOf } from './account.ts'
import { go } from './address.ts'
import { attach, handBack, NO_ANSWER, typedAnswerOf } from './draft.ts'
import { problemOf, sentenceFor, UNREACHABLE } from './problems.ts'
import { read, write } from './storage.ts'
import { batched, Stream } from './stream.ts'
import { standsFor, tabId } from './tabs.ts'

const isOfSession = (event: Event) => event.type !== 'subscription.ready'

/** The plan that /plan asks about is a last reply with this heading. */
function endsInPlan({ events }: History): boolean {
  const last = events.findLast((event) => event.type === 'message')?.message
  const isReply = last?.role === 'assistant' && !last.tool_calls && !last.cut_off
  return isReply && /^#+ +plan\b/im.test(last.text)
}

export interface Picker {
  question: Question
  choose(session: Session, value: string): Promise<unknown>
}

export interface WindowCursor {
  index: Signal<number>
  /** The state of the window whose lines the index counts. */
  window?: PluginWindow
}

/** The session that is on screen. */
export class OpenSession {
  readonly view = signal(EMPTY_VIEW)
  readonly summary = computed(() => this.view.value.session)
  readonly stream: Stream<Event>
  /** A list that the page itself has put in the dock. */
  readonly picker = signal<Picker>()
  /** For a closed session, whose summary does not say. */
  readonly opensWith = signal<History['opens_with']>()
  /** It was closed before its plan was decided on, and the question went with it. */
  readonly hasPlan = signal(false)
  /** This tab has told the session's terminal to move to another session, so it goes along. */
  followsTerminal = false
  private readonly cursors = new Map<string, WindowCursor>()
  private readonly batch = batched<SessionEvent>((events) => {
    this.view.value = reduce(this.view.value, events)
    this.rescueAnswer()
  })
  /** Events up to this one happened before the page opened the session. */
  private openedAt?: number
  /** The question whose answer is on its way. */
  private answering?: string

  constructor(readonly id: string) {
    this.stream = new Stream({
      path: `${pathOf(id)}/events`,
      begin: (signal) => this.begin(signal),
      take: (event, eventId) => this.take(event, eventId),
    })
  }

  /** It outlasts the window's card, so that a key still acts on the chosen line once what covered the window has gone. */
  cursorOf(window: string): WindowCursor {
    const cursor = this.cursors.get(window) ?? { index: signal(0) }
    this.cursors.set(window, cursor)
    return cursor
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

  async answer(question: Question, value: string | null, more?: Omit<Answer, 'value'>): Promise<void> {
    const typed = typedAnswerOf(this.id)
    const usesText = question.kind === 'input' ? value !== null : more?.reason !== undefined
    this.answering = question.id
    await this.act(async (session) => {
      await session.answer(question.id, value, more)
      if (usesText && typed.value.question === question.id) typed.value = NO_ANSWER
    })
    this.answering = undefined
    this.rescueAnswer()
  }

  /** Text that was typed for a question which has closed without it moves to the message box. */
  private rescueAnswer(): void {
    const typed = typedAnswerOf(this.id)
    const { question, text } = typed.value
    if (!question || question === this.answering || this.view.value.questions.some(({ id }) => id === question)) return
    typed.value = NO_ANSWER
    handBack(this.id, { text })
  }

  private async begin(signal: AbortSignal): Promise<string> {
    const history = await connection.value.get<History>(`${pathOf(this.id)}/history`, signal)
    const { session, events, returned = [], last_event_id } = history
    for (const { client, event_id } of returned) {
      // The later ones are about to be replayed.
      if (Number(event_id) > Number(last_event_id) || !this.isDue(client, Number(event_id))) continue
      const path = `${pathOf(this.id)}/returned?event_id=${event_id}`
      this.takeBack(await connection.value.get<Returned>(path, signal), Number(event_id))
    }
    signal.throwIfAborted()
    this.opensWith.value = history.opens_with
    // Opening it, as a picker does, does not bring the question back.
    const isPlanning = session.open_in ? this.hasPlan.value : history.opens_with?.hold === 'planning'
    this.hasPlan.value = isPlanning && endsInPlan(history)
    this.batch.flush()
    this.view.value = replay({ ...this.view.value, session, widgets: [], windows: [] }, events.filter(isOfSession))
    return last_event_id
  }

  private take(event: Event, eventId: number): 'stale' | undefined {
    if (event.type === 'transcript.reset') return 'stale'
    if (event.type === 'subscription.ready') return event.events_lost ? 'stale' : void this.catchUp(event)
    const hasLeftPlanning = event.type === 'session.updated' && (event.session.mode ?? 'read-only') !== 'read-only'
    if (hasLeftPlanning || event.type === 'message' || event.type === 'question') this.hasPlan.value = false
    if (event.type === 'input.returned') this.takeBack(event, eventId)
    else if (event.type !== 'review.requested') this.batch.add(event)
    else if (event.client === tabId && eventId > (this.openedAt ?? 0)) go({ session: this.id, changes: event.scope })
    return undefined
  }

  private catchUp({ session, questions, queue, held, last_event_id }: SubscriptionReadyEvent): void {
    this.openedAt ??= Number(last_event_id)
    this.batch.flush()
    this.view.value = { ...this.view.value, session, questions, queue, isHeld: held }
    this.rescueAnswer()
    if (problemOf(this.id).value === UNREACHABLE) problemOf(this.id).value = ''
  }

  private get taken(): number[] {
    return read<number[]>(`returned.${this.id}`) ?? []
  }

  private isDue(client: string | undefined, eventId: number): boolean {
    return standsFor(client) && !this.taken.includes(eventId)
  }

  private takeBack(
    { text, images, client }: { text: string; images?: Image[]; client?: string },
    eventId: number,
  ): void {
    if (!this.isDue(client, eventId)) return
    write(`returned.${this.id}`, [...this.taken, eventId].slice(-100))
    handBack(this.id, { text })
    if (images)
      attach(
        this.id,
        images.map((image) => () => image),
      )
  }
}
