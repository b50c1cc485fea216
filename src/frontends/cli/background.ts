// `rille --background`: starts a chat in a process of its own, with no terminal.
import { once } from 'node:events'
import type { SessionOptions } from '../../config/options.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import { describeNotice } from '../../core/messages.ts'
import type { Input, SessionEvent } from '../../core/types.ts'
import { shipped } from '../../system/paths.ts'
import { childProcess } from '../../system/process.ts'
import { capsFor, type Limits } from './demands.ts'
import { EXIT, onEnd, print, printError } from './exit.ts'
import { BACKGROUND_PROCESS } from './flags.ts'
import { withPipedInput } from './piped-input.ts'

interface Order {
  options: SessionOptions
  limits: Limits
  input: Input
}

interface Report {
  id?: string
  warnings: string[]
  error?: { message: string; isUsage: boolean }
}

/** Returns once the work has begun, so that a mistake in the config or a missing key is reported here. */
export async function startInBackground(options: SessionOptions, prompt: Input, limits: Limits): Promise<number> {
  const input = await withPipedInput(prompt, '--background')
  const child = childProcess().fork(shipped('dist', 'rille.cjs'), [BACKGROUND_PROCESS], {
    detached: true,
    stdio: 'ignore',
  })
  child.send({ options, limits, input } satisfies Order)
  const died = once(child, 'exit').then(([code, signal]) => {
    throw new Error(`The session's process ended as it started, with ${signal ?? `status ${code}`}.`)
  })
  const [{ id = '', warnings, error }] = (await Promise.race([once(child, 'message'), died])) as [Report]
  for (const warning of warnings) printError(warning)
  if (error) {
    await died.catch(() => {})
    throw new (error.isUsage ? UsageError : Error)(error.message)
  }
  print(id)
  if (process.stderr.isTTY) printError(`To follow it: rille attach ${id}`)
  return EXIT.done
}

const BEGUN: SessionEvent['type'][] = ['message', 'tool.start', 'question', 'turn.end']

/** The process that was started. */
export async function serveInBackground(): Promise<number> {
  const [{ options, limits, input }] = (await once(process, 'message')) as [Order]
  const [{ ChatRun }, { chatCommands }, { Beacon }] = await Promise.all([
    import('../tui/run.ts'),
    import('./chat.ts'),
    import('../gateway/peers/beacon.ts'),
  ])
  const run = new ChatRun({ ...options, caps: await capsFor(limits) }, chatCommands)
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
      run.start(input, () => {}).catch(reject)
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
  run.goOnAlone()
  await run.ended
  return EXIT.done
}
