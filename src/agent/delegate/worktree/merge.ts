import { join } from 'node:path'
import { messageOf } from '../../../core/errors.ts'
import { oneLine, plural } from '../../../core/text.ts'
import { printable } from '../../../system/file-names.ts'
import { shortened } from '../../../view/diff.ts'
import { applyMerge, pathsTouched, stillFits } from '../../../worktrees/apply.ts'
import { planMerge } from '../../../worktrees/plan.ts'
import type { Worktree } from '../../../worktrees/worktree.ts'
import type { Agent } from '../../agent.ts'
import { watchDiagnostics } from '../../calls/diagnostics.ts'
import { trackPaths } from '../../calls/tracking.ts'
import type { Turn } from '../../turn.ts'
import { Scheduler } from '../scheduler.ts'
import { type PreparedStep, prepareStep } from './calls.ts'

const MAX_TRIES = 3
const MAX_DIFF_CHARS = 200_000

const queues = new WeakMap<Agent, Scheduler>()

/** Adds to the result of the call that is running. Where there is none, it tells the user now and the model next. */
function tell({ running, agent }: Turn, text: string, diff?: string): void {
  if (running?.addToResult(text, diff)) return
  agent.main.notify('info', text)
  agent.pendingContext.push(text)
}

async function report(turn: Turn, prepared: PreparedStep[], diagnose: () => Promise<string>): Promise<void> {
  const texts = [`Merged the worktree's changes to ${plural(prepared.length, 'file')} into the checkout.`]
  const diffs: string[] = []
  for (const { step, report } of prepared) {
    const { text, diff } = await report()
    texts.push(text)
    diffs.push(`@@ ${printable(step.name)} @@${diff ? `\n${diff}` : ''}`)
  }
  tell(turn, texts.join('\n') + (await diagnose().catch(() => '')), shortened(diffs.join('\n'), MAX_DIFF_CHARS))
}

async function nameIgnored(turn: Turn, worktree: Worktree): Promise<void> {
  // The merge is done, so nothing may fail it now.
  const names = await worktree.ignored().catch(() => [])
  if (names.length === 0) return
  const text = `Not merged, because git ignores them, and so deleted with the worktree: ${oneLine(names.map(printable).join(', '), 500)}`
  turn.agent.main.notify('warning', text)
  if (!turn.running?.addToResult(text)) turn.agent.pendingContext.push(text)
}

/** False if the checkout changed while the merge was being judged, which can take as long as a person does. */
async function tryMerge(turn: Turn, worktree: Worktree): Promise<boolean> {
  const { agent, context, signal } = turn
  const { root } = context.project
  const prepared: PreparedStep[] = []
  for (const step of await planMerge(root, await worktree.differences())) prepared.push(await prepareStep(turn, step))
  if (prepared.length === 0) return true
  const steps = prepared.map(({ step }) => step)
  const paths = steps.map(({ name }) => join(root, name))
  await agent.sandbox?.inspect()
  const diagnose = await watchDiagnostics(turn, paths)
  const recordChanges = await trackPaths(turn, pathsTouched(root, steps))
  try {
    signal.throwIfAborted()
    if (!stillFits(root, steps)) return false
    applyMerge(root, steps, worktree.path)
    agent.sandbox?.accept()
  } finally {
    await recordChanges()
  }
  await report(turn, prepared, diagnose)
  return true
}

/** Merges a worktree into the turn's checkout. If it throws, nothing has been applied. */
export async function merge(turn: Turn, worktree: Worktree): Promise<void> {
  const { agent, context, signal } = turn
  const queue = queues.get(agent) ?? new Scheduler()
  queues.set(agent, queue)
  const work = async (): Promise<void> => {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (await tryMerge(turn, worktree)) return nameIgnored(turn, worktree)
      agent.main.notify('info', 'A file changed in the checkout while a merge was being judged, so that starts again.')
    }
    throw new Error('The same files keep changing in the checkout.')
  }
  try {
    await queue.run({ dir: context.project.root, writes: true }, 1, signal, () => {}, work)
  } catch (error) {
    throw new Error(`Nothing was merged. ${signal.aborted ? 'The user stopped it.' : messageOf(error)}`)
  }
}
