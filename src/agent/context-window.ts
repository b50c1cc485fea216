// When to trim and to compact. The code for each is loaded only once it can be due.
import { contextWindow, priceStep } from '../models/facts.ts'
import { ModelError } from '../models/failures.ts'
import { estimateTools } from '../models/request.ts'
import { resolveModel } from '../models/resolve.ts'
import { nextPrompt } from './request.ts'
import { modelOf, type Turn } from './turn.ts'

const SHARE_OF_WINDOW = 0.8
/** The request for the summary should itself come before the step. */
const SHARE_OF_PRICE_STEP = 0.9

async function isNearlyFull(turn: Turn): Promise<boolean> {
  const { settings, agent } = turn
  if (!settings.options.auto_compact || agent.conversation.history.length < 3) return false
  const model = resolveModel(modelOf(turn), settings.providers)
  const limit = Math.min(
    ((await contextWindow(model)) ?? Infinity) * SHARE_OF_WINDOW,
    ((await priceStep(model)) ?? Infinity) * SHARE_OF_PRICE_STEP,
    settings.options.compact_at_tokens || Infinity,
  )
  if (limit === Infinity) return false
  const { system, tools } = nextPrompt(turn)
  const fixed = system.length / 4 + estimateTools(tools)
  const used = agent.conversation.contextTokens(fixed)
  // When the prompt alone fills the window, compacting would free nothing and come round again on every step.
  return used > limit && used - fixed > limit / 8
}

/** A shorter history has no result that is old enough. */
const LEAST_TO_TRIM = 20

export async function trimIfDue(turn: Turn): Promise<void> {
  if (turn.settings.options.trim_results && turn.agent.conversation.history.length > LEAST_TO_TRIM)
    await (await import('./trimming.ts')).trimOldResults(turn)
}

const compaction = () => import('./compaction.ts')

/** Turns whose model gave no usable summary. Asking again at every step would triple their requests. */
const withoutSummary = new WeakSet<Turn>()

/** There is still room, so the turn can go on if no summary comes. */
export async function compactIfNearlyFull(turn: Turn): Promise<void> {
  if (withoutSummary.has(turn) || !(await isNearlyFull(turn))) return
  const { compact, NoSummary } = await compaction()
  await compact(turn, 'auto').catch((error) => {
    if (!(error instanceof NoSummary)) throw error
    withoutSummary.add(turn)
    turn.agent.notify('warning', `${error.message} The turn goes on with the whole history.`)
  })
}

/** Throws the error again, unless it says that the window is full and a compaction has made room. */
export async function compactAfterOverflow(turn: Turn, error: unknown): Promise<void> {
  if (!(error instanceof ModelError && error.kind === 'overflow' && turn.settings.options.auto_compact)) throw error
  // A retry takes back what was shown of the reply.
  if (error.details.isMidReply)
    turn.agent.show({ type: 'retry', attempt: 1, attempts: 1, delay_ms: 0, reason: error.message })
  if (!(await (await compaction()).compact(turn, 'overflow'))) throw error
}
