import { estimateTokens } from '../core/text.ts'
import type { Emit, EventOf, Summary } from '../core/types.ts'
import { measuredWindows } from '../models/facts.ts'
import { currentBranch } from '../project/checkout.ts'
import { projectOf } from '../project/identity.ts'
import type { SessionInfo } from '../settings/settings.ts'
import { observe } from './lifecycle.ts'
import type { Parts } from './parts.ts'

export function summaryOf({ agents, config: { settings }, questions, queue }: Parts): Summary {
  const status = questions.open.length > 0 ? 'waiting' : queue.isBusy ? 'running' : 'idle'
  return { ...agents.log.summary(), status, model: settings.model ?? null, mode: settings.options.mode }
}

export function infoOf(parts: Parts): SessionInfo {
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
export function announceUpdate(parts: Parts): void {
  if (parts.agents.current) parts.events.emit({ type: 'session.updated', session: summaryOf(parts) })
}

const OPENING_MS = 150

/** Follows a session's events, and fires `status_change` when its status is another than before. */
export function statusChanges(parts: Parts): Emit {
  let hasOpened = false
  let opening: NodeJS.Timeout | undefined
  let told: Summary['status'] | undefined
  let busySince: number | undefined
  let outcome: EventOf<'turn.end'>['status'] | undefined
  return (event) => {
    if (event.type === 'transcript.reset') hasOpened = true
    if (event.type === 'turn.end') outcome = event.status
    if (event.type !== 'session.updated' || !hasOpened || event.session.status === told) return
    const { status } = event.session
    const ended = status === 'idle' && busySince !== undefined ? { outcome, ms: Date.now() - busySince } : {}
    const payload = { status, question: parts.questions.open[0]?.title, ...ended }
    const isFirst = told === undefined
    clearTimeout(opening)
    told = status
    busySince = status === 'idle' ? undefined : (busySince ?? Date.now())
    if (status === 'idle') outcome = undefined
    if (!parts.config.settings.hooks.has('status_change')) return
    // Stop must not end the handlers that hear of it.
    const fire = (): void =>
      parts.tasks.track(observe(parts, 'status_change', payload, parts.config.current.runtime.scope).catch(() => {}))
    // Never at once, since Lua itself may have caused the change. At the start, the prompt does not wait for it.
    if (isFirst && status === 'idle') opening = setTimeout(fire, OPENING_MS).unref()
    else queueMicrotask(fire)
  }
}
