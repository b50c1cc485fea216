import { closeSync, fdatasyncSync, fstatSync, ftruncateSync, openSync, readFileSync, writeFileSync } from 'node:fs'
import { causeOf, UsageError } from '../core/errors.ts'
import { fromJson } from '../core/json.ts'
import { checkVersion, PRIVATE_FILE, privateDir } from '../system/data-file.ts'
import { writeAtomic } from '../system/files.ts'
import { type Lock, lock } from '../system/lock.ts'
import { dataDir } from '../system/paths.ts'
import { migrated, versionOf } from './migrate.ts'
import { isWholeRecord } from './record-shapes.ts'
import { isEntry, LOG_VERSION, type Stamped } from './records.ts'

const NO_TIME = '1970-01-01T00:00:00.000Z'

export const isSessionId = (id: string): boolean => /^[\w-]{1,64}$/.test(id)

export const sessionsDir = (): string => `${dataDir()}/sessions`

export function sessionFile(id: string, kind: 'jsonl' | 'lock' | 'index'): string {
  if (!isSessionId(id)) throw new UsageError(`"${id}" is not a session id.`)
  return `${sessionsDir()}/${id}.${kind}`
}

export interface LogContents {
  /** That of the file. The records are in today's form, whatever it is. */
  version: number
  records: Stamped[]
  unreadable: Buffer[]
  /** How many lines could not be read, half a record at the end among them. */
  damaged: number
  bytes: number
  /** The file stops in mid-line. */
  isTorn: boolean
}

interface Line {
  start: number
  end: number
  /** Whatever it holds as JSON. Nothing about it has been checked. */
  value: Stamped
}

/** Line by line, since a long session can be larger than one string may be. */
function parseLines(bytes: Buffer): Line[] {
  const lines: Line[] = []
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(10, start) + 1 || bytes.length
    if (end - start > 1) lines.push({ start, end, value: Object(fromJson(bytes.toString('utf8', start, end))) })
    start = end
  }
  return lines
}

export function readLog(id: string): LogContents {
  const path = sessionFile(id, 'jsonl')
  let bytes: Buffer
  try {
    bytes = readFileSync(path)
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${causeOf(error)}.`)
  }
  const lines = parseLines(bytes)
  const version = versionOf(lines.map(({ value }) => value))
  checkVersion(path, version, LOG_VERSION)
  const records: Stamped[] = []
  const unreadable: Buffer[] = []
  let damaged = 0
  let lastId = 0
  for (const { start, end, value } of lines) {
    const record = isWholeRecord(value, version) ? value : undefined
    // An id that does not rise is that of a repeated line.
    const id = record && isEntry(record) ? record.id : undefined
    if (record && (id === undefined || id > lastId)) {
      // A missing time is no reason to lose the rest.
      if (typeof record.at !== 'string') record.at = records.at(-1)?.at ?? NO_TIME
      records.push(record)
      lastId = id ?? lastId
    } else {
      unreadable.push(Buffer.from(bytes.subarray(start, end)))
      // A torn line was reported when it was the last; what follows it begins with a blank line.
      if (bytes[end] !== 10) damaged++
    }
  }
  return {
    version,
    records: migrated(records, version),
    unreadable,
    damaged,
    bytes: bytes.length,
    isTorn: bytes.at(-1) !== 10,
  }
}

export class SessionBusy extends UsageError {
  constructor(
    readonly id: string,
    pid: number,
  ) {
    super(
      `Session ${id} is open in another Rille (process ${pid}). Use rille attach ${id} or rille send ${id} TEXT, or work on a copy: rille --resume ${id} --fork`,
    )
  }
}

/** The one writer of a session's log. */
export class LogWriter {
  private fd: number
  private readonly lock: Lock
  /** Written before the next record, to close off half a line. */
  private separator = ''

  constructor(private readonly id: string) {
    privateDir('sessions')
    this.lock = this.explained(() => lock(sessionFile(id, 'lock'), (pid) => new SessionBusy(id, pid)))
    try {
      this.fd = this.open()
    } catch (error) {
      this.lock.release()
      throw error
    }
  }

  get bytes(): number {
    return fstatSync(this.fd).size
  }

  closeOffTornLine(): void {
    this.separator = '\n\n'
  }

  /** Writes all of the records or none. */
  append(records: readonly Stamped[]): void {
    this.lock.check()
    const size = this.bytes
    this.explained(() => {
      try {
        writeFileSync(this.fd, `${this.separator}${records.map((record) => JSON.stringify(record)).join('\n')}\n`)
        this.separator = ''
      } catch (error) {
        ftruncateSync(this.fd, size)
        throw error
      }
    })
  }

  /** Writes the whole file anew in today's format, all at once. Lines that could not be read are kept at its end. */
  replace({ records, unreadable }: LogContents): void {
    this.lock.check()
    const lines = records.map((record) => Buffer.from(`${JSON.stringify(record)}\n`))
    const kept = unreadable.flatMap((line) => [line, Buffer.from('\n\n')])
    writeAtomic(sessionFile(this.id, 'jsonl'), Buffer.concat([...lines, ...kept]), PRIVATE_FILE)
    const fd = this.open()
    closeSync(this.fd)
    this.fd = fd
    this.separator = ''
  }

  flush(): void {
    this.explained(() => fdatasyncSync(this.fd))
  }

  close(): void {
    closeSync(this.fd)
    this.lock.release()
  }

  private open(): number {
    return this.explained(() => openSync(sessionFile(this.id, 'jsonl'), 'a', PRIVATE_FILE))
  }

  private explained<T>(operation: () => T): T {
    try {
      return operation()
    } catch (error) {
      if (error instanceof UsageError) throw error
      throw new Error(`Cannot save the session to ${sessionFile(this.id, 'jsonl')}: ${causeOf(error)}.`)
    }
  }
}
