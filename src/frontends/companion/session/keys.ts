// Esc, Up and Down in the message box, which do what they do in the chat.
import { draftOf } from '../state/draft.ts'
import { recall } from '../state/history.ts'
import type { OpenSession } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'

const DOUBLE_PRESS_MS = 500

let idleEscapeAt = 0

/** Dismisses the question, or stops the turn. Pressed twice with nothing to stop, it opens /rewind. */
export function pressEscape(open: OpenSession): void {
  const { session, queue, questions } = open.view.value
  const [question] = questions
  if (open.picker.value) open.picker.value = undefined
  else if (question && question.kind !== 'approval') void open.answer(question, null)
  else if (session?.status !== 'idle' || queue.length > 0) void open.act((s) => s.stop())
  else if (Date.now() - idleEscapeAt >= DOUBLE_PRESS_MS) idleEscapeAt = Date.now()
  else if (!draftOf(open.id).text.value) void open.call('run_command', { name: 'rewind' })
}

/** Up takes back a queued message, or like Down goes through the history. */
export function pressArrow(open: OpenSession, event: KeyboardEvent, field: HTMLTextAreaElement): void {
  const { value, selectionStart: caret } = field
  const isUp = event.key === 'ArrowUp'
  if (event.shiftKey || (isUp ? value.slice(0, caret) : value.slice(caret)).includes('\n')) return
  const last = isUp && value === '' && open.view.value.queue.findLast(({ client }) => client === tabId)
  if (last) return void open.act((s) => s.takeBack(last.turn, { client: tabId }))
  const recalled = recall(isUp ? 'earlier' : 'later', value)
  if (recalled === undefined) return
  event.preventDefault()
  draftOf(open.id).text.value = recalled
}
