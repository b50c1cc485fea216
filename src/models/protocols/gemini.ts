// How Gemini is asked, wherever it is served.
import type { JSONObject } from '@ai-sdk/provider'
import type { Reasoning } from '../../settings/settings.ts'
import { type Protocol, THINKING_BUDGETS } from './protocol.ts'

/** Gemini 2 takes a budget of tokens. Later models take a level, and cannot stop thinking altogether. */
function thinkingConfig(id: string, reasoning: Exclude<Reasoning, 'default'>): JSONObject {
  const takesBudget = id.includes('gemini-2')
  if (reasoning === 'off')
    return takesBudget ? { thinkingBudget: id.includes('pro') ? 128 : 0 } : { thinkingLevel: 'low' }
  const amount = takesBudget ? { thinkingBudget: THINKING_BUDGETS[reasoning] } : { thinkingLevel: reasoning }
  return { ...amount, includeThoughts: true }
}

export const forGemini = (id: string, reasoning: Reasoning): Omit<Protocol, 'model'> => ({
  options: { google: reasoning === 'default' ? {} : { thinkingConfig: thinkingConfig(id, reasoning) } },
})
