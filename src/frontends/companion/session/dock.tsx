import { useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { isTouchOnly, Problem } from '../parts/controls.tsx'
import { draftOf } from '../state/draft.ts'
import { problemOf } from '../state/problems.ts'
import type { OpenSession } from '../state/session.ts'
import { Composer } from './composer.tsx'
import { planPicker } from './pickers.ts'
import { QuestionCard } from './question.tsx'
import { Queue } from './queue.tsx'
import { Widgets, WindowCard } from './window.tsx'

/** After an answer, something else moves under the finger. The second half of a double tap must not reach it. */
const SETTLE_MS = 500

/** All that is below the transcript. */
export function Dock({ open }: { open: OpenSession }): JSX.Element {
  const { session, questions, windows } = open.view.value
  // A question, such as a window's key asks, goes in front of the windows. An approval or a sub-agent's waits behind.
  const inFront = windows.length > 0 ? questions.find(({ tool_call, agent }) => !tool_call && !agent) : undefined
  const question = inFront ?? questions[0]
  const top = inFront ? undefined : windows.findLast(({ passive }) => !(passive && question))
  const isSettling = useSignal(false)
  const isWatching = session?.view_only === true
  const dock = useRef<HTMLElement>(null)
  const picker = isWatching ? undefined : (open.picker.value ?? planPicker(open))
  const unsent = isWatching && draftOf(open.id).text.value
  const card = picker?.question.id ?? top?.id ?? question?.id

  // The focus went with the card that had it. A draft must not take it, since a second Enter would send that.
  useEffect(() => {
    const field = dock.current?.querySelector<HTMLTextAreaElement>('.composer textarea')
    if (!card && document.activeElement === document.body && !isTouchOnly() && !field?.value) field?.focus()
  }, [card])

  function settle(request: Promise<void>): void {
    isSettling.value = true
    void request.then(() => setTimeout(() => (isSettling.value = false), SETTLE_MS))
  }

  function pick(value: string | null): void {
    if (open.picker.value) open.picker.value = undefined
    else if (value === null) open.hasPlan.value = false
    settle(open.act(async (session) => value !== null && picker?.choose(session, value)))
  }

  return (
    <footer ref={dock} class={`dock column${isSettling.value ? ' settling' : ''}${card ? ' asking' : ''}`}>
      <Widgets open={open} place="above" />
      <Queue open={open} />
      {top && question && (
        <p class="banner warning" role="status">
          A question is waiting. Close this window to answer it.
        </p>
      )}
      {picker ? (
        <QuestionCard key={card} sessionId={open.id} question={picker.question} isLocked={false} onAnswer={pick} />
      ) : top ? (
        <WindowCard
          key={top.id}
          window={top}
          cursor={open.cursorOf(top.id)}
          onKey={(key, line) => open.act((s) => s.press(top.id, key, line))}
        />
      ) : (
        question && (
          <QuestionCard
            key={question.id}
            sessionId={open.id}
            question={question}
            isLocked={isWatching}
            onAnswer={(value, more) => settle(open.answer(question, value, more))}
          />
        )
      )}
      <Problem text={problemOf(open.id).value} />
      {unsent && <textarea aria-label="Your unsent draft" rows={2} readOnly value={unsent} />}
      {isWatching ? (
        <p class="banner">
          {session.open_in === 'terminal'
            ? 'You can only watch this session. To drive it from here, type /companion in its terminal.'
            : 'You can only watch this session, since a script or an editor drives it.'}
        </p>
      ) : (
        <Composer open={open} />
      )}
    </footer>
  )
}
