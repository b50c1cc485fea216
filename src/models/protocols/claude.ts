// How Claude is asked, wherever it is served.
import type { AnthropicLanguageModelOptions } from '@ai-sdk/anthropic'
import type { Reasoning } from '../../settings/settings.ts'
import { bindsReasoning } from '../bound-reasoning.ts'
import { THINKING_BUDGETS } from './levels.ts'
import type { Connection, Protocol } from './protocol.ts'
import { strictTool } from './tools.ts'

/** Models that choose how long to think, and take an effort in place of a budget. */
const ADAPTIVE = /claude-(fable|[a-z]+-(4-[6-9](?!\d)|[5-9]))/
const TAKES_STRICT = /claude-[a-z]+-(4-[5-9](?!\d)|[5-9])/

function thinkingOptions(id: string, reasoning: Reasoning): Pick<AnthropicLanguageModelOptions, 'thinking' | 'effort'> {
  // Without a summary, the notes that these models write between tool calls arrive empty.
  const adaptive = { type: 'adaptive', display: 'summarized' } as const
  if (bindsReasoning(id)) {
    // The binding needs a type beside it, and the types that stop thinking take no binding.
    const thinking = { ...adaptive, blockBinding: { prefixMismatchBehavior: 'drop_block' } } as const
    return reasoning === 'default' ? { thinking } : { thinking, effort: reasoning === 'off' ? 'low' : reasoning }
  }
  if (reasoning === 'default') return ADAPTIVE.test(id) ? { thinking: adaptive } : {}
  if (reasoning === 'off') return { thinking: { type: 'disabled' } }
  if (ADAPTIVE.test(id)) return { thinking: adaptive, effort: reasoning }
  return { thinking: { type: 'enabled', budgetTokens: THINKING_BUDGETS[reasoning] } }
}

export function forClaude({ model: { id, provider }, reasoning, refused }: Connection): Omit<Protocol, 'model'> {
  // Vertex has no strict tools, and Bedrock has them only for some models.
  const strict = provider.api === 'anthropic' && TAKES_STRICT.test(id) && !refused.includes('strict')
  return {
    options: { anthropic: thinkingOptions(id, reasoning) },
    extras: { strict },
    offer: (tool) => (strict ? strictTool(tool, 'omitted') : undefined),
    takesTextAfterResults: true,
    cacheMark: { anthropic: { cacheControl: { type: 'ephemeral' } } },
  }
}
