// The one request builder. Each request is the one before it, unchanged, plus new messages.
import { messageOf } from '../core/errors.ts'
import { addSecret } from '../core/masking.ts'
import { describeRetry } from '../core/messages.ts'
import type { AgentEvent, AssistantMessage, Message } from '../core/types.ts'
import { requestReply } from '../models/request.ts'
import { type Key, type Model, resolveKey, resolveModel } from '../models/resolve.ts'
import { storedKey } from '../store/user-data.ts'
import type { Tool } from '../tools/tool.ts'
import { wrapCalls } from './calls/catalog.ts'
import { withEditTool } from './calls/edit-tool.ts'
import { toolsFor } from './calls/toolbox.ts'
import { noteRequest } from './rebuilds.ts'
import { agentName, budgetsOf, checkBudgets, modelOf, type Turn } from './turn.ts'

export interface Request {
  system: string
  tools: readonly Tool[]
  messages: readonly Message[]
  /** A step's reply is shown as it comes. A summary's is not, nor one that Lua asks for. */
  purpose: 'step' | 'summary' | 'ask'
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

export function nextRequest(turn: Turn): Request {
  const { agent, systemPrompt, goal } = turn
  const tools = [...withEditTool(turn, toolsFor(turn)), ...(agent.isMain ? goal.tools : [])]
  return { system: systemPrompt, tools, messages: agent.conversation.history, purpose: 'step' }
}

/** The one door to a model: every request passes the `request` handlers and the budgets. */
export async function askModel(turn: Turn, request: Request, ref = modelOf(turn)): Promise<AssistantMessage> {
  const { agent, settings } = turn
  const { log, quotas } = agent.host
  const { system, tools, messages, purpose } = request
  const isStep = purpose === 'step'
  if (isStep) agent.lastStep = { system, tools }
  checkBudgets(turn, 'request')
  const payload = { model: resolveModel(ref, settings.providers).ref, messages, agent: agentName(turn), purpose }
  const changed = settings.hooks.has('request')
    ? await settings.hooks.fire('request', payload, { ...turn, depth: turn.depth + 1 }).catch((error) => {
        throw new Error(`The request was not sent, because a request handler failed: ${messageOf(error)}`)
      })
    : {}
  const { model, key } = await resolveModelAndKey(turn, changed.model ?? payload.model)
  const sent = { ...request, messages: changed.messages ?? messages, model, options: settings.options }
  const omittedKey = `rille.omitted ${agent.id} ${model.ref}`
  const format =
    isStep && turn.schema
      ? (await import('./structured-reply.ts')).providerFormat(turn, turn.schema, model, tools.length > 0)
      : undefined
  turn.signal.throwIfAborted()
  for (const budget of budgetsOf(turn)) budget.countStep?.()
  return requestReply({
    ...sent,
    messages: wrapCalls(sent.messages, sent.tools),
    key,
    body: changed.body,
    format,
    cacheKey: log.id,
    signal: turn.signal,
    emit(event: AgentEvent) {
      if (event.type !== 'retry') return void (isStep && agent.emit(event))
      // A retry takes back the reply on the screen, which beside a turn is another request's.
      if (purpose === 'ask') agent.emit({ type: 'notice', level: 'warning', text: describeRetry(event) })
      else agent.show(event)
    },
    beforeAttempt: () => checkBudgets(turn, 'request'),
    charge(usage, ms) {
      for (const budget of budgetsOf(turn)) budget.charge(usage, ms)
      if (usage)
        log.record({
          type: 'usage',
          usage,
          model: model.ref,
          ...(isStep && { agent: agent.id, ...noteRequest(agent, sent, usage) }),
        })
    },
    onQuotas: (reported) => quotas.set(model.provider.name, reported),
    omitted: (log.values.get(omittedKey) as string[] | undefined) ?? [],
    onOmitted(value, notice) {
      log.record({ type: 'state', key: omittedKey, value })
      agent.notify('warning', notice)
    },
  })
}
