import { randomId } from '../core/async.ts'
import { isKeeping } from '../system/keeping.ts'
import type { Conversation } from './conversation.ts'
import { CUT_SHORT, isMidTurn, wasWriterKilled } from './cut-short.ts'
import { type LogContents, LogWriter, readLog } from './log-file.ts'
import {
  type Entry,
  type EntryBody,
  LOG_VERSION,
  type Location,
  type LogRecord,
  type SessionRecord,
  type Stamped,
} from './records.ts'
import { writeIndex } from './session-index.ts'
import { SessionState } from './session-state.ts'

/** Records that alone are not worth a file: opening the chat and leaving it should leave nothing. */
const INCIDENTAL = new Set(['session', 'site', 'choices', 'state', 'event', 'changes'])
/** A fork of a session that is at work begins by ending its open calls and watches. */
const isIncidental = (record: LogRecord): boolean =>
  INCIDENTAL.has(record.type) || (record.type === 'message' && record.message.role === 'tool')
/** Records that a fork does not take along. */
const NOT_FORKED = new Set(['session', 'site', 'queued', 'dequeued'])

/** A session's state and the file behind it. A record takes effect only once it is written. */
export class SessionLog extends SessionState {
  private writer?: LogWriter
  private unwritten: Stamped[] = []
  /** What an older Rille wrote. The file is left as it is until there is something to add. */
  private unmigrated?: LogContents
  private isClosed = false
  /** How many records of the file could not be read when it was opened. */
  damaged = 0

  static create(site: Location, forkedFrom?: string): SessionLog {
    const log = new SessionLog()
    const id = `${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomId()}`
    log.record({ type: 'session', version: LOG_VERSION, id, site, forked_from: forkedFrom })
    return log
  }

  static open(id: string, location: Location): SessionLog {
    // Nothing may be added to the file, so the work goes on in a copy.
    if (!isKeeping()) return SessionLog.fork(id, location)
    const log = new SessionLog()
    const wasKilled = wasWriterKilled(id)
    const writer = new LogWriter(id)
    try {
      const contents = readLog(id)
      if (contents.isTorn) writer.closeOffTornLine()
      for (const record of contents.records) log.apply(record)
      const unmigrated = contents.version < LOG_VERSION ? contents : undefined
      Object.assign(log, { id, writer, unmigrated, damaged: contents.damaged })
      log.noteLocation(location)
      if (wasKilled && isMidTurn(log)) log.append(log.main, { type: 'event', event: CUT_SHORT })
      return log
    } catch (error) {
      writer.close()
      throw error
    }
  }

  /** A copy under a new id. It only reads the original, which may be open elsewhere. */
  static fork(id: string, location: Location): SessionLog {
    const records = readLog(id).records.filter(({ type }) => !NOT_FORKED.has(type))
    const log = SessionLog.create(location, id)
    log.unwritten = log.unwritten.concat(records)
    for (const record of records) log.apply(record)
    return log
  }

  get isSaved(): boolean {
    return this.writer !== undefined
  }

  record(record: SessionRecord): void {
    this.recordAll([record])
  }

  append(conversation: Conversation, body: EntryBody): Entry {
    const entry = this.linked(body, conversation)
    this.recordAll([entry])
    return entry
  }

  /** Writes records that take effect together, such as those that move the head. */
  recordAll(records: LogRecord[]): void {
    if (this.isClosed) throw new Error(`Session ${this.id} is closed.`)
    const at = new Date().toISOString()
    const stamped = records.map((record): Stamped => ({ ...record, at }))
    if (!this.writer && records.every(isIncidental)) this.unwritten.push(...stamped)
    else this.write(stamped)
    for (const record of stamped) this.apply(record)
  }

  noteLocation(site: Location): void {
    if (JSON.stringify(site) !== JSON.stringify(this.locations.at(-1))) this.record({ type: 'site', site })
  }

  /** Puts all of it on disk, where the session list can see it. */
  save(): void {
    if (!isKeeping()) return
    this.write([])
    this.writer?.flush()
    writeIndex(this, this.writer?.bytes ?? 0)
  }

  close(): void {
    if (this.isClosed) return
    this.isClosed = true
    if (this.writer) writeIndex(this, this.writer.bytes)
    this.writer?.close()
  }

  private write(records: Stamped[]): void {
    if (!isKeeping()) return
    this.writer ??= new LogWriter(this.id)
    const all = this.unwritten.concat(records)
    if (all.length === 0) return
    if (this.unmigrated) this.writer.replace(this.unmigrated)
    this.unmigrated = undefined
    this.writer.append(all)
    this.unwritten = []
  }
}
