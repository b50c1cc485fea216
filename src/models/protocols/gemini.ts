// How Gemini is asked, wherever it is served.
import type { JSONObject } from '@ai-sdk/provider'
import type { Reasoning } from '../../settings/settings.ts'
import { THINKING_BUDGETS } from './levels.ts'
import type { Connection, Protocol } from './protocol.ts'

const THINKS = /gemini-(2\.5|[3-9]|.*latest)/

/** Gemini 2 takes a budget of tokens. Later models take a level, and cannot stop thinking altogether. */
function thinkingConfig(id: string, reasoning: Exclude<Reasoning, 'default'>): JSONObject {
  const takesBudget = id.includes('gemini-2')
  if (reasoning === 'off')
    return takesBudget ? { thinkingBudget: id.includes('pro') ? 128 : 0 } : { thinkingLevel: 'low' }
  if (takesBudget) return { thinkingBudget: THINKING_BUDGETS[reasoning] }
  return { thinkingLevel: reasoning === 'max' ? 'xhigh' : reasoning }
}

export function forGemini({ model: { id }, reasoning, refused }: Connection): Omit<Protocol, 'model'> {
  const thinks = reasoning === 'default' ? THINKS.test(id) : reasoning !== 'off'
  const summaries = thinks && !refused.includes('summaries')
  const config = {
    ...(reasoning !== 'default' && thinkingConfig(id, reasoning)),
    ...(summaries && { includeThoughts: true }),
  }
  return {
    options: { google: Object.keys(config).length > 0 ? { thinkingConfig: config } : {} },
    extras: { summaries },
  }
}
