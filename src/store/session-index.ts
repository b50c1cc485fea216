// Beside each log sits its summary, so that listing sessions does not read them. It is only a cache.
import { writeFileSync } from 'node:fs'
import { messageOf } from '../core/errors.ts'
import { fromJson } from '../core/json.ts'
import type { Goal, Queued, Summary } from '../core/types.ts'
import { PRIVATE_FILE } from '../system/data-file.ts'
import { listDir, statOf, textOf } from '../system/files.ts'
import { lockOwner } from '../system/lock.ts'
import { isMidTurn, wasWriterKilled } from './cut-short.ts'
import { isSessionId, readLog, sessionFile, sessionsDir } from './log-file.ts'
import { KILLED, whyStuck } from './needs.ts'
import { presences, whySuspended } from './presence.ts'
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

interface Indexed extends Listed {
  /** If its writer turns out to be gone, it was cut short. */
  mid_turn: boolean
}

/** A goal that is active in a log with no writer was cut short. Nothing restarts it. */
export const afterCrash = (goal: Goal): Goal => ({
  ...goal,
  status: 'paused',
  reason: 'Rille ended while it was active',
})

export function writeIndex(state: SessionState, bytes: number): Indexed {
  const queue = [...state.queued].map(([turn, { text, client }]) => ({
    turn,
    text: text.slice(0, MAX_QUEUED_CHARS),
    client,
  }))
  const needs = state.needs.atRest(queue.length)
  const summary = { ...state.summary(), ...(needs && { needs }) }
  const listed = { summary, locations: state.locations, queue, mid_turn: isMidTurn(state) }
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
const readIndex = (id: string): Indexed & { version?: number; bytes?: number } =>
  Object(fromJson(textOf(sessionFile(id, 'index')) ?? ''))

/** A session's state without taking its lock. */
export function peek(id: string): { state: SessionState; bytes: number } {
  const { records, bytes } = readLog(id)
  const state = new SessionState()
  for (const record of records) state.apply(record)
  state.id = id
  return { state, bytes }
}

/** What its Rille publishes. The index may be out of date, but still says whose session it is. */
function whileLive(id: string, index: Listed, orOwn: boolean): Listed | undefined {
  const presence = presences.read(id, { orOwn })
  if (!presence) return undefined
  const { locations, queue } = isWholeIndex(index) ? index : reindex(id, index)
  const view_only = presence.pid === process.pid ? undefined : presence.summary.view_only
  return {
    summary: { ...presence.summary, view_only, needs: whySuspended(presence) ?? presence.summary.needs },
    locations,
    queue,
  }
}

function reindex(id: string, old: Listed): Indexed {
  const { state, bytes } = peek(id)
  // If the log's first line is damaged, only the old summary may still say whose session it is.
  if (state.locations.length === 0 && isSiteList(old.locations)) state.locations.push(...old.locations)
  return writeIndex(state, bytes)
}

/**
 * Undefined when there is no such session. Throws when there is one that cannot be read.
 * @param orOwn what this process has published counts too
 */
export function lookUpSession(id: string, { mayBeLive = true, orOwn = false } = {}): Listed | undefined {
  const size = isSessionId(id) ? statOf(sessionFile(id, 'jsonl'))?.size : undefined
  if (!size) return undefined
  const index = readIndex(id)
  const live = mayBeLive && whileLive(id, index, orOwn)
  if (live) return live
  const isCurrent = index.version === LOG_VERSION && index.bytes === size && 'mid_turn' in index && isWholeIndex(index)
  const { summary, locations, queue, mid_turn } = isCurrent ? index : reindex(id, index)
  if (mid_turn && wasWriterKilled(id)) summary.needs = KILLED
  if (summary.goal?.status === 'active' && !lockOwner(sessionFile(id, 'lock'))) {
    summary.goal = afterCrash(summary.goal)
    summary.needs = whyStuck(summary.goal)
  }
  return { summary, locations, queue }
}

export const sessionIds = (): string[] =>
  listDir(sessionsDir()).flatMap((name) => (name.endsWith('.jsonl') ? name.slice(0, -6) : []))

export const newestFirst = (a: Summary, b: Summary): number => (a.updated_at < b.updated_at ? 1 : -1)

/** Every session but those whose ids are given, newest first, and what kept any from being read. */
export function allSessions(except?: ReadonlySet<string>): { sessions: Listed[]; problems: string[] } {
  const problems: string[] = []
  const live = new Set(presences.names())
  const sessions = sessionIds().flatMap((id) => {
    try {
      const listed = except?.has(id) ? undefined : lookUpSession(id, { mayBeLive: live.has(id), orOwn: true })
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
