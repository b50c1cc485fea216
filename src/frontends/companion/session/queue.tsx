import { Undo2 } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { oneLine } from '../../../core/text.ts'
import { IconButton } from '../parts/controls.tsx'
import { outbox, sendAgain, withdraw } from '../state/outbox.ts'
import type { OpenSession } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'

/** Input that has not run yet: what waits in the session, and what is on its way there. */
export function Queue({ open }: { open: OpenSession }): ComponentChildren {
  const { queue, isHeld, session } = open.view.value
  const outgoing = outbox.value.filter((each) => each.session === open.id)
  const isOffline = open.stream.link.value === 'offline'
  const mayAct = !session?.view_only
  return (
    queue.length + outgoing.length > 0 && (
      <ul class="queue scroller" aria-label="Waiting input">
        {queue.map(({ turn, text, steer }, index) => (
          <li key={turn} class="strip">
            <b>{steer ? 'Steering' : isHeld ? 'Held' : 'Queued'}</b>
            <span class="one-line">{oneLine(text, 200)}</span>
            {mayAct && isHeld && index === 0 && (
              <button type="button" onClick={() => open.call('send_queue', {})}>
                Send {queue.length > 1 ? 'all' : 'now'}
              </button>
            )}
            {mayAct && (
              <IconButton
                icon={Undo2}
                label="Take back"
                onClick={() => open.act((s) => s.takeBack(turn, { client: tabId }))}
              />
            )}
          </li>
        ))}
        {outgoing.map((each) => (
          <li key={each.requestId} class={isOffline || each.isParked ? 'strip' : 'strip sending'}>
            <b>{each.isParked ? 'Not confirmed' : isOffline ? 'Waiting for the network' : 'Sending'}</b>
            <span class="one-line">{oneLine(each.text, 200)}</span>
            {mayAct && each.isParked && (
              <button type="button" onClick={() => sendAgain(each)}>
                Send now
              </button>
            )}
            {(isOffline || each.isParked) && (
              <IconButton icon={Undo2} label="Take back" onClick={() => withdraw(each)} />
            )}
          </li>
        ))}
      </ul>
    )
  )
}
