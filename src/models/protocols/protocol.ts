import type {
  LanguageModelV3,
  LanguageModelV3FunctionTool,
  LanguageModelV3ProviderTool,
  SharedV3ProviderMetadata,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider'
import type { Args } from '../../core/types.ts'
import type { Reasoning } from '../../settings/settings.ts'
import type { Model } from '../resolve.ts'
import type { OfferedTool } from './tools.ts'

/** What a request can do without, if its provider refuses it. */
export type Setting = 'summaries' | 'grammar' | 'strict' | Reasoning

export interface Connection {
  model: Model
  apiKey?: string
  reasoning: Reasoning
  refused: readonly Setting[]
  /** Groups the requests that share a prefix, for providers that route their cache by it. */
  cacheKey: string
  /** Fields to add to each request. */
  body?: Args
}

/** What differs between one wire protocol and the next. */
export interface Protocol {
  model: Pick<LanguageModelV3, 'doStream'>
  options: SharedV3ProviderOptions
  /** A tool in the protocol's own form. Without one, the tool goes as it is. */
  offer?(tool: OfferedTool): LanguageModelV3FunctionTool | LanguageModelV3ProviderTool | undefined
  /** The level that its requests ask for. */
  level?: Reasoning
  /** Which of the other settings they have. */
  extras?: Partial<Record<Setting, boolean>>
  /** Put on the messages that end a prefix worth caching. */
  cacheMark?: SharedV3ProviderOptions
  /** The user's text may come straight after tool results. Elsewhere, strict servers want the model to speak first. */
  takesTextAfterResults?: boolean
  /** Reasoning and calls may come as tags in the text. */
  mayWriteTags?: boolean
  /** What to store of a tool call's metadata, in the form the SDK wants it back. */
  keepOfCall?(metadata: SharedV3ProviderMetadata): SharedV3ProviderOptions
  /** What to store with the whole reply, to be sent back with it. */
  keepOfReply?(metadata: SharedV3ProviderMetadata): SharedV3ProviderOptions | undefined
}

/** The provider's headers, after those that keep a session on the server that holds its cache. */
export const headersFor = ({ model: { provider }, cacheKey }: Connection): Record<string, string> => ({
  ...(provider.catalog === 'openrouter' && { 'x-session-id': cacheKey }),
  ...(provider.api === 'openai-responses' && { 'session-id': cacheKey, 'x-client-request-id': cacheKey }),
  ...provider.headers,
})

/** Given no key, the SDK would send one from the environment to whatever server this is. */
export const NO_KEY = 'none'
