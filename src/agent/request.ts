// The one request builder. Each request is the one before it, unchanged, plus new messages.
import { messageOf } from '../core/errors.ts'
import { addSecret } from '../core/masking.ts'
import type { AssistantMessage, Message } from '../core/types.ts'
import { withoutStaleReasoning } from '../models/bound-reasoning.ts'
import { type ModelRequest, requestReply } from '../models/request.ts'
import { type Key, type Model, resolveKey, resolveModel } from '../models/resolve.ts'
import { storedKey } from '../store/user-data.ts'
import type { Tool } from '../tools/tool.ts'
import { wrapCalls } from './calls/catalog.ts'
import { withEditTool } from './calls/edit-tool.ts'
import { toolsFor } from './calls/toolbox.ts'
import { CacheWarmer } from './keep-warm.ts'
import { noteRequest } from './rebuilds.ts'
import { Retries } from './retries.ts'
import { agentName, budgetsOf, checkBudgets, modelOf, type Turn } from './turn.ts'

export interface Prompt {
  system: string
  tools: readonly Tool[]
  messages: readonly Message[]
  /** A step's reply is shown as it comes. A summary's is not, nor one that Lua asks for. */
  purpose: 'step' | 'summary' | 'ask'
  webSearch?: boolean
}

/** Fetches the model first if it runs here. Throws a UsageError when it or its key is missing. */
export async function resolveModelAndKey(turn: Turn, ref = modelOf(turn)): Promise<{ model: Model; key: Key }> {
  const model = resolveModel(ref, turn.settings.providers)
  for (const budget of budgetsOf(turn)) await budget.checkModel?.(model)
  if (model.provider.api === 'local')
    await (await import('../models/local/set-up.ts')).setUpLocal(model.id, turn.agent.host, turn.signal)
  const key = turn.keys.get(model.provider.name) ?? (await resolveKey(model.provider, storedKey, turn))
  turn.keys.set(model.provider.name, key)
  // What a key function gives can be found nowhere else.
  if (typeof model.provider.api_key === 'function') addSecret(key.value, `the key of ${model.provider.name}`)
  return { model, key }
}

export function nextPrompt(turn: Turn): Prompt {
  const { agent, systemPrompt, goal } = turn
  const tools = [...withEditTool(turn, toolsFor(turn)), ...(agent.isMain ? goal.tools : [])]
  return { system: systemPrompt, tools, messages: agent.conversation.history, purpose: 'step' }
}

/** The one door to a model: every request passes the `request` handlers and the budgets. */
export async function askModel(turn: Turn, prompt: Prompt, ref = modelOf(turn)): Promise<AssistantMessage> {
  const retries = new Retries(turn, prompt.purpose === 'ask')
  for (let isFirst = true; ; isFirst = false) {
    checkBudgets(turn, 'request')
    const request = await buildRequest(turn, prompt, retries.fallbackModel ?? ref, retries)
    turn.signal.throwIfAborted()
    if (isFirst) for (const budget of budgetsOf(turn)) budget.countStep?.()
    const isStep = prompt.purpose === 'step'
    if (isStep) turn.agent.warmer?.stop()
    let sentAt = 0
    const beforeAttempt = (): void => {
      checkBudgets(turn, 'request')
      sentAt = Date.now()
    }
    const reply = await requestReply({ ...request, beforeAttempt })
    if (reply?.usage && isStep)
      turn.agent.warmer = new CacheWarmer(turn, { ...request, beforeAttempt, messages: [...request.messages] }, sentAt)
    if (reply) return reply
  }
}

async function buildRequest(
  turn: Turn,
  prompt: Prompt,
  ref: string | undefined,
  retries: Retries,
): Promise<Omit<ModelRequest, 'beforeAttempt'>> {
  const { agent, settings } = turn
  const { log, quotas } = agent.host
  const { system, tools, messages, purpose } = prompt
  const isStep = purpose === 'step'
  const { history, rewrittenUpTo, trimmedTokens } = agent.conversation
  const isOwn = messages[0] === history[0]
  if (isStep) agent.lastStep = { system, tools }
  const payload = { model: resolveModel(ref, settings.providers).ref, messages, agent: agentName(turn), purpose }
  const changed = settings.hooks.has('request')
    ? await settings.hooks.fire('request', payload, { ...turn, depth: turn.depth + 1 }).catch((error) => {
        throw new Error(`The request was not sent, because a request handler failed: ${messageOf(error)}`)
      })
    : {}
  // A handler that routes requests would otherwise send each one back to the model that failed.
  const isFallback = payload.model === (retries.fallbackModel ?? turn.fallbackModel)
  const { model, key } = await resolveModelAndKey(turn, isFallback ? ref : (changed.model ?? ref))
  const sent = { ...prompt, messages: changed.messages ?? messages, model, options: settings.options }
  const omittedKey = `rille.omitted ${agent.id} ${model.ref}`
  const format =
    isStep && turn.schema
      ? (await import('./structured-reply.ts')).providerFormat(turn, turn.schema, model, tools.length > 0)
      : undefined
  return {
    ...sent,
    messages: wrapCalls(isOwn ? withoutStaleReasoning(sent.messages, rewrittenUpTo, model) : sent.messages, sent.tools),
    key,
    body: changed.body,
    format,
    cacheKey: log.id,
    signal: turn.signal,
    emit: (event) => void (isStep && agent.emit(event)),
    shouldRetry: (failure, isOutage) => retries.after(failure, model.ref, isOutage),
    charge(usage, ms) {
      for (const budget of budgetsOf(turn)) budget.charge(usage, ms)
      if (usage)
        log.record({
          type: 'usage',
          usage,
          model: model.ref,
          ...(isStep ? { agent: agent.id, ...noteRequest(agent, sent, usage) } : { purpose }),
          ...(isOwn && { trimmed: trimmedTokens || undefined, refreshed: isStep ? undefined : agent.id }),
        })
    },
    onQuotas: (reported) => quotas.set(model.provider.name, reported),
    omitted: (log.values.get(omittedKey) as string[] | undefined) ?? [],
    onOmitted(value, notice) {
      log.record({ type: 'state', key: omittedKey, value })
      agent.notify('warning', notice)
    },
  }
}
