// Fetches a catalog in the format of models.dev, and saves the facts that Rille uses.
import * as z from 'zod'
import { causeOf } from '../core/errors.ts'
import { isObject } from '../core/json.ts'
import { withoutCredentials } from '../project/remote.ts'
import { getJson } from '../system/http.ts'
import { type CatalogModel, saveCatalog } from './catalog.ts'

const TIMEOUT_MS = 60_000
const MAX_BYTES = 50_000_000

const dollars = z.number().nonnegative()
const tokens = z.int().nonnegative()
const price = z.object({
  input: dollars,
  output: dollars,
  cache_read: dollars.optional(),
  cache_write: dollars.optional(),
})

const published = z.object({
  tool_call: z.boolean().optional(),
  status: z.string().optional(),
  release_date: z.string().default(''),
  modalities: z.object({ input: z.array(z.string()) }).optional(),
  limit: z.object({ context: tokens, input: tokens.optional(), output: tokens.optional() }),
  cost: price
    .extend({
      tiers: z.array(price.extend({ tier: z.object({ size: tokens }) })).optional(),
      context_over_200k: price.optional(),
    })
    .optional(),
})

function factsOf(id: string, model: z.infer<typeof published>): CatalogModel {
  const { limit, cost } = model
  // The older field is filled in even where the step is at another size.
  const steps =
    cost?.tiers?.map(({ tier, ...rates }) => ({ ...rates, over: tier.size })) ??
    (cost?.context_over_200k && [{ ...cost.context_over_200k, over: 200_000 }])
  return {
    id,
    // Some models keep part of their window for the reply. A limit of 0 is one that nobody knows.
    context_window: limit.input || limit.context || undefined,
    max_output: limit.output || undefined,
    cost: cost && price.parse(cost),
    steps: steps?.sort((a, b) => a.over - b.over),
    images: model.modalities?.input.includes('image'),
    suggested: model.tool_call !== false && model.status !== 'deprecated',
  }
}

const entriesIn = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : [])

/** One odd entry among thousands is left out, and does not hold the rest back. */
const modelsOf = (provider: unknown): CatalogModel[] =>
  entriesIn(Object(provider).models)
    .flatMap(([id, entry]) => {
      const { data } = published.safeParse(entry)
      return data && /^[!-~]+$/.test(id) ? { id, data } : []
    })
    .sort((a, b) => b.data.release_date.localeCompare(a.data.release_date))
    .map(({ id, data }) => factsOf(id, data))

export async function updateCatalog(
  address: string,
  signal: AbortSignal,
): Promise<{ providers: number; models: number }> {
  try {
    const catalog = await getJson(address, { signal, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES })
    const providers = entriesIn(catalog)
      .map(([id, provider]): [string, CatalogModel[]] => [id, modelsOf(provider)])
      .filter(([, models]) => models.length > 0)
    if (providers.length === 0) throw new Error('it has no models in the format of models.dev')
    saveCatalog(providers)
    return { providers: providers.length, models: providers.flatMap(([, models]) => models).length }
  } catch (error) {
    signal.throwIfAborted()
    const cause = causeOf(error).replace(/\.$/, '')
    throw new Error(`Cannot update the catalog from ${withoutCredentials(address)}: ${cause}. Nothing was changed.`)
  }
}
