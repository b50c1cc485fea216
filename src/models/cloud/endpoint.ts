import { abortable } from '../../core/async.ts'
import { messageOf } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import type { HttpRequest } from '../../system/http.ts'
import { isUnreachable, ModelError } from '../failures.ts'
import { type Connection, NO_KEY } from '../protocols/protocol.ts'
import { endpoint, fetchForSdk } from '../sdk-fetch.ts'
import { wellFormedJson } from '../well-formed.ts'
import type { Account } from './account.ts'
import { accountOf, forgetAccount } from './accounts.ts'

/**
 * An address for the SDK, which is given NO_KEY. The real credentials go on each request as it leaves: a signature has
 * to cover the body as it is sent, and a token may expire in mid-turn.
 */
export async function cloudEndpoint({ model: { provider }, apiKey, body: added }: Connection) {
  const account = (): Promise<Account> => accountOf(provider, { value: apiKey, source: 'its key' })

  async function prove(url: string, body: string): Promise<Record<string, string>> {
    const { credentials } = await account().catch((error) => Promise.reject(new ModelError(messageOf(error), 'final')))
    return credentials.headersFor(new URL(url), body).catch((error) => {
      forgetAccount(provider)
      const said = oneLine(messageOf(error), 300).replace(/\.$/, '')
      const message = `${provider.name} could not sign in with ${credentials.source} (${said}).`
      throw isUnreachable(error)
        ? new ModelError(message, 'transient', { cause: 'unreachable' })
        : new ModelError(message, 'final')
    })
  }

  async function deliver(url: string, request: HttpRequest): ReturnType<typeof fetchForSdk> {
    const body = wellFormedJson(request.body ?? '')
    const proof = await (request.signal ? abortable(prove(url, body), request.signal) : prove(url, body))
    const others = Object.entries(request.headers ?? {}).filter(([, value]) => value.replace('Bearer ', '') !== NO_KEY)
    const response = await fetchForSdk(url, { ...request, body, headers: { ...Object.fromEntries(others), ...proof } })
    if (response.status === 401 || response.status === 403) forgetAccount(provider)
    return response
  }

  const { address = '', region, project } = await account()
  const { baseURL, fetch } = endpoint(address, added, deliver)
  return { baseURL: baseURL.replace(/\/+$/, ''), fetch, headers: provider.headers, apiKey: NO_KEY, region, project }
}
