import { useSignal } from '@preact/signals'
import { ChevronLeft, Ellipsis } from 'lucide-preact'
import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { Details } from '../overview/details.tsx'
import { IconButton } from '../parts/controls.tsx'
import { Checkout, GoalLabel, LinkStatus } from '../parts/status.tsx'
import { addressOf, place } from '../state/address.ts'
import { folderNames, needsUser, sessions, summaries, titleOf } from '../state/overview.ts'
import type { OpenSession } from '../state/session.ts'
import { GoalDetails, pendingOf } from './goal.tsx'
import { JobSheet } from './job.tsx'
import type { ShownJob } from './job-sheet.tsx'
import { Menu } from './menu.tsx'

function Back({ from }: { from: string }): JSX.Element {
  const count = sessions.value.filter((session) => session.id !== from && needsUser(session)).length
  return (
    <a class="button icon back" href={addressOf({})} aria-label={`All sessions${count ? `, ${count} need you` : ''}`}>
      <ChevronLeft />
      {count > 0 && <span class="count">{count}</span>}
    </a>
  )
}

export function Header({ open }: { open: OpenSession }): JSX.Element {
  const { id } = open
  const session = open.summary.value
  const { changes } = place.value
  const sheet = useSignal<'goal' | 'details' | ShownJob>()
  const show = (which?: typeof sheet.value): void => void (sheet.value = which)
  const heading = useRef<HTMLHeadingElement>(null)
  // So that Tab goes on in the session, and not through the rest of the list.
  useEffect(() => void (document.activeElement?.closest('main') || heading.current?.focus()), [])
  // A closed session is renamed without an event of its own.
  const listed = summaries.value?.get(id) ?? session

  return (
    <header class="top">
      <Back from={id} />
      <div class="title">
        <h1 ref={heading} class="one-line" tabIndex={-1}>
          {listed ? titleOf(listed) : 'Opening…'}
        </h1>
        <span class="facts-line">
          {listed && <Checkout session={listed} folder={folderNames.value.get(listed.cwd)} />}
        </span>
      </div>
      <nav class="tabs" aria-label="Views">
        <a href={addressOf({ session: id })} aria-current={changes ? undefined : 'page'}>
          Chat
          {changes && session?.status === 'waiting' && <span class="count">asks</span>}
        </a>
        <a href={addressOf({ session: id, changes: changes ?? 'session' })} aria-current={changes ? 'page' : undefined}>
          Changes
        </a>
      </nav>
      <div class="state strip">
        {session?.goal && (
          <button type="button" class="quiet" onClick={() => show('goal')}>
            <GoalLabel goal={session.goal} pending={pendingOf(open)} />
          </button>
        )}
        <LinkStatus link={open.stream.link.value} />
      </div>
      <IconButton icon={Ellipsis} label="Session details" class="menu" onClick={() => show('details')} />
      {sheet.value === 'goal' && session?.goal && (
        <GoalDetails open={open} goal={session.goal} onClose={() => show()} />
      )}
      {sheet.value === 'details' && listed && (
        <Details session={listed} onClose={() => show()}>
          {!listed.view_only && <Menu open={open} onJob={show} onClose={() => show()} />}
        </Details>
      )}
      {typeof sheet.value === 'object' && <JobSheet open={open} job={sheet.value} onClose={() => show()} />}
    </header>
  )
}
