// Beside each log sits its summary, so that listing sessions does not read them. It is only a cache.
import { writeFileSync } from 'node:fs'
import { messageOf } from '../core/errors.ts'
import { fromJson } from '../core/json.ts'
import type { Goal, Queued, Summary } from '../core/types.ts'
import { PRIVATE_FILE } from '../system/data-file.ts'
import { listDir, statOf, textOf } from '../system/files.ts'
import { lockOwner } from '../system/lock.ts'
import { isSessionId, readLog, sessionFile, sessionsDir } from './log-file.ts'
import { isSiteList, isWholeIndex } from './record-shapes.ts'
import { LOG_VERSION, type Location } from './records.ts'
import { SessionState } from './session-state.ts'

const MAX_QUEUED_CHARS = 1000

export interface Listed {
  summary: Summary
  locations: Location[]
  /** The input that is waiting, with only the start of each text. */
  queue: Queued[]
}

/** A goal that is active in a log with no writer was cut short. Nothing restarts it. */
export const afterCrash = (goal: Goal): Goal => ({
  ...goal,
  status: 'paused',
  reason: 'Rille ended while it was active',
})

export function writeIndex(state: SessionState, bytes: number): Listed {
  const queue = [...state.queued].map(([turn, { text, client }]) => ({
    turn,
    text: text.slice(0, MAX_QUEUED_CHARS),
    client,
  }))
  const listed = { summary: state.summary(), locations: state.locations, queue }
  try {
    writeFileSync(sessionFile(state.id, 'index'), JSON.stringify({ version: LOG_VERSION, bytes, ...listed }), {
      mode: PRIVATE_FILE,
    })
  } catch {
    // The log holds all of it.
  }
  return listed
}

/** Nothing about it has been checked. */
const readIndex = (id: string): Listed & { version?: number; bytes?: number } =>
  Object(fromJson(textOf(sessionFile(id, 'index')) ?? ''))

/** A session's state without taking its lock. */
export function peek(id: string): { state: SessionState; bytes: number } {
  const { records, bytes } = readLog(id)
  const state = new SessionState()
  for (const record of records) state.apply(record)
  state.id = id
  return { state, bytes }
}

/** Undefined when there is no such session. Throws when there is one that cannot be read. */
export function lookUpSession(id: string): Listed | undefined {
  const size = isSessionId(id) ? statOf(sessionFile(id, 'jsonl'))?.size : undefined
  if (!size) return undefined
  const index = readIndex(id)
  let listed: Listed = index
  if (index.version !== LOG_VERSION || index.bytes !== size || !isWholeIndex(index)) {
    const { state, bytes } = peek(id)
    // If the log's first line is damaged, only the old summary may still say whose session it is.
    if (state.locations.length === 0 && isSiteList(index.locations)) state.locations.push(...index.locations)
    listed = writeIndex(state, bytes)
  }
  const { goal } = listed.summary
  if (goal?.status === 'active' && !lockOwner(sessionFile(id, 'lock'))) listed.summary.goal = afterCrash(goal)
  return listed
}

export const sessionIds = (): string[] =>
  listDir(sessionsDir()).flatMap((name) => (name.endsWith('.jsonl') ? name.slice(0, -6) : []))

export const newestFirst = (a: Summary, b: Summary): number => (a.updated_at < b.updated_at ? 1 : -1)

/** Every session but those whose ids are given, newest first, and what kept any from being read. */
export function allSessions(except?: ReadonlySet<string>): { sessions: Listed[]; problems: string[] } {
  const problems: string[] = []
  const sessions = sessionIds().flatMap((id) => {
    try {
      const listed = except?.has(id) ? undefined : lookUpSession(id)
      if (listed?.locations.length === 0) {
        const path = sessionFile(id, 'jsonl')
        problems.push(
          `The first line of ${path} is damaged, so its project is not known. Open it with: rille --resume ${id}`,
        )
      }
      return listed ?? []
    } catch (error) {
      problems.push(messageOf(error))
      return []
    }
  })
  return { sessions: sessions.sort((a, b) => newestFirst(a.summary, b.summary)), problems }
}
