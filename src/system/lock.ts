// A lock is a file that holds its owner's process id and host name.
// proper-lockfile goes by age alone, so it would neither free a killed owner's lock at once nor name a live one.
import { linkSync, lstatSync, rmSync, type Stats, utimesSync, writeFileSync } from 'node:fs'
import { hostname, uptime } from 'node:os'
import { codeOf } from '../core/errors.ts'
import { statOf, textOf } from './files.ts'
import { processState } from './process-state.ts'

/** Another host's process cannot be asked after, so its lock lapses unless it is renewed. */
const RENEW_MS = 60_000
const LAPSE_MS = 10 * RENEW_MS

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !processState(pid)?.isZombie
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}

const readLock = (path: string): string => textOf(path) ?? ''

/** Whether the process of this host that wrote a file then is still running. An id from before the boot is another's. */
export const isRunningSince = (pid: number, writtenAt: number): boolean =>
  Date.now() - writtenAt < uptime() * 1000 + 2000 && isAlive(pid)

function ownerOf(text: string, { mtimeMs }: Stats): number | undefined {
  const [id, host] = text.split(' ')
  const pid = Number(id)
  if (!(pid > 0)) return undefined
  if (host === hostname()) return isRunningSince(pid, mtimeMs) ? pid : undefined
  return Date.now() - mtimeMs < LAPSE_MS ? pid : undefined
}

/** The process that holds a lock. On this host that goes by its id, so a killed owner's lock is free at once. */
export function lockOwner(path: string): number | undefined {
  const text = readLock(path)
  const stats = statOf(path)
  return stats && ownerOf(text, stats)
}

/**
 * Two processes that both found the owner dead must not both remove its lock: the second would remove the first's.
 * So removing one takes a lock of the same kind, which a paused process keeps and a killed one loses.
 */
function removeIfAbandoned(path: string, busy: (pid: number) => Error): void {
  const takeover = lock(`${path}.takeover`, busy)
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    const text = readLock(path)
    if (!stats || ownerOf(text, stats)) return
    // Its owner may have released it before it ended, and another taken it since.
    const isSameText = readLock(path) === text
    const now = lstatSync(path, { throwIfNoEntry: false })
    if (isSameText && now?.ino === stats.ino && now.mtimeMs === stats.mtimeMs)
      rmSync(path, { force: true, recursive: true })
  } finally {
    takeover.release()
  }
}

export interface Lock {
  /** Throws if another process has taken it, as it may once this one has slept through its renewals. */
  check(): void
  release(): void
}

/** Takes the lock or throws what `busy` makes of its owner. */
export function lock(path: string, busy: (pid: number) => Error): Lock {
  const text = `${process.pid} ${hostname()}`
  // Linked into place, so nobody ever sees a lock without its owner's name.
  const claim = `${path}.${process.pid}`
  try {
    writeFileSync(claim, text, { mode: 0o600 })
    for (;;) {
      try {
        linkSync(claim, path)
        break
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error
        const owner = lockOwner(path)
        if (owner) throw busy(owner)
        removeIfAbandoned(path, busy)
      }
    }
  } finally {
    if (statOf(claim)) rmSync(claim)
  }
  const renewal = setInterval(() => {
    try {
      if (readLock(path) === text) utimesSync(path, new Date(), new Date())
    } catch {
      // The next write to what it guards will say what is wrong with the disk.
    }
  }, RENEW_MS).unref()
  return {
    check() {
      const found = readLock(path)
      if (found !== '' && found !== text) throw busy(Number.parseInt(found, 10))
    },
    release() {
      clearInterval(renewal)
      if (readLock(path) === text) rmSync(path, { force: true })
    },
  }
}
