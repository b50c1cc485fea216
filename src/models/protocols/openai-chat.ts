import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible'
import type { JSONObject } from '@ai-sdk/provider'
import { endpoint } from '../sdk-fetch.ts'
import { effortFor } from './levels.ts'
import { type Connection, headersFor, type Protocol } from './protocol.ts'

const NAME = 'openaiCompatible'

/** OpenAI's reasoning models refuse `max_tokens`, the only name that some other servers know. */
const TAKES_COMPLETION_TOKENS = /^(gpt-[5-9]|o\d)/

interface Chunk {
  choices?: { delta?: { reasoning?: string; reasoning_content?: string; reasoning_details?: JSONObject[] } }[]
}

/** Routers stream signed reasoning in pieces, and want each block back whole. */
function joinDetail(details: JSONObject[], piece: JSONObject): void {
  const last = details.at(-1)
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text'
  if (!last || last.type !== piece.type || last.index !== piece.index || piece.type === 'reasoning.encrypted') {
    details.push({ ...piece })
    return
  }
  last[field] = `${last[field] ?? ''}${piece[field] ?? ''}`
  if (piece.signature) last.signature = piece.signature
}

/** Keeps the reasoning fields that the SDK reads past. */
const metadataExtractor: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: JSONObject[] = []
    const kept: JSONObject = {}
    return {
      processChunk(chunk) {
        const delta = (chunk as Chunk).choices?.[0]?.delta
        if (delta?.reasoning && !delta.reasoning_content) kept.reasoning = true
        for (const piece of delta?.reasoning_details ?? []) joinDetail(details, piece)
        if (details.length > 0) kept.reasoning_details = details
      },
      buildMetadata: () => ({ kept }),
    }
  },
}

/** The SDK always returns reasoning as `reasoning_content`, which servers that call it `reasoning` may refuse. */
function underItsOwnName({ reasoning, ...message }: JSONObject): JSONObject {
  if (!reasoning) return message
  return { ...message, reasoning: message.reasoning_content, reasoning_content: undefined }
}

/** DeepSeek has its own switch for thinking, and wants reasoning on every reply, even one that had none. */
function deepSeekFields(body: JSONObject): JSONObject {
  return {
    ...(body.reasoning_effort === 'none' && { reasoning_effort: undefined, thinking: { type: 'disabled' } }),
    messages: (body.messages as JSONObject[]).map((message) =>
      message.role === 'assistant' ? { reasoning_content: '', ...message } : message,
    ),
  }
}

export function connect(connection: Connection): Protocol {
  const { apiKey, reasoning, body } = connection
  const { id, provider } = connection.model
  const isRoutedClaude = provider.catalog === 'openrouter' && id.includes('anthropic/')
  const client = createOpenAICompatible({
    name: NAME,
    ...endpoint(provider.base_url ?? 'https://api.openai.com/v1', body),
    apiKey,
    headers: headersFor(connection),
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor,
    transformRequestBody: (body) => ({
      ...body,
      messages: body.messages.map(underItsOwnName),
      ...(TAKES_COMPLETION_TOKENS.test(id) && { max_tokens: undefined, max_completion_tokens: body.max_tokens }),
      ...(isRoutedClaude && { cache_control: { type: 'ephemeral' } }),
      ...(provider.catalog === 'deepseek' && deepSeekFields(body)),
    }),
  })
  return {
    model: client.chatModel(id),
    options: reasoning === 'default' ? {} : { [NAME]: { reasoningEffort: effortFor(id, reasoning) } },
    mayWriteTags: true,
    keepOfCall: (metadata) => ({ google: metadata[NAME] ?? {} }),
    keepOfReply: ({ kept = {} }) => (Object.keys(kept).length > 0 ? { [NAME]: kept } : undefined),
  }
}
