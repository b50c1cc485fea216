// A request in which the provider searches the web. Its reply is one text, which ends with the pages that were found.
import { ReadableStream } from 'node:stream/web'
import type { LanguageModelV3ProviderTool, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import { UsageError } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import { wireApi } from '../cloud/apis.ts'
import type { Model } from '../resolve.ts'
import { protocolFor } from './index.ts'
import type { Connection, Protocol } from './protocol.ts'

const MAX_SEARCHES = 5
const MAX_SOURCES = 20

const TOOLS: Record<string, LanguageModelV3ProviderTool> = {
  anthropic: {
    type: 'provider',
    id: 'anthropic.web_search_20250305',
    name: 'web_search',
    args: { maxUses: MAX_SEARCHES },
  },
  'openai-responses': { type: 'provider', id: 'openai.web_search', name: 'web_search', args: {} },
  google: { type: 'provider', id: 'google.google_search', name: 'google_search', args: {} },
}

interface Source {
  url: string
  title?: string
}

interface ChatChunk {
  choices?: { delta?: { annotations?: { url_citation?: Source }[] } }[]
}

function sourcesIn(part: LanguageModelV3StreamPart): Source[] {
  if (part.type === 'source' && part.sourceType === 'url') return [part]
  // The SDK reads past OpenRouter's citations.
  const chunk: ChatChunk = part.type === 'raw' ? Object(part.rawValue) : {}
  return chunk.choices?.[0]?.delta?.annotations?.flatMap(({ url_citation }) => url_citation ?? []) ?? []
}

function footer(sources: Map<string, string>, failure?: string): string {
  const lines = [...sources].map(([url, title]) => `- ${title ? `${oneLine(title, 200)}: ` : ''}${url}`)
  const list = lines.length > 0 ? `Sources:\n${lines.join('\n')}` : '[The provider named no source for this answer.]'
  return `\n\n${list}${failure ? `\n[A search failed: ${failure}.]` : ''}`
}

async function* asOneText(parts: AsyncIterable<LanguageModelV3StreamPart>): AsyncGenerator<LanguageModelV3StreamPart> {
  const sources = new Map<string, string>()
  const say = (delta: string): LanguageModelV3StreamPart => ({ type: 'text-delta', id: 'answer', delta })
  let failure: string | undefined
  for await (const part of parts) {
    for (const { url, title = '' } of sourcesIn(part)) if (sources.size < MAX_SOURCES) sources.set(url, title)
    if (part.type === 'tool-result' && part.isError) failure = Object(part.result).errorCode ?? 'no cause was given'
    if (part.type === 'tool-result') yield say('\n\n')
    if (part.type === 'finish') yield say(footer(sources, failure))
    // Claude begins a new text at each citation, even within a sentence. The calls are the provider's own to run.
    if (part.type === 'text-delta') yield say(part.delta)
    else if (!/^(text|tool)-/.test(part.type)) yield part
  }
}

function toolOf({ id, ref, provider }: Model): LanguageModelV3ProviderTool {
  const tool = provider.api === 'bedrock' ? undefined : TOOLS[wireApi(provider.api, id) ?? '']
  if (tool) return tool
  throw new UsageError(
    `${ref} has no web search of its own; use a model of Anthropic, OpenAI, Google or OpenRouter, or a search service.`,
  )
}

export async function searchingProtocolFor(wanted: Omit<Connection, 'refused'>): Promise<Protocol> {
  const { api, catalog } = wanted.model.provider
  const isRouted = catalog === 'openrouter' && api === 'openai-chat'
  const tools = isRouted ? [] : [toolOf(wanted.model)]
  const body = isRouted ? { ...wanted.body, tools: [{ type: 'openrouter:web_search' }] } : wanted.body
  const protocol = await protocolFor({ ...wanted, body })
  return {
    ...protocol,
    model: {
      async doStream(call) {
        const response = await protocol.model.doStream({ ...call, tools })
        return { ...response, stream: ReadableStream.from(asOneText(response.stream)) as typeof response.stream }
      },
    },
  }
}
