import { useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { search } from '../../../core/fuzzy.ts'
import { useAnswer } from '../parts/answer.ts'
import { Asked } from '../parts/asked.tsx'
import { Drawn } from '../parts/drawn.tsx'
import { Listbox, moveBy } from '../parts/listbox.tsx'
import { sessionOf } from '../state/account.ts'
import type { Asking } from './asking.ts'

function Preview({ sessionId, question, value }: Omit<Asking, 'onAnswer'> & { value: string }): JSX.Element {
  const lines = useAnswer(value, 0, () => sessionOf(sessionId).preview(question.id, value))
  return (
    <div class="preview">
      <Asked key={value}>
        <Drawn lines={lines ?? []} />
      </Asked>
    </div>
  )
}

/** A list to search. A tap chooses at once, unless there is a preview to look at first or several may be chosen. */
export function Select({ sessionId, question, onAnswer }: Asking): JSX.Element {
  const { title, options = [], initial, multi, has_preview } = question
  const query = useSignal('')
  const found = useMemo(
    () => search(options, query.value, ({ label, hint }) => `${label} ${hint ?? ''}`),
    [query.value],
  )
  const initialIndex = options.findIndex(({ value }) => value === initial)
  const active = useSignal(Math.max(0, initialIndex))
  const marked = useSignal<string[]>([])
  const value = found[active.value]?.value

  function choose(): void {
    const values = options.flatMap((option) => (marked.value.includes(option.value) ? option.value : []))
    if (values[0] !== undefined) onAnswer(values[0], { values })
    else if (value !== undefined && !multi) onAnswer(value)
  }

  function pick(index: number): void {
    const picked = found[index]?.value
    active.value = index
    if (picked === undefined) return
    if (multi)
      marked.value = marked.value.includes(picked)
        ? marked.value.filter((each) => each !== picked)
        : [...marked.value, picked]
    else if (!has_preview) onAnswer(picked)
  }

  function press(event: KeyboardEvent): void {
    if (event.target instanceof HTMLButtonElement) return
    if (event.key !== 'Enter') active.value = moveBy(event, active.value, found.length) ?? active.value
    else if (multi) pick(active.value)
    else choose()
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys of the field and of the list
    <div class="select" onKeyDown={press}>
      <input
        type="text"
        role="combobox"
        aria-label="Search the options"
        aria-expanded={found.length > 0}
        aria-controls="options"
        aria-activedescendant={value === undefined ? undefined : `options-${active.value}`}
        placeholder="Search"
        autocapitalize="off"
        onInput={(event) => {
          query.value = event.currentTarget.value
          active.value = 0
        }}
      />
      {found.length > 0 ? (
        <Listbox
          id="options"
          label={title}
          options={found}
          active={active.value}
          marked={multi ? marked.value : undefined}
          onPick={pick}
        />
      ) : (
        <p class="dim">Nothing matches.</p>
      )}
      {has_preview && value !== undefined && <Preview sessionId={sessionId} question={question} value={value} />}
      {(multi || has_preview) && (
        <button type="button" class="primary" onClick={choose}>
          Choose{multi && ` ${marked.value.length}`}
        </button>
      )}
    </div>
  )
}
