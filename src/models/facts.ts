import type { LanguageModelV3Usage } from '@ai-sdk/provider'
import { savedPlan, usesPlan } from '../auth/saved.ts'
import type { Usage } from '../core/types.ts'
import type { Provider } from '../settings/settings.ts'
import { isLoopback } from '../system/http.ts'
import { type CatalogModel, catalogId, catalogModels, isCatalogFresh, type Price } from './catalog.ts'
import { isClaude, wireApi } from './cloud/apis.ts'
import type { Key, Model } from './resolve.ts'
import type { WindowServer } from './windows.ts'

interface Tokens {
  input_tokens: number
  output_tokens: number
  cache_read_tokens: number
  cache_write_tokens: number
}

const NO_TOKENS: Tokens = { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 }

/** What the bundled data says of a model. */
interface Listed {
  cost?: number
  price?: Price
  window?: number
  priceStep?: number
}

/** What the downloaded catalog says of a model. Vertex's ids end in a version, which may be left out. */
function downloaded({ id, provider }: Model): CatalogModel | undefined {
  const models = catalogModels(provider)
  return models.get(id) ?? models.get(`${id}@default`)
}

async function lookUp({ id, provider }: Model, tokens: Tokens): Promise<Listed> {
  const providerId = catalogId(provider)
  if (!providerId) return {}
  const { calcPrice } = await import('@pydantic/genai-prices')
  try {
    const found = calcPrice({ ...tokens }, id, { providerId })
    const price = found?.model_price.input_mtok
    const dearer = typeof price === 'object' ? price.tiers.find((tier) => tier.price > price.base) : undefined
    const { output_mtok, cache_read_mtok, cache_write_mtok } = found?.model_price ?? {}
    const [input, output, cache_read, cache_write] = [price, output_mtok, cache_read_mtok, cache_write_mtok].map(
      (each) => (typeof each === 'object' ? each.base : each),
    )
    return {
      cost: found?.total_price,
      price: found ? { input: input ?? 0, output: output ?? 0, cache_read, cache_write } : undefined,
      window: found?.model.context_window,
      priceStep: dearer?.start,
    }
  } catch {
    // It throws on token counts that contradict each other, and then there is no honest price.
    return {}
  }
}

/** The size of request, in tokens, past which the model's input costs more. */
export async function priceStep(model: Model): Promise<number | undefined> {
  if (model.declared.cost) return undefined
  const { cost, steps } = downloaded(model) ?? {}
  return cost ? steps?.find(({ input }) => input > cost.input)?.over : (await lookUp(model, NO_TOKENS)).priceStep
}

/** The price below any step. */
export const priceOf = async (model: Model): Promise<Price | undefined> =>
  usesPlan(model.provider)
    ? undefined
    : (model.declared.cost ?? downloaded(model)?.cost ?? (await lookUp(model, NO_TOKENS)).price)

export const takesImages = (model: Model): boolean =>
  model.provider.api !== 'local' && (model.declared.images ?? downloaded(model)?.images ?? true)

/** The most that the embedded engine is asked for, unless the config says otherwise. */
export const LOCAL_WINDOW = 32_768

/** What the embedded engine or a server gave each model, by ref. */
export const measuredWindows = new Map<string, number>()

export const contextWindow = async (model: Model): Promise<number | undefined> =>
  measuredWindows.get(model.ref) ??
  model.declared.context_window ??
  savedPlan(model.provider).models?.find(({ id }) => id === model.id)?.context_window ??
  (model.provider.api === 'local' ? LOCAL_WINDOW : downloaded(model)?.context_window) ??
  (await lookUp(model, NO_TOKENS)).window

/** Whether a newer catalog could have the model. One from today would be fetched again for nothing. */
export const mayBeInNewCatalog = ({ provider }: Model): boolean =>
  catalogId(provider) !== undefined && provider.api !== 'local' && !usesPlan(provider) && !isCatalogFresh()

/** Whether a hosted model lacks a window or a price that an update could bring. OpenRouter tells both itself. */
export async function needsNewCatalog(model: Model): Promise<boolean> {
  const { base_url, catalog } = model.provider
  const isHere = base_url && URL.canParse(base_url) && isLoopback(new URL(base_url).hostname)
  if (isHere || catalog === 'openrouter' || !mayBeInNewCatalog(model)) return false
  return !((await contextWindow(model)) && (await priceOf(model)))
}

/** An overflow can only show that the window is smaller than was thought. */
export async function learnWindow(model: Model, named: number): Promise<void> {
  measuredWindows.set(model.ref, Math.min(named, (await contextWindow(model)) ?? named))
}

const askedWindows = new Set<string>()

export function windowServer({ name, catalog, base_url = '' }: Provider): WindowServer | undefined {
  if (catalog === 'openrouter') return catalog
  if (name === 'ollama' || name === 'llamacpp') return name
  return base_url.includes(':11434/') ? 'ollama' : undefined
}

/** Asks once for a window that is not known. It comes after a reply, since Ollama knows only of a loaded model. */
export async function findWindow(model: Model, key: Key, signal: AbortSignal): Promise<void> {
  const server = windowServer(model.provider)
  if (!server || askedWindows.has(model.ref) || (await contextWindow(model))) return
  const window = await (await import('./windows.ts')).askWindow(server, model, key, signal)
  if (!signal.aborted) askedWindows.add(model.ref)
  if (window) measuredWindows.set(model.ref, window)
}

/** Room for reasoning and a long edit, without taking most of a window. */
const AMPLE_OUTPUT = 32_768

/** Left unset, the limit is a few thousand tokens at Groq, and for a model that Anthropic's SDK does not know. */
function defaultOutput(model: Model): number | undefined {
  const { id, provider } = model
  if (provider.catalog === 'groq') return Math.min(AMPLE_OUTPUT, downloaded(model)?.max_output ?? AMPLE_OUTPUT)
  const most = wireApi(provider.api, id) === 'anthropic' ? downloaded(model)?.max_output : undefined
  return most && !isClaude(id) ? Math.min(AMPLE_OUTPUT, most) : most
}

/** The limits on output that providers named when asked for more, by ref. */
export const outputCaps = new Map<string, number>()

export function outputLimit(model: Model): number | undefined {
  const wanted = model.declared.max_output ?? defaultOutput(model)
  const cap = outputCaps.get(model.ref)
  return cap ? Math.min(cap, wanted ?? cap) : wanted
}

const NOT_FOR_CHAT = /embed|tts|audio|image|whisper|realtime|live|transcribe|moderation|guard|search|^ft:/

/** Newest first. */
async function currentModels(provider: Provider): Promise<{ id: string }[]> {
  if (!provider.catalog) return []
  const saved = [...catalogModels(provider).values()]
  if (saved.length > 0) return saved.filter(({ suggested }) => suggested)
  const bundled = (await import('@pydantic/genai-prices')).findProvider({ providerId: provider.catalog })?.models ?? []
  return bundled.filter((model) => model.context_window && !model.deprecated).reverse()
}

/** The ids that the config and the catalog know for a provider. */
export async function knownModels(provider: Provider): Promise<string[]> {
  const { models = [], default_model } = provider
  const offered = savedPlan(provider).models
  if (offered) return [...new Set([...offered, ...models].map(({ id }) => id))]
  const current = (await currentModels(provider)).filter(({ id }) => !NOT_FOR_CHAT.test(id))
  return [...new Set([default_model ?? [], [...models, ...current].map(({ id }) => id)].flat())]
}

async function costOf(model: Model, tokens: Tokens): Promise<number | null> {
  if (usesPlan(model.provider)) return null
  const { cost, steps } = downloaded(model) ?? {}
  const price = model.declared.cost ?? steps?.findLast(({ over }) => tokens.input_tokens > over) ?? cost
  if (!price) return (await lookUp(model, tokens)).cost ?? null
  const fresh = tokens.input_tokens - tokens.cache_read_tokens - tokens.cache_write_tokens
  const perMillion =
    fresh * price.input +
    tokens.cache_read_tokens * (price.cache_read ?? price.input) +
    tokens.cache_write_tokens * (price.cache_write ?? price.input) +
    tokens.output_tokens * price.output
  return perMillion / 1e6
}

const whole = (value: unknown): number => (typeof value === 'number' && value > 0 ? Math.round(value) : 0)

/** The fields of a Chat Completions usage that the SDK passes on unread. */
interface ChatUsage {
  cost?: unknown
  is_byok?: boolean
  cost_details?: { upstream_inference_cost?: number | null }
  prompt_tokens_details?: { cache_write_tokens?: unknown }
}

/** OpenRouter's own figure. With the user's key for the upstream provider, `cost` is only the router's fee. */
function billedCost({ provider, declared }: Model, { cost, is_byok, cost_details }: ChatUsage): number | undefined {
  if (provider.catalog !== 'openrouter' || declared.cost || typeof cost !== 'number') return undefined
  return cost + ((is_byok && cost_details?.upstream_inference_cost) || 0)
}

/** What the provider reported, or undefined. The SDK's input total already counts cached tokens exactly once. */
export async function reportedUsage(model: Model, reported: LanguageModelV3Usage): Promise<Usage | undefined> {
  const { inputTokens, outputTokens, raw } = reported
  const input = whole(inputTokens.total)
  // Some servers leave reasoning out of the output figure, but not out of the total.
  const output = Math.max(whole(outputTokens.total), whole(raw?.total_tokens) - input)
  if (input + output === 0) return undefined
  const cached = Math.min(input, whole(inputTokens.cacheRead) || whole(raw?.prompt_cache_hit_tokens))
  const chatUsage: ChatUsage = raw ?? {}
  const tokens = {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cached,
    cache_write_tokens: whole(inputTokens.cacheWrite ?? chatUsage.prompt_tokens_details?.cache_write_tokens),
  }
  const cost = billedCost(model, chatUsage) ?? (await costOf(model, tokens))
  return { input, output, cached, cost, estimated: false }
}

export async function estimatedUsage(model: Model, input: number, output: number): Promise<Usage> {
  const cost = await costOf(model, { ...NO_TOKENS, input_tokens: input, output_tokens: output })
  return { input, output, cached: 0, cost, estimated: true }
}
