// A provider's own structured output.
import type { JSONSchema7, LanguageModelV3CallOptions, SharedV3ProviderOptions } from '@ai-sdk/provider'
import type { Args } from '../core/types.ts'
import type { Api } from '../settings/settings.ts'
import type { ModelError } from './failures.ts'
import type { Model } from './resolve.ts'

export interface ReplyFormat {
  responseFormat: LanguageModelV3CallOptions['responseFormat']
  providerOptions: SharedV3ProviderOptions
  /** Whether this failure may be the schema's doing. */
  mayHaveCaused(failure: ModelError): boolean
  /** Called once a request has been accepted: with the schema, or else without it after this refusal. */
  onAccepted(refusal?: string): void
}

const OPENAI = /(^|\/)(gpt-(?!oss|3)|o\d|codex)/

/**
 * By protocol, the models that still call tools under a schema. Servers such as vLLM and Ollama hold every token to it,
 * so their models would answer without having looked at anything.
 */
const CALLS_TOOLS: Partial<Record<Api, RegExp>> = {
  anthropic: /claude/,
  'openai-responses': OPENAI,
  'openai-chat': OPENAI,
  google: /gemini-([3-9]|\d\d)/,
}

/** Every part of a schema that describes an object. */
function objectsIn(node: unknown): JSONSchema7[] {
  if (typeof node !== 'object' || node === null) return []
  const own = [(node as JSONSchema7).type].flat().includes('object') ? [node] : []
  return [...own, ...Object.values(node).flatMap(objectsIn)]
}

/** Providers allow only the keys that are listed, and an empty map would pass Rille's check. */
const isMap = ({ properties, additionalProperties, patternProperties }: JSONSchema7): boolean =>
  Boolean(additionalProperties || patternProperties) || (!properties && additionalProperties !== false)

/** OpenAI refuses any other in its strict mode. */
const isClosed = ({ properties = {}, required = [], additionalProperties }: JSONSchema7): boolean =>
  additionalProperties === false && Object.keys(properties).every((name) => required.includes(name))

/** Undefined where the provider has none, or it would get in the way. */
export function replyFormat(
  { id, provider }: Model,
  schema: Args,
  hasTools: boolean,
): Omit<ReplyFormat, 'onAccepted'> | undefined {
  const models = CALLS_TOOLS[provider.api]
  const objects = objectsIn(schema)
  if (!models || (hasTools && !models.test(id)) || schema.type !== 'object' || objects.some(isMap)) return undefined
  const strict = { strictJsonSchema: objects.every(isClosed) }
  return {
    responseFormat: { type: 'json', schema },
    // Otherwise the SDK may add a tool of its own to Anthropic's, and force a call at every step.
    providerOptions: { anthropic: { structuredOutputMode: 'outputFormat' }, openai: strict, openaiCompatible: strict },
    mayHaveCaused: ({ kind, details, message }) =>
      kind !== 'overflow' && (details.blame === 'unknown' || /schema|format|mime|grammar|json/i.test(message)),
  }
}
