import { useSignal } from '@preact/signals'
import { X } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect, useMemo, useRef } from 'preact/hooks'
import { inert } from '../../../core/text.ts'
import { Asked } from '../parts/asked.tsx'
import { IconButton, isTouchOnly, onSubmit } from '../parts/controls.tsx'
import { Diff } from '../parts/diff.tsx'
import { Fold } from '../parts/fold.tsx'
import { TextArea } from '../parts/text-area.tsx'
import { NO_ANSWER, typedAnswerOf } from '../state/draft.ts'
import type { Asking } from './asking.ts'
import { useFocus } from './focus.ts'
import { Select } from './select.tsx'

/** A question that comes unasked takes no answer for this long, so that a tap meant for something else cannot give one. */
const ARMING_MS = 600

/** What has been typed in answer. It outlasts a reload, unless it is a secret. */
function useTyped({ sessionId, question }: Asking): [string, (text: string) => void] {
  const unsaved = useSignal(NO_ANSWER)
  const typed = question.secret ? unsaved : typedAnswerOf(sessionId)
  const initial = question.kind === 'input' ? (question.initial ?? '') : ''
  return [
    typed.value.question === question.id ? typed.value.text : initial,
    (text) => (typed.value = { question: question.id, text }),
  ]
}

function Input(asking: Asking): JSX.Element {
  const { question, onAnswer } = asking
  const [text, setText] = useTyped(asking)
  return (
    <form class="row" onSubmit={onSubmit(() => onAnswer(text))}>
      {question.secret ? (
        <input
          type="password"
          aria-label="Answer"
          autocomplete="off"
          onInput={(event) => setText(event.currentTarget.value)}
        />
      ) : (
        <TextArea aria-label="Answer" value={text} onText={setText} onEnter={() => onAnswer(text)} />
      )}
      <button type="submit" class="primary">
        OK
      </button>
    </form>
  )
}

const Options = ({ question: { kind, options = [] }, onAnswer }: Asking): JSX.Element => (
  <div class={`options ${kind}`}>
    {options.map(({ value, label, hint }, index) => (
      <button key={value} type="button" class={index === 0 ? 'primary' : undefined} onClick={() => onAnswer(value)}>
        {inert(label)} {hint && kind !== 'approval' && <small>{inert(hint)}</small>}
      </button>
    ))}
  </div>
)

function Approval(asking: Asking): JSX.Element {
  const { question, onAnswer } = asking
  const [reason, setReason] = useTyped(asking)
  const rules = useSignal(question.rules ?? [])
  const answer = (value: string | null): void =>
    onAnswer(value, value === 'no' ? { reason: reason.trim() || undefined } : { rules: rules.value.filter(Boolean) })
  const summary = (
    <>
      A lasting yes allows{rules.value.length > 1 && ` ${rules.value.length} things:`}{' '}
      <code>{inert(rules.value.filter(Boolean).join(', '))}</code> <u>Edit</u>
    </>
  )
  return (
    <>
      {rules.value.length > 0 && (
        <Fold class="rules" summary={summary}>
          {() =>
            rules.value.map((rule, index) => (
              <input
                key={index}
                aria-label={`Rule ${index + 1}`}
                autocapitalize="off"
                spellcheck={false}
                value={rule}
                onInput={({ currentTarget }) => (rules.value = rules.value.with(index, currentTarget.value))}
              />
            ))
          }
        </Fold>
      )}
      <Options {...asking} onAnswer={answer} />
      <form class="row" onSubmit={onSubmit(() => reason.trim() && answer('no'))}>
        <input
          aria-label="Or say why not"
          placeholder="Or say why not"
          enterkeyhint="send"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        {reason.trim() && <button type="submit">Refuse</button>}
      </form>
    </>
  )
}

const CONTROLS = { approval: Approval, confirm: Options, select: Select, input: Input }

/** @param isLocked the session can only be watched */
export function QuestionCard({ isLocked, ...asking }: Asking & { isLocked: boolean }): JSX.Element {
  const { id, kind, title, detail, diff, deliberate, tool_call } = asking.question
  const card = useRef<HTMLElement>(null)
  const isArmed = useSignal(!deliberate)
  useEffect(() => void setTimeout(() => (isArmed.value = true), ARMING_MS), [])
  const hasField = kind === 'input' || (kind === 'select' && !isTouchOnly())
  // One that comes unasked leaves the focus in an empty draft too, where the user may be about to type.
  useFocus(
    card,
    deliberate && document.activeElement !== document.body ? undefined : hasField ? 'input, textarea' : 'h2',
  )
  const onAnswer: Asking['onAnswer'] = (value, more) =>
    void (isArmed.value && !isLocked && asking.onAnswer(value, more))
  const mayDismiss = kind !== 'approval' && !isLocked
  const Controls = CONTROLS[kind]
  const body = useMemo(
    () =>
      (detail || diff) && (
        <Asked>
          {detail && <pre class={kind === 'approval' ? 'asked' : 'prose'}>{inert(detail)}</pre>}
          {diff && <Diff text={diff} path={tool_call?.details?.path} />}
        </Asked>
      ),
    [id],
  )
  return (
    <section
      ref={card}
      class="card question column scroller"
      aria-label={title}
      onKeyDown={({ key }) => key === 'Escape' && mayDismiss && onAnswer(null)}
    >
      <header class="spread">
        <h2 tabIndex={-1}>
          <span role="alert">{inert(title)}</span>
        </h2>
        {mayDismiss && <IconButton icon={X} label="Dismiss" onClick={() => onAnswer(null)} />}
      </header>
      {body}
      {!isLocked && (
        <fieldset class="controls" disabled={!isArmed.value}>
          <Controls {...asking} onAnswer={onAnswer} />
        </fieldset>
      )}
    </section>
  )
}
