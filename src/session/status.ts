import { estimateTokens } from '../core/text.ts'
import type { Summary } from '../core/types.ts'
import { measuredWindows } from '../models/facts.ts'
import { currentBranch } from '../project/checkout.ts'
import { projectOf } from '../project/identity.ts'
import type { SessionInfo } from '../settings/settings.ts'
import type { Parts } from './parts.ts'

type Sources = Pick<Parts, 'agents' | 'config' | 'questions' | 'queue'>

export function summaryOf({ agents, config: { settings }, questions, queue }: Sources): Summary {
  const status = questions.open.length > 0 ? 'waiting' : queue.isBusy ? 'running' : 'idle'
  return { ...agents.log.summary(), status, model: settings.model ?? null, mode: settings.options.mode }
}

export function infoOf(parts: Sources & Pick<Parts, 'workspace'>): SessionInfo {
  const { agents, config, workspace } = parts
  const { knownCheckout: checkout, context } = workspace
  const { aliases, model } = config.settings
  return {
    ...summaryOf(parts),
    project: checkout ? projectOf(checkout, aliases).name : '',
    branch: checkout && currentBranch(checkout),
    context_tokens: agents.main.conversation.contextTokens(estimateTokens(context?.systemPrompt ?? '')),
    context_window: measuredWindows.get(model ?? '') ?? config.knownWindow,
  }
}

/** Tells front ends that the summary may have changed. */
export function announceUpdate(parts: Sources & Pick<Parts, 'events'>): void {
  if (parts.agents.current) parts.events.emit({ type: 'session.updated', session: summaryOf(parts) })
}
