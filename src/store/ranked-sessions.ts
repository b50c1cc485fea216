// The sessions of every project in order of urgency, for a list that stays open.
import { relative, sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Summary } from '../core/types.ts'
import { branchAt } from '../project/checkout.ts'
import { statOf } from '../system/files.ts'
import { liveDir, realPath, worktreesDir } from '../system/paths.ts'
import { sessionsDir } from './log-file.ts'
import { presences } from './presence.ts'
import { allSessions, type Listed, lookUpSession, newestFirst } from './session-index.ts'

const POLL_MS = 200
const POLLS_PER_CHECK = 10
const MINUTE_MS = 60_000

export interface Ranking {
  sessions: (Summary & { worktree?: string; checkout?: string })[]
  total: number
  needing: number
  working: number
  stamp: string
}

let closed: { key: string; summaries: Summary[] } | undefined

const withCheckout = ({ summary, locations }: Listed): Ranking['sessions'][number] => ({
  ...summary,
  checkout: locations.at(-1)?.mainRoot,
})

const modified = (folder: string): number | undefined => statOf(folder)?.mtimeMs

/** Each lock and each write of a presence touches its folder. The minute is there for ages. */
const stampNow = (): string => [modified(liveDir()), modified(sessionsDir()), Math.floor(Date.now() / MINUTE_MS)].join()

export async function whenOtherThan(stamp: string, signal: AbortSignal): Promise<void> {
  let polls = 0
  do {
    await sleep(POLL_MS, undefined, { signal })
    // Reading is what clears away the presence of a Rille that was killed.
    if (++polls % POLLS_PER_CHECK === 0) for (const id of presences.names()) presences.read(id)
  } while (stampNow() === stamp)
}

const rankOf = ({ status, needs }: Summary): number =>
  status === 'waiting' ? 0 : needs ? 1 : status === 'idle' ? 3 : 2

/** Working sessions go by their start, so that they do not trade places at every step. */
const byUrgency = (a: Summary, b: Summary): number =>
  rankOf(a) - rankOf(b) || (a.status === 'running' ? (a.created_at < b.created_at ? 1 : -1) : newestFirst(a, b))

function placeOf(cwd: string): { branch?: string; worktree?: string } {
  const [kind, , folder] = relative(realPath(worktreesDir()), cwd).split(sep)
  const worktree = kind === 'sessions' && statOf(cwd) ? folder?.replaceAll('+', '/') : undefined
  return { branch: branchAt(cwd), worktree }
}

/** @param limit how many closed sessions to give, of those that need the user and again of the rest */
export function rankSessions(limit = Infinity): Ranking {
  const stamp = stampNow()
  const live = presences.names().flatMap((id) => {
    const listed = lookUpSession(id, { orOwn: true })
    return listed?.summary.open_in ? withCheckout(listed) : []
  })
  const ids = live.map(({ id }) => id)
  const key = [modified(sessionsDir()), ...ids].join()
  if (closed?.key !== key) closed = { key, summaries: allSessions(new Set(ids)).sessions.map(withCheckout) }
  const needing = closed.summaries.filter(({ needs }) => needs)
  const rest = closed.summaries.filter(({ needs }) => !needs)
  const shown = [...live, ...needing.slice(0, limit), ...rest.slice(0, limit)].sort(byUrgency)
  const places = new Map([...new Set(shown.map(({ cwd }) => cwd))].map((cwd) => [cwd, placeOf(cwd)]))
  return {
    sessions: shown.map((summary) => ({ ...summary, ...places.get(summary.cwd) })),
    total: live.length + closed.summaries.length,
    needing: needing.length + live.filter(({ needs }) => needs).length,
    working: live.filter(({ status }) => status === 'running').length,
    stamp,
  }
}
