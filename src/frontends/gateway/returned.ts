// Text that is handed back is kept in the log, since its client may stay away for longer than the gateway runs.

import { isSecret } from '../../core/messages.ts'
import type { EventOf, Image } from '../../core/types.ts'
import type { SessionLog } from '../../store/session-log.ts'
import type { SessionState } from '../../store/session-state.ts'

interface Returned {
  event_id: string
  client: string
  text: string
  images?: Image[]
}

const KEY = 'rille.returned.'
const LATEST = 20

export function keepReturned(
  log: SessionLog,
  { client, text, images }: EventOf<'input.returned'>,
  eventId: number,
): void {
  if (!client || isSecret({ text })) return
  try {
    log.record({
      type: 'state',
      key: KEY + eventId,
      value: { event_id: String(eventId), client, text, images, session: log.id },
    })
  } catch {
    // The event has gone out all the same, and the next message will say what is wrong with the disk.
  }
}

export const returnedIn = ({ id, values }: SessionState): Returned[] =>
  [...values]
    .flatMap(([key, value]) => (key.startsWith(KEY) ? (value as Returned & { session?: string }) : []))
    // A fork copies the values, but the text belongs to the original.
    .flatMap(({ session = id, ...returned }) => (session === id ? returned : []))
    .slice(-LATEST)
