import { isClaude } from '../cloud/apis.ts'
import { cloudEndpoint } from '../cloud/endpoint.ts'
import { forClaude } from './claude.ts'
import type { Connection, Protocol } from './protocol.ts'

/** Claude is asked in Anthropic's own format, which has all of its settings. Other models are asked through Converse. */
export async function connect(connection: Connection): Promise<Protocol> {
  const { model, reasoning } = connection
  const found = await cloudEndpoint(connection)
  const settings = { ...found, baseURL: found.baseURL || undefined }
  if (isClaude(model.id)) {
    const { createBedrockAnthropic } = await import('@ai-sdk/amazon-bedrock/anthropic')
    return { model: createBedrockAnthropic(settings)(model.id), ...forClaude(connection) }
  }
  const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock')
  const reasons = reasoning !== 'default' && reasoning !== 'off'
  return {
    model: createAmazonBedrock(settings)(model.id),
    options: { bedrock: reasons ? { reasoningConfig: { type: 'enabled', maxReasoningEffort: reasoning } } : {} },
  }
}
