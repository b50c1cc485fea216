// Gives a shell its terminal back while Rille runs on. Node cannot fork, so the job is stopped for a moment instead.
import { writeFileSync } from 'node:fs'
import { attempt } from '../../system/attempt.ts'
import { childProcess } from '../../system/process.ts'
import { processState } from '../../system/process-state.ts'
import { LATE_SIGNAL_MS, setAside } from './keyboard-signals.ts'

const CHECK_MS = 250

function stopForAMoment(): void {
  // A shell that ends in that moment terminates its stopped jobs.
  const heed = setAside('SIGTERM')
  const script = "trap '' TSTP HUP TERM; kill -TSTP 0; sleep 0.5; kill -CONT 0"
  const later = (): unknown => setTimeout(heed, LATE_SIGNAL_MS).unref()
  childProcess().spawn('/bin/sh', ['-c', script], { stdio: 'ignore' }).on('error', heed).on('exit', later)
}

/** @param words for a user who brings the job back with `fg`, of which no signal tells */
export function returnToShell(words: string): void {
  let wasInForeground = true
  stopForAMoment()
  const timer = setInterval(() => {
    const { hasTerminal, isInForeground = false } = processState(process.pid) ?? {}
    if (!hasTerminal) clearInterval(timer)
    if (isInForeground && !wasInForeground) {
      attempt(() => writeFileSync('/dev/tty', words))
      stopForAMoment()
    }
    wasInForeground = isInForeground
  }, CHECK_MS).unref()
}
