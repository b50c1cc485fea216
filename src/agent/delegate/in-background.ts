import { abortable, eitherSignal, withResolvers } from '../../core/async.ts'
import { messageOf } from '../../core/errors.ts'
import type { ToolOutput } from '../../core/types.ts'
import { MAX_RESULT_CHARS } from '../../tools/tool.ts'
import type { Agent } from '../agent.ts'
import { shortened } from '../calls/long-result.ts'
import { maskedOutput, reviewOutput } from '../calls/result-handlers.ts'
import { findSecrets } from '../calls/secrets.ts'
import type { Turn } from '../turn.ts'

/** How a sub-agent in the background keeps in step with its parent. */
export interface Detached {
  onStart(agent: Agent): void
  /** Waits until the parent is between two steps, or the signal fires. */
  untilMayMerge(signal: AbortSignal): Promise<void>
}

/** Starts a sub-agent, and gives what to tell the model meanwhile. Its report is treated as one more result of this call. */
export async function inBackground(
  parent: Turn,
  run: (parent: Turn, detached: Detached) => Promise<unknown>,
): Promise<string> {
  const { background, running } = parent
  if (!running || background?.agent !== parent.agent || background.signal.aborted)
    throw new Error('Only a tool that the model has called can start a sub-agent in the background.')
  const started = withResolvers<Agent>()
  const [ready, mayMerge] = [withResolvers(), withResolvers()]
  const detached: Detached = {
    onStart: started.resolve,
    untilMayMerge(signal) {
      ready.resolve()
      return abortable(mayMerge.promise, signal).catch(() => {})
    },
  }
  const work = eitherSignal(background.turnSignal, background.signal, (signal) =>
    run({ ...parent, signal, onOutput: () => {} }, detached),
  )
  // What keeps it from starting is the call's own error.
  work.catch(started.reject)
  const { name = '' } = await started.promise
  const ended = work.then(
    (result): ToolOutput => ({ text: typeof result === 'string' ? result : JSON.stringify(result) }),
    (error): ToolOutput => ({ text: messageOf(error), is_error: true }),
  )
  background.add({
    name,
    ended,
    ready: Promise.race([ready.promise, ended]),
    async finish() {
      mayMerge.resolve()
      const output = await ended
      const turn = { ...parent, signal: background.turnSignal, running: undefined }
      findSecrets(turn.settings)
      const { text, is_error } = maskedOutput(await reviewOutput(turn, running.call, output))
      return { text: shortened(turn, text, MAX_RESULT_CHARS), is_error }
    },
  })
  return `Started ${name} in the background. Its report will come as a notice. Go on with other work, or reply without a tool call to wait for it.`
}
