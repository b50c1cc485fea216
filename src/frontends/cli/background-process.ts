// A chat that another Rille has started, with no terminal.
import { once } from 'node:events'
import { messageOf, UsageError } from '../../core/errors.ts'
import { describeNotice } from '../../core/messages.ts'
import type { SessionEvent } from '../../core/types.ts'
import { Beacon } from '../gateway/peers/beacon.ts'
import { ChatRun } from '../tui/run.ts'
import type { Order, Report } from './background.ts'
import { chatFeatures } from './chat.ts'
import { capsFor } from './demands.ts'
import { EXIT, onEnd } from './exit.ts'

/** How long one that has no work waits for the terminal that it was started for. */
const ATTACH_MS = 30_000
const BEGUN: SessionEvent['type'][] = ['message', 'tool.start', 'question', 'turn.end']

export async function serveInBackground(): Promise<number> {
  const [{ options, limits = {}, input }] = (await once(process, 'message')) as [Order]
  const run = new ChatRun({ ...options, caps: await capsFor(limits) }, chatFeatures(options))
  const { session } = run
  const report: Report = { warnings: [] }
  onEnd((cause) => run.close(cause))
  try {
    await new Promise<void>((resolve, reject) => {
      session.subscribe((event) => {
        if (!process.connected) return
        if (event.type === 'notice' && event.level !== 'info') report.warnings.push(describeNotice(event))
        if (event.type === 'turn.end' && event.error)
          reject(new (event.status === 'refused' ? UsageError : Error)(event.error))
        if (BEGUN.includes(event.type) && session.isLoaded) resolve()
      })
      run.start(input ?? { text: '' }, () => {}).then(() => input || resolve(), reject)
      void run.ended.then(() => reject(session.options.caps?.signal.reason))
    })
    session.log.save()
    Beacon.of(session)
    report.id = session.log.id
  } catch (error) {
    report.error = { message: messageOf(error), isUsage: error instanceof UsageError }
  }
  // Whoever started it may have given up waiting.
  await new Promise((resolve) => process.send?.(report, resolve))
  if (report.error) return EXIT.failed
  if (input) run.goOnAlone(true)
  else setTimeout(() => run.goOnAlone(false), ATTACH_MS)
  await run.ended
  return EXIT.done
}
