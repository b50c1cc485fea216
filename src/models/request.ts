import type { LanguageModelV3StreamPart } from '@ai-sdk/provider'
import { whenAborted } from '../core/async.ts'
import { messageOf, UsageError } from '../core/errors.ts'
import { merged } from '../core/merge.ts'
import { estimateMessage, estimateMessages } from '../core/messages.ts'
import { estimateTokens, formatDuration, oneLine } from '../core/text.ts'
import type { AgentEvent, Args, AssistantMessage, Usage } from '../core/types.ts'
import type { Options, ToolSpec } from '../settings/settings.ts'
import {
  estimatedUsage,
  findWindow,
  learnWindow,
  outputCaps,
  outputLimit,
  reportedUsage,
  takesImages,
} from './facts.ts'
import { explainFailure, ModelError, withAddressHint } from './failures.ts'
import { parseQuotas, type Quota } from './limits.ts'
import { Omissions } from './omissions.ts'
import { type PromptInput, toPrompt } from './prompt.ts'
import { protocolFor } from './protocols/index.ts'
import type { Protocol } from './protocols/protocol.ts'
import { dropRefused } from './protocols/refused.ts'
import { looseTool } from './protocols/tools.ts'
import { ReplyBuilder } from './reply.ts'
import type { ReplyFormat } from './reply-format.ts'
import type { Key, Model } from './resolve.ts'
import { TagReader } from './tags.ts'

export interface ModelRequest extends PromptInput {
  model: Model
  key: Key
  tools: readonly ToolSpec[]
  options: Readonly<Options>
  cacheKey: string
  /** Fields to add to what the provider is sent. */
  body?: Args
  format?: ReplyFormat
  /** The provider may search the web, in place of any tools. */
  webSearch?: boolean
  signal: AbortSignal
  emit(event: AgentEvent): void
  /** Throws to keep the attempt from starting. */
  beforeAttempt(): void
  /** Called after each attempt, a failed one too. */
  charge(usage: Usage | undefined, ms: number): void
  /**
   * Resolves when the next attempt is due. False leaves the request unanswered, for another model to take.
   * @param isOutage the attempt cost nothing, and the address is known to be right
   */
  shouldRetry(failure: ModelError, isOutage: boolean): Promise<boolean>
  onQuotas(quotas: Quota[]): void
  /** The keys of what this model has refused of the history. */
  omitted: readonly string[]
  /** Called when a request was accepted only with more left out. */
  onOmitted(keys: string[], notice: string): void
}

type Attempt = ModelRequest & { maxOutput?: number }

const LEAST_OUTPUT_TOKENS = 1024

/** The addresses at which a model has answered, if only to say that it is busy. */
const answered = new Set<string>()
const addressOf = ({ provider }: Model): string => `${provider.name} ${provider.base_url}`

export const toolsAsText = (tools: readonly ToolSpec[]): string =>
  JSON.stringify(tools.map(({ name, description, parameters }) => ({ name, description, parameters })))

export const estimateTools = (tools: readonly ToolSpec[]): number => estimateTokens(toolsAsText(tools))

function checkEnding({ ending, stopReason }: ReplyBuilder, { id, provider }: Model): void {
  const reason = stopReason ? ` (${oneLine(stopReason)})` : ''
  if (ending === 'overflow')
    throw new ModelError(`The reply filled the context window of ${id}.`, 'overflow', { isMidReply: true })
  if (ending === 'broken') throw new ModelError(`The reply from ${provider.name} ended early${reason}.`, 'transient')
  if (ending === 'abnormal')
    throw new ModelError(`The reply from ${provider.name} did not end normally${reason}, so it was dropped.`, 'final')
}

export async function stream(request: Attempt, protocol: Protocol, reply: ReplyBuilder): Promise<void> {
  const { model, options, tools, format } = request
  const abort = new AbortController()
  const stopListening = whenAborted(request.signal, () => abort.abort())
  const stalled = `${model.provider.name} sent nothing for ${formatDuration(options.stall_timeout_ms)}.`
  const watchdog = setTimeout(() => abort.abort(new ModelError(stalled, 'transient')), options.stall_timeout_ms)
  abort.signal.addEventListener('ping', () => watchdog.refresh())
  const add = (part: LanguageModelV3StreamPart): void => reply.add(part)
  const reader = protocol.mayWriteTags ? new TagReader(tools, add) : reply
  try {
    const images = takesImages(model)
    const response = await protocol.model.doStream({
      prompt: toPrompt(request, { ...protocol, ref: model.ref, images }),
      tools: tools.map((tool) => protocol.offer?.(tool) ?? looseTool(tool)),
      maxOutputTokens: request.maxOutput,
      responseFormat: format?.responseFormat,
      providerOptions: format
        ? (merged(protocol.options, format.providerOptions) as Protocol['options'])
        : protocol.options,
      abortSignal: abort.signal,
      // So that an event with nothing to show counts as a sign of life.
      includeRawChunks: true,
    })
    const headers = response.response?.headers ?? {}
    if (headers['content-type']?.includes('html'))
      throw new ModelError(`${model.provider.name} answered with a web page; check its base_url.`, 'final')
    request.onQuotas(parseQuotas(headers))
    for await (const part of response.stream) {
      watchdog.refresh()
      reader.add(part)
    }
    checkEnding(reply, model)
  } catch (error) {
    const headers = (error as { responseHeaders?: Record<string, string> } | null)?.responseHeaders
    if (headers) request.onQuotas(parseQuotas(headers))
    const cause = abort.signal.aborted ? abort.signal.reason : error
    abort.abort()
    const failure = explainFailure(cause, model, request.key)
    throw answered.has(addressOf(model)) || reply.stopReason ? failure : withAddressHint(failure, model)
  } finally {
    clearTimeout(watchdog)
    stopListening()
  }
}

export async function usageOf(
  request: ModelRequest,
  reply: ReplyBuilder,
  message: AssistantMessage,
): Promise<Usage | undefined> {
  const reported = reply.finish && (await reportedUsage(request.model, reply.finish.usage))
  if (reported) return reported
  const output = (message.reasoning ?? []).reduce(
    (sum, { text }) => sum + estimateTokens(text),
    estimateMessage(message),
  )
  if (output === 0 && reply.ending === 'broken') return undefined
  const input = estimateTokens(request.system) + estimateTools(request.tools) + estimateMessages(request.messages)
  return estimatedUsage(request.model, input, output)
}

/** A lower limit on output with which the request would pass, if the failure shows one. */
function lowerOutput({ details: { maxOutput, perMinute } }: ModelError, asked?: number): number | undefined {
  if (maxOutput) return maxOutput < (asked ?? Number.POSITIVE_INFINITY) ? maxOutput : undefined
  // The output that a request may use counts against the minute before any is written.
  if (!perMinute || !asked || perMinute.requested <= asked) return undefined
  const room = perMinute.limit - (perMinute.requested - asked)
  return room >= LEAST_OUTPUT_TOKENS && room < asked ? room : undefined
}

/** @param refused a key that expires and has just been refused, and so needs a refresh */
export async function freshKey({ key, signal }: ModelRequest, refused?: string): Promise<Key | ModelError> {
  try {
    return key.fresh ? { source: key.source, value: await key.fresh(signal, refused) } : key
  } catch (error) {
    if (error instanceof UsageError || signal.aborted) throw error
    return new ModelError(messageOf(error), 'transient', { cause: 'unreachable' })
  }
}

/** One model's reply. When stopped it returns the text so far, marked as cut off and without calls. */
export async function requestReply(request: ModelRequest): Promise<AssistantMessage | undefined> {
  const { model, options, cacheKey, body, signal, emit } = request
  const address = addressOf(model)
  const omissions = new Omissions(request.messages, model.ref, request.omitted)
  let maxOutput = outputLimit(model)
  let formatRefusal: string | undefined
  let refusedKey: string | undefined
  for (;;) {
    // After a long wait, the token that the request began with has expired.
    const key = await freshKey(request, refusedKey)
    if (key instanceof ModelError) {
      if (await request.shouldRetry(key, answered.has(address))) continue
      return undefined
    }
    const connect = request.webSearch ? (await import('./protocols/web-search.ts')).searchingProtocolFor : protocolFor
    const protocol = await connect({ model, apiKey: key.value, reasoning: options.reasoning, cacheKey, body })
    signal.throwIfAborted()
    request.beforeAttempt()
    const reply = new ReplyBuilder(protocol, emit)
    const started = Date.now()
    const format = formatRefusal ? undefined : request.format
    const attempt = { ...request, key, messages: omissions.messages, maxOutput, format }
    const failure = await stream(attempt, protocol, reply).catch((error: ModelError) => error)
    const ms = Date.now() - started
    const message = reply.message(model.ref)
    const usage = await usageOf(attempt, reply, message)
    request.charge(usage, ms)
    const cause = failure?.details.cause
    if (!failure || usage || cause === 'busy' || cause === 'plan') answered.add(address)
    if (!failure) {
      if (omissions.notice) request.onOmitted(omissions.keys, omissions.notice)
      request.format?.onAccepted(formatRefusal)
      await findWindow(model, key, signal)
      return { ...message, usage }
    }
    if (signal.aborted) {
      const { text, reasoning } = message
      const parts = message.parts?.filter(({ type }) => type !== 'tool_call')
      return { role: 'assistant', text, reasoning, parts, model: model.ref, cut_off: 'stopped' }
    }
    refusedKey = request.key.fresh && !refusedKey && failure.details.status === 401 ? key.value : undefined
    if (refusedKey) continue
    if (failure.details.window) await learnWindow(model, failure.details.window)
    if (failure.details.maxOutput) outputCaps.set(model.ref, failure.details.maxOutput)
    const lower = lowerOutput(failure, maxOutput)
    maxOutput = lower ?? maxOutput
    // Once part of a reply has been shown, only a retry in the open takes it back.
    const isUntouched = !message.parts?.length
    if (isUntouched && !lower && format?.mayHaveCaused(failure)) {
      formatRefusal = failure.message
      continue
    }
    const dropped = dropRefused(model, protocol, failure.message)
    if (dropped) {
      const text = `${model.ref} does not take the reasoning level ${dropped}, so it gets the nearest one.`
      if (dropped === options.reasoning) emit({ type: 'notice', level: 'warning', text })
      if (!isUntouched && !(await request.shouldRetry(new ModelError(failure.message, 'transient'), false)))
        return undefined
      continue
    }
    if (isUntouched && (lower || omissions.tryAnother(failure))) continue
    const isOutage = cause !== undefined && !usage && answered.has(address)
    if (!(await request.shouldRetry(failure, isOutage))) return undefined
  }
}
