import type { Session } from '../../../session/session.ts'
import { isKeeping } from '../../../system/keeping.ts'

/** Late enough that no start waits for it, and that a short run never pays for it. */
const DELAY_MS = 300

/** Makes a session that has started visible to gateways, until it closes. */
export function announce(session: Session): void {
  if (!isKeeping()) return
  const start = async (): Promise<void> => {
    const { Beacon } = await import('./beacon.ts')
    if (!session.isClosing) Beacon.of(session)
  }
  setTimeout(start, DELAY_MS).unref()
}
