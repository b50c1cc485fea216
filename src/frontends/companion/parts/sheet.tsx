import { X } from 'lucide-preact'
import { type ComponentChildren, Fragment, type JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks'
import { IconButton, ignoreNextTap, Scroller } from './controls.tsx'

interface Props {
  title: string
  children: ComponentChildren
  /** They stay in reach, however long the rest is. */
  actions?: ComponentChildren
  onClose(): void
}

/** The second half of a double tap on the button that opened it lands on the backdrop. */
const OPENING_MS = 500

/** A modal dialog, which on a phone rises from the bottom. */
export function Sheet({ title, children, actions, onClose }: Props): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    return () => {
      // Closing gives the focus back to where it was.
      dialog?.close()
      ignoreNextTap()
    }
  }, [])
  // It belongs to the place where it was opened, which Back leaves.
  useLayoutEffect(() => {
    addEventListener('hashchange', onClose)
    return () => removeEventListener('hashchange', onClose)
  }, [onClose])
  const openedAt = useMemo(() => performance.now(), [])
  const closeFromBackdrop = ({ target }: MouseEvent): void =>
    void (target === ref.current && performance.now() - openedAt > OPENING_MS && onClose())
  return (
    <dialog ref={ref} class="sheet" aria-label={title} onCancel={onClose} onMouseDown={closeFromBackdrop}>
      <header class="spread">
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      <Scroller class="stack">{children}</Scroller>
      {actions && <footer class="actions">{actions}</footer>}
    </dialog>
  )
}

/** Names and values. One without a value is left out. */
export const Facts = ({ of }: { of: Record<string, string | null | undefined> }): JSX.Element => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        value && (
          <Fragment key={name}>
            <dt class="dim">{name}</dt>
            <dd class="said">{value}</dd>
          </Fragment>
        ),
    )}
  </dl>
)
