// Has programs take turns when file descriptors run short. Each running one holds three or four.
import { closeSync, openSync } from 'node:fs'
import { whenAborted } from '../core/async.ts'

/** How many must be free for a program to start. Jobs leave more, so that they cannot keep a command from running. */
const RESERVE = { foreground: 40, background: 80 }

type Kind = keyof typeof RESERVE

const running = { foreground: 0, background: 0 }
const waiting = { foreground: new Set<() => void>(), background: new Set<() => void>() }

/** Node cannot ask for the limit, and sockets and watchers count against it too, so this tries. */
function areFree(count: number): boolean {
  const opened: number[] = []
  try {
    while (opened.length < count) opened.push(openSync('/dev/null', 'r'))
    return true
  } catch {
    return false
  } finally {
    for (const fd of opened) closeSync(fd)
  }
}

function startWaiting(): void {
  for (const kind of ['foreground', 'background'] as const) {
    for (const start of waiting[kind]) {
      // With none of its kind running, there is nothing to wait for.
      if (running[kind] > 0 && !areFree(RESERVE[kind])) break
      waiting[kind].delete(start)
      start()
    }
  }
}

/**
 * Runs `work`, which must open its descriptors at once, as soon as there are enough.
 * Gives undefined if the signal fires before that.
 */
export function inTurn<T>(kind: Kind, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const start = (): void => {
      stopListening?.()
      running[kind]++
      work()
        .then(resolve, reject)
        .finally(() => {
          running[kind]--
          startWaiting()
        })
    }
    waiting[kind].add(start)
    const stopListening =
      signal &&
      whenAborted(signal, () => {
        waiting[kind].delete(start)
        resolve(undefined)
      })
    startWaiting()
  })
}
