// The level of reasoning that a model is asked for.
import type { Reasoning } from '../../settings/settings.ts'
import type { Model } from '../resolve.ts'

/** What stands in for a level that a model lacks. Every chain ends in `default`, which names no level. */
const NEAREST = { max: 'xhigh', xhigh: 'high', off: 'low', low: 'medium', medium: 'high', high: 'default' } as const

/** The models known to lack a level, under their makers' ids or a router's. Others show it by a refusal. */
const LACKS: Partial<Record<Reasoning, RegExp>> = {
  max: /gpt-(oss|5(\.[1-5])?(?![.\d]))|(^|\/)o\d|gemini/,
  xhigh: /gpt-(oss|5(\.1)?(?![.\d]))|(^|\/)o\d|gemini-(?!4-(hydrogen|neon))|claude-[a-z]+-4[.-]6|deepseek/,
}

/** Models that think only when they are asked to, and the level that their makers suggest. */
const THINKS_IF_ASKED: [RegExp, Reasoning][] = [
  [/claude-[a-z]+-4[.-][6-9](?!\d)/, 'high'],
  [/claude-(3[.-]7|[a-z]+-4)|gpt-5\.[1-4](?!\d|-(chat|pro))|gemini-2\.5-flash-lite/, 'medium'],
]

export function levelFor({ id, provider }: Model, wanted: Reasoning, refused: readonly string[]): Reasoning {
  // Over Chat Completions, OpenAI refuses tools together with reasoning, and other servers have names of their own for it.
  const mayAsk = wanted === 'default' && (provider.api !== 'openai-chat' || provider.catalog === 'openrouter')
  let level = (mayAsk && THINKS_IF_ASKED.find(([models]) => models.test(id))?.[1]) || wanted
  while (level !== 'default' && (refused.includes(level) || LACKS[level]?.test(id))) level = NEAREST[level]
  return level
}

/** No budget is larger than the most that every model with a budget takes. */
export const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 24_576, xhigh: 24_576, max: 24_576 }

/** Models that refuse an effort of `none`. */
const ALWAYS_REASONS =
  /gpt-(oss|5(-|$)|(?!6-(sol|luna)|6\.1-terra)[6-9])|(^|\/)o\d|gemini-([3-9]|2\.5-pro)|claude-(fable|(opus|sonnet)-5[.-][5-9])/

/** A level as both of OpenAI's protocols name it. */
export function effortFor(id: string, reasoning: Exclude<Reasoning, 'default'>): string {
  if (reasoning !== 'off') return reasoning
  return ALWAYS_REASONS.test(id) ? 'low' : 'none'
}
