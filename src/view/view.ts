// The one reducer from a session's events to what is drawn. It is pure, and also runs in a browser.
import type { AgentEvent, Question, SessionEvent } from '../core/types.ts'
import type { View } from './items.ts'
import { EMPTY_TRANSCRIPT, TranscriptDraft } from './transcript.ts'

export const EMPTY_VIEW: View = {
  ...EMPTY_TRANSCRIPT,
  progress: null,
  questions: [],
  widgets: [],
  windows: [],
  queue: [],
  isHeld: false,
  changes: [],
}

/** The list with an item in the place of the one that it replaces, or else at the end. */
const withItem = <T>(list: readonly T[], item: T, isReplaced: (old: T) => boolean): T[] =>
  list.some(isReplaced) ? list.map((old) => (isReplaced(old) ? item : old)) : [...list, item]

/** Applies an event to the draft, and gives what it changes besides the items. */
function apply(
  view: View,
  draft: TranscriptDraft,
  event: Exclude<SessionEvent, { type: 'agent.event' }>,
): Partial<View> {
  const markCall = (question: Question | undefined, state: 'asking' | 'running'): unknown =>
    question?.agent
      ? draft.changeAgent(question.agent, { waitsFor: state === 'asking' ? 'user' : undefined })
      : question?.tool_call && draft.changeCall(question.tool_call.id, () => ({ state }))
  const questionsBut = (id: string): Question[] => view.questions.filter((question) => question.id !== id)
  switch (event.type) {
    case 'session.updated':
      if (event.session.status !== 'idle' || view.session?.status === 'idle') return { session: event.session }
      draft.settle()
      return { session: event.session, progress: null }
    case 'goal.changed':
      return { session: view.session && { ...view.session, goal: event.goal } }
    case 'progress':
      return { progress: event.text }
    case 'queue':
      return { queue: event.items, isHeld: event.held }
    case 'question':
      markCall(event.question, 'asking')
      return { questions: [...questionsBut(event.question.id), event.question] }
    case 'question.closed': {
      const closed = view.questions.find(({ id }) => id === event.id)
      markCall(closed, 'running')
      return { questions: questionsBut(event.id) }
    }
    case 'report':
      draft.add({ id: draft.idFor(), kind: 'report', title: event.title, text: event.text })
      return {}
    case 'widget':
      return {
        widgets: withItem(view.widgets, event, ({ key }) => key === event.key).filter(({ lines }) => lines.length > 0),
      }
    case 'window':
      return { windows: withItem(view.windows, event.window, ({ id }) => id === event.window.id) }
    case 'window.closed':
      return { windows: view.windows.filter(({ id }) => id !== event.id) }
    case 'call.drawn':
      draft.drawCall(event)
      return {}
    case 'input.returned':
    case 'review.requested':
    case 'transcript.reset':
      return {}
    default:
      draft.apply(event)
      return {}
  }
}

/** The view after some events. After `transcript.reset`, start again with `replay`. */
export function reduce(before: View, events: readonly SessionEvent[]): View {
  const view = { ...before }
  const draft = new TranscriptDraft(before)
  // A sub-agent's events are applied together, so that its transcript is copied once.
  let gathered: AgentEvent[] = []
  for (const [index, event] of events.entries()) {
    if (event.type !== 'agent.event') {
      Object.assign(view, apply(view, draft, event))
      continue
    }
    gathered.push(event.event)
    const next = events[index + 1]
    if (next?.type === 'agent.event' && next.agent === event.agent) continue
    draft.applyToAgent(event, gathered)
    gathered = []
  }
  return { ...view, ...draft.result, changes: draft.changes }
}

/** The view with its transcript made anew from a session's saved events. */
export function replay({ session, ...view }: View, events: readonly SessionEvent[]): View {
  // Told last, so that an idle session shows no call as still under way.
  return reduce({ ...view, ...EMPTY_TRANSCRIPT }, session ? [...events, { type: 'session.updated', session }] : events)
}
