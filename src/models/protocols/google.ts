import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { endpoint } from '../sdk-fetch.ts'
import { forGemini } from './gemini.ts'
import { type Connection, NO_KEY, type Protocol } from './protocol.ts'

export function connect(connection: Connection): Protocol {
  const { apiKey = NO_KEY, body } = connection
  const { id, provider } = connection.model
  const { baseURL, fetch } = endpoint(provider.base_url ?? 'https://generativelanguage.googleapis.com/v1beta', body)
  return {
    model: createGoogleGenerativeAI({ baseURL, apiKey, headers: provider.headers, fetch }).chat(id),
    ...forGemini(connection),
  }
}
