// The catalog that `rille models update` saved. Each provider has a line, so that a look-up parses only that one.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fromJson } from '../core/json.ts'
import type { ModelFacts, Provider } from '../settings/settings.ts'
import { attempt } from '../system/attempt.ts'
import { checkVersion, privateDir } from '../system/data-file.ts'
import { stampOf, statOf, textOf, writeAtomic } from '../system/files.ts'
import { dataDir } from '../system/paths.ts'
import { cloudCatalog } from './cloud/apis.ts'

export type Price = NonNullable<ModelFacts['cost']>

export interface CatalogModel extends Omit<ModelFacts, 'edit_tool'> {
  /** The prices of a request whose input is over so many tokens, smallest first. */
  steps?: (Price & { over: number })[]
  /** It calls tools, and is not being retired. */
  suggested: boolean
}

const VERSION = 1
const HEADER = `${JSON.stringify({ version: VERSION })}\n`
const DAY_MS = 86_400_000

/** Where models.dev has another id for a provider than the bundled data has. */
const RENAMED = new Map(
  Object.entries({
    aws: 'amazon-bedrock',
    gemini: 'google',
    'x-ai': 'xai',
    together: 'togetherai',
    fireworks: 'fireworks-ai',
    novita: 'novita-ai',
  }),
)

const catalogPath = (): string => join(dataDir(), 'catalog.jsonl')

export const catalogId = ({ catalog, api }: Provider): string | undefined => catalog ?? cloudCatalog(api)

export const isCatalogFresh = (): boolean => Date.now() - (statOf(catalogPath())?.mtimeMs ?? 0) < DAY_MS

function readLine(id: string): CatalogModel[] {
  const file = readFileSync(catalogPath())
  const start = file.indexOf(`\n[${JSON.stringify(id)},`) + 1
  if (start === 0 || file.toString('utf8', 0, HEADER.length) !== HEADER) return []
  return JSON.parse(file.toString('utf8', start, file.indexOf('\n', start)))[1]
}

const parsed = new Map<string, { stamp: string; models: Map<string, CatalogModel> }>()

/** By id, newest first. Empty if no catalog can be read, which leaves the bundled data in force. */
export function catalogModels(provider: Provider): Map<string, CatalogModel> {
  const given = provider.api === 'vertex' && !provider.catalog ? 'google-vertex' : catalogId(provider)
  const stamp = given && stampOf(statOf(catalogPath()))
  if (!given || !stamp) return new Map()
  const id = RENAMED.get(given) ?? given
  const known = parsed.get(id)
  if (known?.stamp === stamp) return known.models
  const models = new Map(attempt(() => readLine(id).map((model) => [model.id, model] as const)))
  parsed.set(id, { stamp, models })
  return models
}

export function saveCatalog(providers: [id: string, models: CatalogModel[]][]): void {
  const { version = VERSION } = Object(fromJson(textOf(catalogPath())?.split('\n', 1)[0] ?? ''))
  checkVersion(catalogPath(), version, VERSION)
  privateDir()
  writeAtomic(catalogPath(), HEADER + providers.map((provider) => `${JSON.stringify(provider)}\n`).join(''))
}
