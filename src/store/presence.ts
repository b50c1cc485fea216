// Each open session has a file in the folder `live`, by which a gateway finds the Rille that runs it.

import { rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { fromJson } from '../core/json.ts'
import type { Summary } from '../core/types.ts'
import { PRIVATE_FILE, privateDir } from '../system/data-file.ts'
import { listDir, statOf, textOf, writeAtomic } from '../system/files.ts'
import { isRunningSince } from '../system/lock.ts'
import { liveDir } from '../system/paths.ts'
import { processState } from '../system/process-state.ts'

interface Writer {
  version: number
  pid: number
  host: string
}

export interface Presence {
  pid?: number
  /** The Unix socket on which that Rille serves the session's routes, and the token that they want. */
  socket: string
  token: string
  /** The protocol by which a terminal can attach on that socket, if one can. */
  attach?: string
  summary: Summary
}

/** How a chat finds the gateway that `/companion` should point to. */
interface Address {
  /** The address for a browser. */
  url: string
  /** Its token is RILLE_TOKEN, which is never written down. */
  hasOwnToken: boolean
}

const VERSION = 1
export const ATTACH_PROTOCOL = 'rille-terminal/1'

/** Marks a request on a session's socket as the user's own. A gateway never passes it on. */
export const OWNER_HEADER = 'rille-owner'

/** One kind of file that holds for as long as the process that wrote it runs. */
class LiveFiles<T extends { socket?: string } | Address> {
  constructor(private readonly ending: string) {}

  nameOf(file: string): string | undefined {
    return file.endsWith(this.ending) ? file.slice(0, -this.ending.length) : undefined
  }

  names(): string[] {
    return listDir(liveDir()).flatMap((file) => this.nameOf(file) ?? [])
  }

  write(name: string, value: T): void {
    const writer: Writer = { version: VERSION, pid: process.pid, host: hostname() }
    writeAtomic(join(privateDir('live'), name + this.ending), JSON.stringify({ ...writer, ...value }), PRIVATE_FILE)
  }

  /** Only those on this host count, and unless `orOwn`, of other processes. What a dead one has left is removed. */
  read(name: string, { orOwn = false } = {}): (T & Writer) | undefined {
    const found = this.parse(name)
    if (!found || found.host !== hostname() || (found.pid === process.pid && !orOwn)) return undefined
    if (isRunningSince(found.pid, found.writtenAt)) return found
    this.remove(name, found.pid)
    if ('socket' in found && found.socket && statOf(found.socket)?.isSocket()) rmSync(found.socket, { force: true })
    return undefined
  }

  /** Unless another process has written it since. */
  remove(name: string, pid = process.pid): void {
    if (this.parse(name)?.pid === pid) rmSync(join(liveDir(), name + this.ending), { force: true })
  }

  private parse(name: string): (T & Writer & { writtenAt: number }) | undefined {
    const path = join(liveDir(), name + this.ending)
    const writtenAt = /^[\w-]+$/.test(name) && statOf(path)?.mtimeMs
    const found = writtenAt ? Object(fromJson(textOf(path) ?? '')) : {}
    return found.version === VERSION ? { ...found, writtenAt } : undefined
  }
}

/** A Rille that is suspended does no work and gives no answer, and cannot say so itself. */
export const whySuspended = ({ pid }: Presence): string | undefined =>
  pid && processState(pid)?.isSuspended ? `Its process, ${pid}, is suspended. Run fg in its terminal.` : undefined

/** By session id. */
export const presences = new LiveFiles<Presence>('.session')
/** By process id. */
export const addresses = new LiveFiles<Address>('.gateway')
