// What Rille has to know of the clouds before any of their code is loaded.
import type { Api } from '../../settings/settings.ts'

/** Each cloud's id in the bundled data on prices and windows. */
const CATALOGS = { bedrock: 'aws', vertex: 'google', azure: 'azure' }

export type CloudApi = keyof typeof CATALOGS

export const isCloud = (api: Api): api is CloudApi => api in CATALOGS

export const cloudCatalog = (api: Api): string | undefined => (isCloud(api) ? CATALOGS[api] : undefined)

export const isClaude = (id: string): boolean => id.includes('claude')

/** The protocol whose rules hold for a model. A cloud serves each maker's models in that maker's. */
export function wireApi(api: Api | undefined, id: string): Api | undefined {
  if (api === 'azure') return 'openai-responses'
  if ((api === 'bedrock' || api === 'vertex') && isClaude(id)) return 'anthropic'
  return api === 'vertex' ? 'google' : api
}
