import { createAnthropic } from '@ai-sdk/anthropic'
import { endpoint } from '../sdk-fetch.ts'
import { forClaude } from './claude.ts'
import { type Connection, headersFor, NO_KEY, type Protocol } from './protocol.ts'

export function connect(connection: Connection): Protocol {
  const { model, apiKey = NO_KEY, body } = connection
  const { baseURL: given, fetch } = endpoint(model.provider.base_url ?? 'https://api.anthropic.com', body)
  // Anthropic's own clients take the address without /v1, so people write it both ways.
  const baseURL = given.replace(/(\/v1)?\/*$/, '/v1')
  return {
    model: createAnthropic({ baseURL, apiKey, headers: headersFor(connection), fetch }).messages(model.id),
    ...forClaude(connection),
  }
}
