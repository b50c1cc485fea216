// Sessions that share a checkout see each other's changes. So each says in a small file what it is doing, and when.
import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { randomId } from '../core/async.ts'
import type { FileChange } from '../store/records.ts'
import { PRIVATE_FILE, privateDir } from '../system/data-file.ts'
import { listDir } from '../system/files.ts'
import { isKeeping } from '../system/keeping.ts'
import { isRunningSince } from '../system/lock.ts'
import { dataDir } from '../system/paths.ts'

/** How long a killed Rille's watch keeps the others' activity, for the time when its session is resumed. */
const KEPT_MS = 24 * 3_600_000

/** A write has no `after` until it has ended. Its path is absolute. */
export type Write = Omit<FileChange, 'after'> & Partial<FileChange>

type Operation =
  /** While it lasts, all that ends after its start is kept. */
  { kind: 'watch' } | { kind: 'command'; session: string; root: string } | { kind: 'write'; files: Write[] }

export type Activity = Operation & { pid: number; fromMs: number; toMs?: number }

/** By id, all of this process's, and those of others that have ended. */
const known = new Map<string, Activity>()

const activityDir = (): string => join(dataDir(), 'activity')

/** Each line adds to the ones before it. */
function publish(id: string, fields: Partial<Activity>): void {
  try {
    if (isKeeping())
      appendFileSync(join(privateDir('activity'), id), `${JSON.stringify(fields)}\n`, { mode: PRIVATE_FILE })
  } catch {
    // The checkpoint store is on the same disk, and says what is wrong with it.
  }
}

function read(id: string): Activity | undefined {
  try {
    const lines = readFileSync(join(activityDir(), id), 'utf8').split('\n').slice(0, -1)
    const activity: Activity = Object.assign({}, ...lines.map((line) => JSON.parse(line)))
    if (typeof activity.fromMs !== 'number') return undefined
    if (activity.toMs !== undefined) known.set(id, activity)
    if (activity.toMs !== undefined || isRunningSince(activity.pid, activity.fromMs)) return activity
    // Its Rille was killed, so it vouches for nothing.
    return activity.kind === 'watch' && Date.now() - activity.fromMs < KEPT_MS ? activity : { ...activity, toMs: 0 }
  } catch {
    return undefined
  }
}

function readAll(): [id: string, activity: Activity][] {
  return [...new Set([...known.keys(), ...listDir(activityDir())])].flatMap((id) => {
    const activity = known.get(id) ?? read(id)
    return activity ? [[id, activity]] : []
  })
}

function remove(id: string): void {
  known.delete(id)
  try {
    if (isKeeping()) rmSync(join(activityDir(), id), { force: true })
  } catch {
    // The next one to end tries again.
  }
}

/** Gives the id to end it by. */
export function beginActivity(operation: Operation, fromMs = Date.now()): string {
  const [id, activity] = [randomId(), { ...operation, pid: process.pid, fromMs }]
  known.set(id, activity)
  publish(id, activity)
  return id
}

/** @param files what a write did in the end */
export function endActivity(id: string, files?: Write[]): void {
  const activity = known.get(id)
  if (activity && activity.kind !== 'watch') {
    const end = { toMs: Date.now(), ...(files && { files }) }
    Object.assign(activity, end)
    publish(id, end)
  } else remove(id)
  const now = Date.now()
  const all = readAll()
  const watches = all.flatMap(([, { kind, fromMs, toMs }]) => (kind === 'watch' && toMs === undefined ? fromMs : []))
  const horizon = Math.min(now + 1, ...watches)
  for (const [each, { toMs }] of all) if (toMs !== undefined && toMs < horizon) remove(each)
}

/** Ends a watch of a Rille that was killed. A fork also inherits the watches of one that is still running. */
export function endAbandoned(id: string): void {
  const activity = /^\w+$/.test(id) ? read(id) : undefined
  if (activity && !isRunningSince(activity.pid, activity.fromMs)) endActivity(id)
}

/** What any session has done since then or is still doing, the earliest first. */
export const activitySince = (timeMs: number): Activity[] =>
  readAll()
    .map(([, activity]) => activity)
    .filter(({ toMs }) => toMs === undefined || toMs >= timeMs)
    .sort((a, b) => a.fromMs - b.fromMs)
