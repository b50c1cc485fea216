// Asks a server which models it offers.
import type { Api, ModelFacts, Provider } from '../settings/settings.ts'
import { getJson } from '../system/http.ts'

const TIMEOUT_MS = 10_000
const MAX_PAGES = 20

interface Entry {
  id?: unknown
  name?: unknown
  supportedGenerationMethods?: string[]
  /** OpenRouter's, in dollars per token. */
  pricing?: { prompt?: string; completion?: string }
  [field: string]: unknown
}

interface Page {
  data?: Entry[]
  models?: Entry[]
  has_more?: boolean
  last_id?: string
  nextPageToken?: string
}

interface Listing {
  /** The address of the protocol's maker. */
  home: string
  query?: Record<string, string>
  headers(key?: string): Record<string, string>
  entries(page: Page): Entry[] | undefined
  /** The query that asks for the page after this one. */
  next?(page: Page): Record<string, string> | undefined
}

const OPENAI: Listing = {
  home: 'https://api.openai.com/v1',
  headers: (key) => ({ ...(key && { authorization: `Bearer ${key}` }) }),
  // Ollama has null for no models, and some servers send the bare list.
  entries: (page) => (Array.isArray(page) ? page : page.data === null ? [] : page.data),
}

const LISTINGS: Partial<Record<Api, Listing>> = {
  'openai-chat': OPENAI,
  'openai-responses': OPENAI,
  anthropic: {
    home: 'https://api.anthropic.com',
    query: { limit: '1000' },
    headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
    entries: ({ data }) => data,
    next: ({ has_more, last_id }) => (has_more && last_id ? { after_id: last_id } : undefined),
  },
  google: {
    home: 'https://generativelanguage.googleapis.com/v1beta',
    query: { pageSize: '1000' },
    headers: (key) => ({ ...(key && { 'x-goog-api-key': key }) }),
    entries: ({ models }) =>
      models
        ?.filter((model) => model.supportedGenerationMethods?.includes('generateContent') ?? true)
        .map((model) => ({ ...model, id: String(model.name).replace(/^models\//, '') })),
    next: ({ nextPageToken }) => (nextPageToken ? { pageToken: nextPageToken } : undefined),
  },
}

/** What Anthropic, Google, OpenRouter, Groq and vLLM call the window. */
const WINDOW_FIELDS = ['max_input_tokens', 'inputTokenLimit', 'context_length', 'context_window', 'max_model_len']

const perMillion = (perToken?: string): number => Number((Number.parseFloat(perToken ?? '') * 1e6).toPrecision(10))

function factsOf(entry: Entry): ModelFacts {
  const [input, output] = [perMillion(entry.pricing?.prompt), perMillion(entry.pricing?.completion)]
  return {
    id: String(entry.id),
    context_window: WINDOW_FIELDS.map((field) => Number(entry[field])).find((n) => Number.isInteger(n) && n > 0),
    cost: input >= 0 && output >= 0 ? { input, output } : undefined,
  }
}

/** Undefined for a protocol that has no list. Throws the bare cause. */
export async function askForModels(
  provider: Provider,
  key: string | undefined,
  signal: AbortSignal,
): Promise<ModelFacts[] | undefined> {
  const listing = LISTINGS[provider.api]
  if (!listing) return undefined
  const url = new URL(provider.base_url ?? listing.home)
  url.pathname =
    provider.api === 'anthropic'
      ? url.pathname.replace(/(\/v1)?\/*$/, '/v1/models')
      : url.pathname.replace(/\/*$/, '/models')
  const headers = { ...listing.headers(key), ...provider.headers }
  const models = new Map<unknown, ModelFacts>()
  let query: Listing['query'] = listing.query ?? {}
  for (let pages = 0; query; pages++) {
    if (pages === MAX_PAGES) throw new Error(`its list has over ${MAX_PAGES} pages`)
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
    const page: Page = Object(await getJson(url.href, { headers, signal, timeoutMs: TIMEOUT_MS }))
    const entries = listing.entries(page)
    if (!Array.isArray(entries)) throw new Error('its answer is not a list of models')
    for (const entry of entries) if (entry?.id) models.set(entry.id, factsOf(entry))
    query = listing.next?.(page)
  }
  return [...models.values()]
}
