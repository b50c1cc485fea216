// However Rille comes to end, it ends here, and only after the front end has wound down.
import { closeSync, fstatSync } from 'node:fs'
import { causeOf, codeOf, messageOf, Stopped, UsageError } from '../../core/errors.ts'
import { inert } from '../../core/text.ts'
import type { StopReason } from '../../core/types.ts'
import { describeThrown, reportToOwner } from '../../system/uncaught.ts'

export const EXIT = { done: 0, failed: 1, usage: 2, goalUnmet: 3, capped: 3, hungUp: 129, interrupted: 130 } as const

/** A reader that has had enough, such as head, is no error. */
const READER_LEFT = ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED']

let isOutputLost = false

function noteLostOutput(error?: Error | null): void {
  // A terminal that fails has hung up, which is dealt with as such.
  if (!error || process.stdout.isTTY || isOutputLost || READER_LEFT.includes(codeOf(error) ?? '')) return
  isOutputLost = true
  printError(`rille: Cannot write to stdout: ${causeOf(error)}.`)
}

/** The signals that would end Node at once. */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
/** So would these, but a plugin may have given them a meaning. */
const SPARE_SIGNALS = ['SIGUSR2', 'SIGALRM'] as const
/** A last resort: each part of a wind-down has a limit of its own, and together they are shorter. */
const DEADLINE_MS = 60_000

type WindDown = (cause?: Stopped) => Promise<unknown>

const exitNow = process.exit
let windDown: WindDown | undefined
let windingDown: Promise<void> | undefined
let hasWoundDown = false
/** That of the first signal or crash. It outranks the status of the work that was cut short. */
let forcedStatus: number | undefined
let survivesErrors = false
let mayOutliveHangUp = false

/** Node restores each terminal as it exits, and aborts if one has hung up. It skips a descriptor that is closed. */
function closeDeadTerminals(): void {
  for (const fd of [0, 1, 2])
    if (fstatSync(fd).isCharacterDevice() && !process.getBuiltinModule('node:tty').isatty(fd)) closeSync(fd)
}

function terminate(status: number): void {
  process.once('exit', closeDeadTerminals)
  exitNow(forcedStatus ?? (status || (isOutputLost ? EXIT.failed : EXIT.done)))
}

async function windDownOnce(cause?: Stopped): Promise<void> {
  // It also keeps Node running, where a wind-down waits on nothing but its own limits.
  const deadline = setTimeout(terminate, DEADLINE_MS, EXIT.failed)
  try {
    await windDown?.(cause)
  } catch (error) {
    forcedStatus ??= EXIT.failed
    printError(`rille: ${messageOf(error)}`)
  }
  hasWoundDown = true
  // A slow reader, such as a pager, may take as long as it likes over the output of a run that nothing cut short.
  if (!cause) clearTimeout(deadline)
}

/** @param lastWords prints them, once the chat has given the terminal back */
async function end(status: number, cause?: Stopped, lastWords?: () => void): Promise<void> {
  windingDown ??= windDownOnce(cause)
  await windingDown
  lastWords?.()
  process.stderr.write('', () =>
    process.stdout.write('', (error) => {
      noteLostOutput(error)
      terminate(status)
    }),
  )
}

/** Winds down, and ends the process once its output has been taken. */
export const exit = (status: number): void => void end(status)

/** A closing terminal sends several, so a later one cuts short only the wait for a reader of the output. */
function onSignal(signal: NodeJS.Signals): void {
  if (signal === 'SIGHUP' && mayOutliveHangUp) return
  const status = 128 + process.getBuiltinModule('node:os').constants.signals[signal]
  forcedStatus ??= status
  if (hasWoundDown) terminate(status)
  else void end(status, new Stopped(`Rille got ${signal}`))
}

function onUncaught(error: unknown): void {
  if (reportToOwner(error)) return
  const report = (): void => printError(`rille: ${describeThrown(error, 'stack')}`)
  if (survivesErrors) return void report()
  forcedStatus ??= EXIT.failed
  void end(EXIT.failed, new Stopped('Rille failed'), report)
}

const hasTerminal = (): boolean =>
  process.stdout.isTTY || process.stderr.isTTY || process.getBuiltinModule('node:tty').isatty(0)

/** Closes every way out of the process that would skip the wind-down. */
export function guardProcess(asJson: boolean): void {
  // A write that fails does not end the work, but the run will not pass for a success.
  process.stdout.on('error', noteLostOutput)
  process.stderr.on('error', () => {})
  // As under nohup, whose own setting Node undoes.
  if (!hasTerminal()) onHangUp(() => {})
  process.on('uncaughtException', onUncaught).on('unhandledRejection', onUncaught)
  // Or Node would print a warning over the chat.
  process.on('rejectionHandled', () => {})
  process.once('beforeExit', () =>
    fail(new Error('The run waits for something that can never come, such as a promise.'), asJson),
  )
  for (const name of ['exit', 'abort'] as const) {
    process[name] = () => {
      throw new Error(`process.${name} would end Rille; return, or raise an error`)
    }
  }
}

/** For a server, where one session's failure must not end the others. */
export function surviveErrors(): void {
  survivesErrors = true
}

/** Says how the front end winds down. Until then nothing is open, and a signal ends Rille at once. */
export function onEnd(work: WindDown): void {
  windDown = work
  for (const signal of SIGNALS) process.on(signal, () => onSignal(signal))
  for (const signal of SPARE_SIGNALS) process.on(signal, () => process.listenerCount(signal) > 1 || onSignal(signal))
}

/** From now on, a hang-up ends Rille only if this function sees to that. */
export function onHangUp(decide: () => void): void {
  mayOutliveHangUp = true
  process.on('SIGHUP', decide)
}

function outcomeOf(error: unknown): { status: string; stop_reason: StopReason; code: number } {
  if (error instanceof Stopped)
    return {
      status: 'stopped',
      stop_reason: error.reason,
      code: error.reason === 'stopped' ? EXIT.interrupted : EXIT.capped,
    }
  return error instanceof UsageError
    ? { status: 'refused', stop_reason: 'error', code: EXIT.usage }
    : { status: 'failed', stop_reason: 'error', code: EXIT.failed }
}

/** Ends with an error that no turn has reported. */
export function fail(error: unknown, asJson: boolean): void {
  const { code, ...outcome } = outcomeOf(error)
  void end(code, undefined, () => {
    if (asJson) process.stdout.write(`${JSON.stringify({ type: 'error', ...outcome, error: messageOf(error) })}\n`)
    printError(`rille: ${messageOf(error)}`)
  })
}

/** Escape sequences in it are dropped where a terminal would obey them. */
export function print(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? inert(text) : text}\n`)
}

export function printBytes(bytes: Buffer): void {
  process.stdout.write(process.stdout.isTTY ? inert(String(bytes)) : bytes)
}

export function printError(text: string): void {
  process.stderr.write(`${inert(text)}\n`)
}
