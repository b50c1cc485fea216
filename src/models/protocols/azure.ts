import { createAzure } from '@ai-sdk/azure'
import { cloudEndpoint } from '../cloud/endpoint.ts'
import type { Connection, Protocol } from './protocol.ts'
import { forResponses } from './responses.ts'

export async function connect(connection: Connection): Promise<Protocol> {
  const settings = await cloudEndpoint(connection)
  // The portal shows the address bare, and the docs with the path.
  const baseURL = settings.baseURL.replace(/(\/openai(\/v1)?)?$/, '/openai/v1')
  return forResponses('azure', createAzure({ ...settings, baseURL }).responses(connection.model.id), connection)
}
