// A request that is sent only so that the provider's cache keeps it.
import type { LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { Usage } from '../core/types.ts'
import { ModelError } from './failures.ts'
import { Omissions } from './omissions.ts'
import { protocolFor } from './protocols/index.ts'
import { ReplyBuilder } from './reply.ts'
import { freshKey, type ModelRequest, stream, usageOf } from './request.ts'

/** A budget for thinking is part of what Claude caches, and no limit may be below it. So the stream is closed as it opens. */
class OpeningOnly extends ReplyBuilder {
  override add(part: LanguageModelV3StreamPart): void {
    const event = part.type === 'raw' ? Object(part.rawValue) : {}
    if (event.type !== 'message_start') return super.add(part)
    const { input_tokens: noCache, output_tokens: total, ...cache } = event.message.usage
    const [cacheRead, cacheWrite] = [cache.cache_read_input_tokens ?? 0, cache.cache_creation_input_tokens ?? 0]
    const inputTokens = { total: noCache + cacheRead + cacheWrite, noCache, cacheRead, cacheWrite }
    const usage = { inputTokens, outputTokens: { total, text: total, reasoning: 0 } }
    super.add({ type: 'finish', finishReason: { unified: 'length', raw: undefined }, usage })
    throw new Error('The cache has been read.')
  }
}

/** Sends a request once more, for the least output. Gives what that cost. */
export async function repeatForCache(request: ModelRequest): Promise<Usage | undefined> {
  const { model, options, cacheKey, body } = request
  const key = await freshKey(request)
  if (key instanceof ModelError) return undefined
  const protocol = await protocolFor({ model, apiKey: key.value, reasoning: options.reasoning, cacheKey, body })
  const hasBudget = Object(protocol.options.anthropic?.thinking).type === 'enabled'
  const reply = new (hasBudget ? OpeningOnly : ReplyBuilder)(protocol, () => {})
  const { messages } = new Omissions(request.messages, model.ref, request.omitted)
  // OpenAI takes no lower limit.
  const attempt = { ...request, key, messages, maxOutput: protocol.cacheMark ? 1 : 16 }
  await stream(attempt, protocol, reply).catch(() => {})
  return usageOf(attempt, reply, reply.message(model.ref))
}
