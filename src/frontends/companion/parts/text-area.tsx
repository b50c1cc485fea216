import type { JSX, RefObject, TextareaHTMLAttributes } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { isTouchOnly } from './controls.tsx'

interface Props extends Omit<TextareaHTMLAttributes, 'value'> {
  value: string
  field?: RefObject<HTMLTextAreaElement | null>
  onText(text: string): void
  /** Enter, where there is a Shift+Enter for a new line. */
  onEnter(event: KeyboardEvent): void
  /** Sees each key first, and may prevent its default. */
  onKey?(event: KeyboardEvent): void
}

/** A field that grows with its text. */
export function TextArea({ value, field, onText, onEnter, onKey, ...rest }: Props): JSX.Element {
  const own = useRef<HTMLTextAreaElement>(null)
  const ref = field ?? own
  useLayoutEffect(() => {
    if (!ref.current) return
    ref.current.style.height = 'auto'
    ref.current.style.height = `${ref.current.scrollHeight + ref.current.offsetHeight - ref.current.clientHeight}px`
  }, [value])

  function press(event: KeyboardEvent): void {
    if (event.isComposing) return
    onKey?.(event)
    const isSending = event.ctrlKey || event.metaKey || !(event.shiftKey || isTouchOnly())
    if (event.defaultPrevented || event.key !== 'Enter' || !isSending) return
    event.preventDefault()
    onEnter(event)
  }

  return (
    <textarea
      {...rest}
      ref={ref}
      rows={1}
      value={value}
      onInput={(event) => onText(event.currentTarget.value)}
      onKeyDown={press}
    />
  )
}
