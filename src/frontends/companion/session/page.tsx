import type { JSX } from 'preact'
import { useEffect, useMemo } from 'preact/hooks'
import { lazy } from '../parts/lazy.tsx'
import { addressOf, go, place } from '../state/address.ts'
import { draftOf } from '../state/draft.ts'
import { overviewStream, sessions, summaries, titleOf } from '../state/overview.ts'
import { sentenceFor } from '../state/problems.ts'
import { OpenSession } from '../state/session.ts'
import { Dock } from './dock.tsx'
import { Header } from './header.tsx'
import { Transcript } from './transcript.tsx'
import { Widgets } from './window.tsx'

const Review = lazy(async () => (await import('../review/review.tsx')).Review)

/** The terminal that had this session open has gone on to another. */
function Successor({ open }: { open: OpenSession }): JSX.Element | null {
  const next =
    !summaries.value?.get(open.id)?.open_in && sessions.value.find(({ follows }) => follows?.includes(open.id))
  const nextId = next ? next.id : undefined
  useEffect(() => void (nextId && open.followsTerminal && go({ session: nextId })), [nextId])
  return next ? (
    <p class="banner" role="alert">
      The terminal has moved on to “{titleOf(next)}”.
      <a class="button" href={addressOf({ session: next.id })}>
        Follow it
      </a>
    </p>
  ) : null
}

export function SessionPage({ id }: { id: string }): JSX.Element {
  const open = useMemo(() => new OpenSession(id), [id])
  const isListed = summaries.value?.has(id)
  const wasListed = useMemo(() => ({ once: false }), [id])
  wasListed.once ||= isListed === true
  const isDeleted = wasListed.once && !isListed && overviewStream.link.value === 'connected'
  useEffect(() => open.stream.start(), [open, isDeleted])
  const refusal = open.stream.refusal.value
  const { changes } = place.value
  const draft = draftOf(id).text.peek()

  if (refusal)
    return (
      <main class="nothing">
        <p>{refusal.status === 404 ? 'There is no such session. It may have been deleted.' : sentenceFor(refusal)}</p>
        {draft && <textarea aria-label="Your unsent draft" rows={6} readOnly value={draft} />}
        <a class="button" href={addressOf({})}>
          All sessions
        </a>
      </main>
    )
  return (
    <main class="session column">
      <Header open={open} />
      <Successor open={open} />
      {changes ? (
        <Review open={open} scope={changes} />
      ) : (
        <div class="chat">
          <Transcript open={open} />
          <Widgets open={open} place="side" />
          <Dock open={open} />
        </div>
      )}
    </main>
  )
}
