import { isClaude } from '../cloud/apis.ts'
import { cloudEndpoint } from '../cloud/endpoint.ts'
import { forClaude } from './claude.ts'
import { forGemini } from './gemini.ts'
import type { Connection, Protocol } from './protocol.ts'

/** The SDK's `edge` entries are the same providers without a search for credentials of their own. */
export async function connect(connection: Connection): Promise<Protocol> {
  const { model } = connection
  const settings = await cloudEndpoint(connection)
  const root = settings.baseURL.replace(/\/v1(beta1)?$/, '')
  const publishers = `projects/${settings.project}/locations/${settings.region}/publishers`
  if (isClaude(model.id)) {
    const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic/edge')
    const baseURL = `${root}/v1/${publishers}/anthropic/models`
    const claude = createVertexAnthropic({ ...settings, baseURL, generateAuthToken: async () => settings.apiKey })
    return { model: claude(model.id), ...forClaude(connection) }
  }
  const { createVertex } = await import('@ai-sdk/google-vertex/edge')
  const gemini = createVertex({ ...settings, baseURL: `${root}/v1beta1/${publishers}/google` })
  return { model: gemini(model.id), ...forGemini(connection) }
}
