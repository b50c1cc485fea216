import { useSignal } from '@preact/signals'
import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { Scroller } from './controls.tsx'

/** What is being asked about. Nobody should agree to it without knowing that there is more than they see. */
export function Asked({ children }: { children: ComponentChildren }): JSX.Element {
  const end = useRef<HTMLDivElement>(null)
  const isCut = useSignal(false)
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => (isCut.value = !entries.at(-1)?.isIntersecting))
    if (end.current) observer.observe(end.current)
    return () => observer.disconnect()
  }, [])
  return (
    <div class="asking-about">
      <Scroller>
        <div class="stack">{children}</div>
        <div ref={end} class="end" />
      </Scroller>
      {isCut.value && <small class="count">More below ↓</small>}
    </div>
  )
}
