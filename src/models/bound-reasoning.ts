// The newest Claude models refuse reasoning that was signed before the start of the conversation was rewritten.
import type { Message } from '../core/types.ts'
import type { Model } from './resolve.ts'

const BINDS = /claude-(fable-(5[-.]\d(?!\d)|[6-9])|(opus|sonnet|haiku)-(5[-.][5-9](?!\d)|[6-9]))/

export const bindsReasoning = (id: string): boolean => BINDS.test(id)

/** Anthropic's own protocol can ask for such reasoning to be dropped. Through a router, Rille has to leave it out. */
export function withoutStaleReasoning(messages: readonly Message[], upTo: number, model: Model): readonly Message[] {
  if (upTo === 0 || model.provider.api !== 'openai-chat' || !bindsReasoning(model.id)) return messages
  // A reply by no model goes out with no reasoning or signatures.
  return messages.map((each, index) =>
    index < upTo && each.role === 'assistant' ? { ...each, model: undefined } : each,
  )
}
