import { signal } from '@preact/signals'
import { Ellipsis, SquareTerminal } from 'lucide-preact'
import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { ago, formatDollars } from '../../../core/text.ts'
import type { Summary } from '../../client/browser.ts'
import { IconButton } from '../parts/controls.tsx'
import { Checkout, GoalLabel, Spinner } from '../parts/status.tsx'
import { addressOf } from '../state/address.ts'
import { titleOf } from '../state/overview.ts'

interface Props {
  session: Summary
  folder?: string
  /** What a search found in it. */
  excerpt?: string
  isCurrent: boolean
  /** False while the gateway is out of reach, when nobody knows what the session is doing. */
  isLive: boolean
  onDetails(id: string): void
}

const minutes = signal(0)
setInterval(() => minutes.value++, 60_000)

function draw({ session, folder, excerpt, isCurrent, isLive, onDetails }: Props): JSX.Element {
  const { id, status, goal, usage, open_in, updated_at } = session
  const need = isLive && session.needs
  return (
    <li class="entry">
      <a href={addressOf({ session: id })} aria-current={isCurrent ? 'page' : undefined}>
        <span class="headline strip">
          {isLive && status === 'running' && <Spinner />}
          <b class="one-line">{titleOf(session)}</b>
          <time dateTime={updated_at}>{ago(updated_at)}</time>
        </span>
        {need && <span class="need one-line style-warning">{need}</span>}
        {excerpt && <span class="excerpt one-line">{excerpt}</span>}
        <span class="facts-line">
          <Checkout session={session} folder={folder} />
          {isLive && open_in === 'terminal' && (
            <span class="fact">
              <SquareTerminal /> terminal
            </span>
          )}
          {goal && <GoalLabel goal={goal} />}
          {Boolean(usage.cost) && <span class="fact">{formatDollars(usage.cost ?? 0)}</span>}
        </span>
      </a>
      <IconButton icon={Ellipsis} label={`Details of ${titleOf(session)}`} onClick={() => onDetails(id)} />
    </li>
  )
}

/** Drawn again only when it changes, since one session's every step draws the list. */
export function Row(props: Props): JSX.Element {
  const { session, folder, excerpt, isCurrent, isLive } = props
  return useMemo(() => draw(props), [session, folder, excerpt, isCurrent, isLive, minutes.value])
}
