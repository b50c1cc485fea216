import { createOpenAI } from '@ai-sdk/openai'
import { endpoint } from '../sdk-fetch.ts'
import { type Connection, headersFor, NO_KEY, type Protocol } from './protocol.ts'
import { forResponses } from './responses.ts'

export function connect(connection: Connection): Protocol {
  const { model, apiKey = NO_KEY, body } = connection
  const { baseURL, fetch } = endpoint(model.provider.base_url ?? 'https://api.openai.com/v1', body)
  const client = createOpenAI({ baseURL, apiKey, headers: headersFor(connection), fetch })
  return forResponses('openai', client.responses(model.id), connection)
}
