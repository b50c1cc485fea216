// The sessions that belong to a named worktree.
import type { Summary } from '../core/types.ts'
import { isMidTurn } from '../store/cut-short.ts'
import { sessionFile } from '../store/log-file.ts'
import { presences } from '../store/presence.ts'
import { allSessions, peek } from '../store/session-index.ts'
import { lockOwner } from '../system/lock.ts'
import { isInside } from '../system/paths.ts'

/** The ids of the saved sessions that last worked there, newest first. */
export const sessionsOf = (path: string): string[] =>
  allSessions().sessions.flatMap(({ summary, locations }) => (locations.at(-1)?.root === path ? summary.id : []))

/** By id, the status of each session that is open there. One that has only just begun is known by its log alone. */
export function liveIn(path: string): Map<string, Summary['status']> {
  const live = new Map<string, Summary['status']>()
  for (const id of presences.names()) {
    const summary = presences.read(id)?.summary
    if (summary && isInside(path, summary.cwd)) live.set(id, summary.status)
  }
  for (const id of sessionsOf(path))
    if (!live.has(id) && lockOwner(sessionFile(id, 'lock')))
      live.set(id, isMidTurn(peek(id).state) ? 'running' : 'idle')
  return live
}
