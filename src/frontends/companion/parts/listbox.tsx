// A list to choose from. Where a field drives it, the focus stays in the field, and its arrow keys move through the list.
import { Check } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import { inert } from '../../../core/text.ts'
import { type Line, Spans } from './drawn.tsx'

interface Props {
  id: string
  label: string
  options: readonly { value: string; label: string | Line; hint?: string }[]
  active: number
  /** Where several may be chosen: the values that are. */
  marked?: readonly string[]
  /** No field drives it, so it takes the focus itself, and there is no search. */
  isAlone?: boolean
  onPick(index: number): void
}

/** How many options around the active one are drawn. A search finds the rest. */
const REACH = 200

/** The index that an arrow key leads to, if it was one. */
export function moveBy(event: KeyboardEvent, active: number, count: number): number | undefined {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
  if (!step || count === 0) return undefined
  event.preventDefault()
  return (Math.max(active, step < 0 ? 0 : -1) + step + count) % count
}

export function Listbox({ id, label, options, active, marked, isAlone, onPick }: Props): JSX.Element {
  useEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [active, id])
  const reach = isAlone ? options.length : REACH
  const first = Math.max(0, active - reach)
  return (
    <div
      id={id}
      class="listbox scroller"
      role="listbox"
      aria-label={label}
      aria-multiselectable={marked && true}
      aria-activedescendant={isAlone ? `${id}-${active}` : undefined}
      tabIndex={0}
    >
      {options.slice(first, active + reach).map(({ value, label, hint }, offset) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the field or the card takes the keys
        <div
          key={value}
          id={`${id}-${first + offset}`}
          class={first + offset === active ? 'active' : undefined}
          role="option"
          tabIndex={-1}
          aria-selected={marked ? marked.includes(value) : first + offset === active}
          onMouseDown={(event) => isAlone || event.preventDefault()}
          onClick={() => onPick(first + offset)}
        >
          {marked && <Check class="tick" />}
          <span>{typeof label === 'string' ? inert(label) : <Spans line={label} />}</span>
          {hint && <small>{inert(hint)}</small>}
        </div>
      ))}
    </div>
  )
}
