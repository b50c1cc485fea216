import type { SessionOptions } from '../../config/options.ts'
import { abortable, whenAborted } from '../../core/async.ts'
import { UsageError } from '../../core/errors.ts'
import { describeNotice } from '../../core/messages.ts'
import { inert, oneLine } from '../../core/text.ts'
import type { Emit, EventOf, Input, SessionEvent, StopReason } from '../../core/types.ts'
import { Session } from '../../session/session.ts'
import { announce } from '../gateway/peers/announce.ts'
import type { Demands } from './demands.ts'
import { EXIT, onEnd, printBytes, printError } from './exit.ts'
import { printJsonLine } from './json-lines.ts'
import { withPipedInput } from './piped-input.ts'
import { plainOutput } from './plain-output.ts'

const STATUS: Record<EventOf<'turn.end'>['status'], number> = {
  done: EXIT.done,
  failed: EXIT.failed,
  refused: EXIT.usage,
  stopped: EXIT.interrupted,
}

/** Keeps long work, such as a download, on one line of the terminal, which any other event clears. */
function progressLine(): Emit {
  let isShown = false
  return (event) => {
    const text =
      event.type === 'progress' && event.text ? inert(oneLine(event.text, process.stderr.columns - 1 || 80)) : ''
    if (text || isShown) process.stderr.write(`\r\x1b[K${text}`)
    isShown = text !== ''
  }
}

function jsonOutput(event: SessionEvent): void {
  printJsonLine(event)
  if (event.type === 'turn.end' && event.error) printError(`rille: ${event.error}`)
  if (event.type === 'notice' && event.level !== 'info') printError(describeNotice(event))
}

export async function headless(
  options: SessionOptions,
  prompt: Input,
  json: boolean,
  { caps, schema }: Demands,
): Promise<number> {
  if (options.resume === '') throw new UsageError('With -p, --resume needs an id. See: rille sessions')
  const reading = withPipedInput(prompt, '-p')
  const input = await (caps ? abortable(reading, caps.signal) : reading)
  const session = new Session({ ...options, caps }, { attended: false, printBytes: json ? undefined : printBytes })
  return serveOnce(session, { ...input, schema }, json)
}

/** Starts a session, gives it one input, prints what comes of that, and closes it. */
export async function serveOnce(session: Session, input: Input, json: boolean): Promise<number> {
  let status: number = EXIT.done
  let pursuedGoal = false
  let lastReason: StopReason | undefined
  const { caps } = session.options
  caps?.signal.throwIfAborted()
  if (caps) whenAborted(caps.signal, () => void session.close(caps.signal.reason).catch(() => {}))
  onEnd((cause) => session.close(cause))
  if (process.stderr.isTTY && !json) session.subscribe(progressLine())
  session.subscribe(json ? jsonOutput : plainOutput())
  session.subscribe((event) => {
    if (event.type === 'turn.end') status ||= STATUS[event.status]
    if (event.type === 'turn.end' && event.error) lastReason = event.stop_reason
    if (event.type === 'goal.changed') pursuedGoal ||= event.goal?.status === 'active'
  })
  try {
    await session.start()
    caps?.signal.throwIfAborted()
    announce(session)
    if (!session.options.isForWorktrees) await session.mentionUnwatched()
    session.submit(input)
    await session.finished()
  } catch (error) {
    throw caps?.signal.reason ?? error
  } finally {
    caps?.stopClock()
    await session.close()
  }
  if (caps?.signal.aborted) {
    // A cap that was reached outside any turn has not been reported.
    if (lastReason !== caps.signal.reason.reason) throw caps.signal.reason
    return EXIT.capped
  }
  return pursuedGoal && session.log.goal?.status !== 'complete' ? EXIT.goalUnmet : status
}
