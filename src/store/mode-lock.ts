// It keeps one session read-only and leaves the user's choice of mode as it is, so lifting it cannot loosen that.
import type { SessionLog } from './session-log.ts'

/** What `agent.set_hold` sets. */
export interface ModeLock {
  label: string
  /** What the model is told for as long as it lasts. */
  notice?: string
}

/** It is kept among the session's values, so it is resumed and forked with them. */
const KEY = 'rille.hold'

export const modeLockOf = (log?: Pick<SessionLog, 'values'>): ModeLock | undefined =>
  log?.values.get(KEY) as ModeLock | undefined

export function setModeLock(log: SessionLog, lock: ModeLock | undefined): void {
  if (lock || modeLockOf(log)) log.record({ type: 'state', key: KEY, value: lock })
}
