import type { LanguageModelV3, SharedV3ProviderMetadata, SharedV3ProviderOptions } from '@ai-sdk/provider'
import type { Args } from '../../core/types.ts'
import type { Reasoning } from '../../settings/settings.ts'
import type { Model } from '../resolve.ts'

export interface Connection {
  model: Model
  apiKey?: string
  reasoning: Reasoning
  /** Groups the requests that share a prefix, for providers that route their cache by it. */
  cacheKey: string
  /** Fields to add to each request. */
  body?: Args
}

/** What differs between one wire protocol and the next. */
export interface Protocol {
  model: Pick<LanguageModelV3, 'doStream'>
  options: SharedV3ProviderOptions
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

export const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 24_576 }

/** Models that refuse an effort of `none`, under their makers' ids or a router's. */
const ALWAYS_REASONS =
  /gpt-(oss|5(-|$)|6-astra|6\.1-sol)|(^|\/)o\d|gemini-(3|2\.5-pro)|claude-(fable|(opus|sonnet)-5[.-][5-9])/

/** A level as both of OpenAI's protocols name it. */
export function effortFor(id: string, reasoning: Exclude<Reasoning, 'default'>): string {
  if (reasoning !== 'off') return reasoning
  return ALWAYS_REASONS.test(id) ? 'low' : 'none'
}

/** Given no key, the SDK would send one from the environment to whatever server this is. */
export const NO_KEY = 'none'
