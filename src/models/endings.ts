// What a provider's stop reason means. The SDK takes some that it does not know for ordinary ends.
import type { LanguageModelV3FinishReason } from '@ai-sdk/provider'

/** After `broken` another attempt may do better. `abnormal` is every reason that is not known to be one of the others. */
export type Ending = 'normal' | 'length' | 'overflow' | 'filtered' | 'broken' | 'abnormal'

/** In lower case, and for all protocols together, since a proxy may pass on the words of the provider behind it. */
const REASONS: [Ending, string[]][] = [
  ['normal', ['stop', 'end_turn', 'stop_sequence', 'tool_calls', 'tool_call', 'tool_use', 'function_call']],
  // Servers for open models
  ['normal', ['eos', 'eos_token', 'end', 'complete', 'completed']],
  ['length', ['length', 'max_tokens', 'max_output_tokens', 'model_length']],
  ['filtered', ['content_filter', 'refusal', 'safety', 'sensitive', 'model_armor']],
  ['filtered', ['image_prohibited_content', 'image_recitation']],
  // The server gave up.
  ['broken', ['error', 'abort', 'aborted', 'network_error', 'insufficient_system_resource', 'incomplete', 'other']],
  // The model wrote what the server could not use.
  ['broken', ['malformed_response', 'malformed_function_call', 'malformed_model_output', 'malformed_tool_use']],
  ['broken', ['unexpected_tool_call', 'too_many_tool_calls']],
]

export function endingOf({ unified, raw }: LanguageModelV3FinishReason): Ending {
  if (raw === 'model_context_window_exceeded') return 'overflow'
  if (unified === 'length') return 'length'
  if (unified === 'content-filter') return 'filtered'
  if (unified === 'error') return 'broken'
  // The Responses API names no reason for a normal end. Elsewhere, a stream without one has merely stopped.
  if (raw === undefined) return unified === 'other' ? 'broken' : 'normal'
  return REASONS.find(([, reasons]) => reasons.includes(raw.toLowerCase()))?.[0] ?? 'abnormal'
}

interface Chunk {
  type?: unknown
  choices?: { finish_reason?: unknown }[]
}

/**
 * The reason in an event, for the two cases in which the SDK ends up with none: a response is incomplete and does not
 * say why, or a chat server follows its reason with an empty one.
 */
export function reasonIn(chunk: unknown): string | undefined {
  const { type, choices }: Chunk = Object(chunk)
  const reason = type === 'response.incomplete' ? 'incomplete' : choices?.[0]?.finish_reason
  return typeof reason === 'string' && reason !== '' ? reason : undefined
}
