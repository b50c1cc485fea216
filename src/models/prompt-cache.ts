// What is known of each provider's prompt cache: how long an entry lives, and what using it costs.
import { isLoopback } from '../system/http.ts'
import type { Price } from './catalog.ts'
import { isClaude, wireApi } from './cloud/apis.ts'
import { priceOf } from './facts.ts'
import type { Model } from './resolve.ts'

const MINUTE_MS = 60_000
const HALF_HOUR_MODELS = /(^|\/)gpt-(5\.[6-9]|[6-9])/
/** These may keep an entry for a day, and promise nothing. */
const DAY_MODELS = /(^|\/)(gpt-(4\.1|5)|deepseek)/

/** How long an entry lives after its last use, where the provider promises that. */
export function cacheLifetimeMs({ id, provider, declared }: Model): number | undefined {
  const isAnthropic = isClaude(id) || wireApi(provider.api, id) === 'anthropic'
  const minutes = declared.cache_minutes ?? (isAnthropic ? 5 : HALF_HOUR_MODELS.test(id) ? 30 : undefined)
  return minutes && minutes * MINUTE_MS
}

/** After a pause this long, the entry can be taken to have gone. */
export const coldAfterMs = (model: Model): number =>
  cacheLifetimeMs(model) ?? (DAY_MODELS.test(model.id) ? 24 * 60 : 60) * MINUTE_MS

/** The price of a token that the cache holds, and of one that it does not. */
export const cachePrices = ({ input, cache_read = input, cache_write = input }: Price) => ({
  hit: cache_read,
  miss: cache_write,
})

/** Only the proportions matter. */
const USUAL_PRICE: Price = { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 }

/** A server on this machine is taken to be free, unless it stands in for a provider that is known. */
function isOnThisMachine(model: Model): boolean {
  const { api, base_url = '' } = model.provider
  if (api === 'local') return true
  return URL.canParse(base_url) && isLoopback(new URL(base_url).hostname) && !cacheLifetimeMs(model)
}

/** What to weigh a hit against a miss with. Absent for a model that costs nothing. */
export async function cacheWeights(model: Model): Promise<ReturnType<typeof cachePrices> | undefined> {
  const price = (await priceOf(model)) ?? (isOnThisMachine(model) ? undefined : USUAL_PRICE)
  return price?.input ? cachePrices(price) : undefined
}
