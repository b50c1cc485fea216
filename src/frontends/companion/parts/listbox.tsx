// A list that a field drives: the focus stays in the field, and its arrow keys move through the list.
import { Check } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import { inert } from '../../../core/text.ts'

interface Props {
  id: string
  label: string
  options: readonly { value: string; label: string; hint?: string }[]
  active: number
  /** Where several may be chosen: the values that are. */
  marked?: readonly string[]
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

export function Listbox({ id, label, options, active, marked, onPick }: Props): JSX.Element {
  useEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [active, id])
  const first = Math.max(0, active - REACH)
  return (
    <div id={id} class="listbox" role="listbox" aria-label={label} aria-multiselectable={marked && true} tabIndex={0}>
      {options.slice(first, active + REACH).map(({ value, label, hint }, offset) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the field takes the keys
        <div
          key={value}
          id={`${id}-${first + offset}`}
          class={first + offset === active ? 'active' : undefined}
          role="option"
          tabIndex={-1}
          aria-selected={marked ? marked.includes(value) : first + offset === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onPick(first + offset)}
        >
          {marked && <Check class="tick" />}
          <span>{inert(label)}</span>
          {hint && <small>{inert(hint)}</small>}
        </div>
      ))}
    </div>
  )
}
