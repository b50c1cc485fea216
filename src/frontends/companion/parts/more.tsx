import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'

/** How far ahead of the user's scrolling more is drawn. */
const AHEAD = '800px'

/**
 * The edge of a long list that is drawn bit by bit. It calls for more as it nears the view.
 * @param at changes whenever more has been drawn
 */
export function More({ label, at, onNear }: { label: string; at: number; onNear(): void }): JSX.Element {
  const ref = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    const options = { root: ref.current?.closest('.scroller'), rootMargin: AHEAD }
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && onNear(), options)
    if (ref.current) observer.observe(ref.current)
    return () => observer.disconnect()
  }, [at])
  return (
    <button ref={ref} type="button" class="more" onClick={onNear}>
      {label}
    </button>
  )
}
