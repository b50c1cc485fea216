// Where a session's money went, and what trimming saved.
import { WORK_KINDS } from '../../core/enums.ts'
import { addUsage, NO_USAGE } from '../../core/messages.ts'
import type { Price } from '../../models/catalog.ts'
import { priceOf } from '../../models/facts.ts'
import { cachePrices } from '../../models/prompt-cache.ts'
import { resolveModel } from '../../models/resolve.ts'
import { MAIN_AGENT, type UsageRecord } from '../../store/records.ts'
import { attempt } from '../../system/attempt.ts'
import type { Call } from './action.ts'

type Work = (typeof WORK_KINDS)[number]

interface Spending {
  work: { kind: Work; requests: number; cost?: number }[]
  costs?: { cache_reads: number; new_input: number; output: number }
  trimmed_tokens: number
  trimming_saved?: number
}

function workOf({ agent, purpose }: UsageRecord): Work {
  if (agent) return agent === MAIN_AGENT ? 'steps' : 'sub_agents'
  return purpose === 'warm' ? 'warming' : purpose === 'summary' ? 'summaries' : 'other'
}

/** In dollars. */
function split({ usage, rebuilt, trimmed = 0 }: UsageRecord, price: Price) {
  const { hit, miss } = cachePrices(price)
  const [cost, uncached] = [usage.cost ?? 0, usage.input - usage.cached]
  const [reads, output] = [usage.cached * hit, usage.output * price.output]
  // A request may have been charged at another tier than the listed one, and its parts still have to add up.
  const [least = 0, most = 0] = [miss, price.input].map((each) => cost / (reads + output + uncached * each || 1))
  const scale = Math.min(Math.max(1e-6, least), most)
  const wouldHaveMissed = rebuilt !== undefined && rebuilt !== 'trim'
  const rebuilding = rebuilt === 'trim' ? uncached * (miss - hit) : 0
  return {
    cache_reads: scale * reads,
    new_input: cost - scale * (reads + output),
    output: scale * output,
    saved: scale * (trimmed * (wouldHaveMissed ? miss : hit) - rebuilding),
  }
}

export async function spending({ agents: { log }, config }: Call): Promise<Spending> {
  const { requests } = log
  const work = WORK_KINDS.flatMap((kind) => {
    const usages = requests.filter((request) => workOf(request) === kind).map(({ usage }) => usage)
    return usages.length > 0
      ? { kind, requests: usages.length, cost: usages.reduce(addUsage, NO_USAGE).cost ?? undefined }
      : []
  })
  const trimmed_tokens = requests.reduce((sum, { trimmed = 0 }) => sum + trimmed, 0)

  const prices = new Map<string | undefined, Price | undefined>()
  for (const ref of new Set(requests.map(({ model }) => model))) {
    const model = ref && attempt(() => resolveModel(ref, config.settings.providers))
    prices.set(ref, model ? await priceOf(model) : undefined)
  }
  const parts = requests.flatMap((request) => {
    const price = prices.get(request.model)
    return price ? split(request, price) : []
  })
  if (!log.usage.cost || parts.length < requests.length) return { work, trimmed_tokens }
  const total = (name: keyof (typeof parts)[number]): number => parts.reduce((sum, part) => sum + part[name], 0)
  const costs = { cache_reads: total('cache_reads'), new_input: total('new_input'), output: total('output') }
  return { work, costs, trimmed_tokens, trimming_saved: total('saved') }
}
