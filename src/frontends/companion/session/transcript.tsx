import { useSignal } from '@preact/signals'
import { ArrowDown } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import { IconButton } from '../parts/controls.tsx'
import { More } from '../parts/more.tsx'
import { Spinner } from '../parts/status.tsx'
import { outbox } from '../state/outbox.ts'
import type { OpenSession } from '../state/session.ts'
import { Items } from './items.tsx'
import { JobOfCall } from './job.tsx'

/** How many items are drawn at first, and how many more each time the user scrolls near the top. */
const PAGE = 40
const NEAR_END_PX = 40

const gapBelow = ({ scrollHeight, scrollTop, clientHeight }: Element): number => scrollHeight - scrollTop - clientHeight

/** The newest items. It stays at the end as they come, unless the user has scrolled up. */
export function Transcript({ open }: { open: OpenSession }): JSX.Element {
  const { items, session, progress } = open.view.value
  const scroller = useRef<HTMLDivElement>(null)
  const isAtEnd = useSignal(true)
  const last = useRef({ top: 0, height: 0 })
  /** The first item that is drawn, once the user has left the end. */
  const from = useSignal<number>()
  const first = Math.max(0, Math.min(from.value ?? Number.POSITIVE_INFINITY, items.length - PAGE))
  /** The distance from the view's top to the end, to be kept while earlier items are drawn above. */
  const anchor = useRef<number | undefined>(undefined)

  const toEnd = (): void => scroller.current?.scrollTo({ top: scroller.current.scrollHeight })
  function follow(): void {
    isAtEnd.value = true
    from.value = undefined
    toEnd()
  }
  function leaveEnd(): void {
    isAtEnd.value = false
    from.value ??= first
  }
  function noteScroll(box: Element): void {
    if (gapBelow(box) < NEAR_END_PX) isAtEnd.value = true
    // When what is below it changes size, as a question does, the browser scrolls it, and not the user.
    else if (box.scrollTop < last.current.top && box.clientHeight === last.current.height) leaveEnd()
    last.current = { top: box.scrollTop, height: box.clientHeight }
  }
  function showEarlier(): void {
    anchor.current = scroller.current ? scroller.current.scrollHeight - scroller.current.scrollTop : undefined
    from.value = Math.max(0, first - PAGE)
  }

  useLayoutEffect(() => {
    const box = scroller.current
    if (box && anchor.current !== undefined) box.scrollTop = box.scrollHeight - anchor.current
    anchor.current = undefined
  }, [first])
  useLayoutEffect(() => {
    const box = scroller.current as Element
    const observer = new ResizeObserver(() => {
      if (isAtEnd.value) toEnd()
      noteScroll(box)
    })
    for (const element of [box, ...box.children]) observer.observe(element)
    return () => observer.disconnect()
  }, [])
  const sent = outbox.value.findLast((each) => each.session === open.id)
  useEffect(() => sent && follow(), [sent])

  // What the user unfolds should stay under their finger.
  const holdStill = ({ target }: Event): void => void ((target as Element).closest('summary, .more') && leaveEnd())
  const isWorking = session?.status === 'running' && open.stream.link.value !== 'offline'
  return (
    <div class="transcript">
      <div
        ref={scroller}
        class="scroller"
        role="log"
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget }) => noteScroll(currentTarget)}
        onClickCapture={holdStill}
      >
        <div class="items">
          {first > 0 && <More label="Show earlier messages" at={first} onNear={showEarlier} />}
          <Items open={open} items={items.slice(first)} />
          {session && items.length === 0 && !isWorking && (
            <p class="nothing">Ask for something. Type / for commands, @ for files, or ! to run a shell command.</p>
          )}
          {isWorking && (
            <p class="working strip remark">
              <Spinner /> {progress || 'Working…'}
            </p>
          )}
        </div>
      </div>
      {!isAtEnd.value && <IconButton icon={ArrowDown} label="Go to the end" class="to-end" onClick={follow} />}
      <JobOfCall open={open} />
    </div>
  )
}
