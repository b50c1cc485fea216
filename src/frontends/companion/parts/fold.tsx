import { useSignal } from '@preact/signals'
import type { ComponentChildren, JSX } from 'preact'

interface Props {
  class: string
  summary: ComponentChildren
  /** Until the user has said otherwise. */
  isOpen?: boolean
  /** Called only while it is open. */
  children(): ComponentChildren
}

export function Fold({ class: name, summary, isOpen = false, children }: Props): JSX.Element {
  const chosen = useSignal<boolean>()
  const open = chosen.value ?? isOpen
  function noteToggle(details: HTMLDetailsElement): void {
    if (details.open !== open) chosen.value = details.open
  }
  return (
    <details class={`fold ${name}`} open={open} onToggle={({ currentTarget }) => noteToggle(currentTarget)}>
      <summary class="strip">{summary}</summary>
      {open && <div class="folded">{children()}</div>}
    </details>
  )
}
