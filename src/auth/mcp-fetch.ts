// Sends an MCP server its token. The SDK's transport could, but would refresh without a lock and start a sign-in unasked.
import { createHash } from 'node:crypto'
import {
  extractWWWAuthenticateParams,
  type FetchLike,
  refreshAuthorization,
  UnauthorizedError,
} from '@modelcontextprotocol/client'
import { messageOf } from '../core/errors.ts'
import type { McpServer } from '../settings/settings.ts'
import { save } from './locked.ts'
import { type SignInFile, signInFile } from './saved.ts'
import { serviceFetch } from './service.ts'
import { type Account, accessToken } from './tokens.ts'

/** By its address too, so that another project's server of the same name gets no token. */
export const mcpFile = ({ name, url }: McpServer): SignInFile =>
  signInFile(`mcp-${createHash('sha256').update(`${name} ${url}`).digest('hex').slice(0, 32)}`)

export const hasOwnAuthorization = ({ headers = {} }: McpServer): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')

export const joinScopes = (...scopes: (string | undefined)[]): string =>
  [...new Set(scopes.flatMap((scope) => scope?.match(/\S+/g) ?? []))].join(' ')

const accountOf = (server: McpServer): Account => ({
  file: mcpFile(server),
  title: server.name,
  command: `/mcp login ${server.name}`,
  refresh: ({ server, client, resource }, refreshToken) =>
    refreshAuthorization(server.issuer, {
      metadata: { ...server, authorization_endpoint: server.issuer, response_types_supported: ['code'] },
      clientInformation: client,
      refreshToken,
      resource,
      fetchFn: serviceFetch(),
    }),
})

/** The SDK quotes the body of an error, in which a server may quote the token. */
const withoutToken = async (response: Response, token: string): Promise<Response> =>
  new Response((await response.text()).replaceAll(token, '…') || null, response)

export function withSignIn(server: McpServer, fetch: FetchLike): FetchLike {
  if (hasOwnAuthorization(server)) return fetch
  const account = accountOf(server)
  const advice = `run ${account.command} in the chat.`
  return async (url, init = {}) => {
    const sendWith = (token?: string): Promise<Response> => {
      const headers = new Headers(init.headers)
      if (token) headers.set('authorization', `Bearer ${token}`)
      return fetch(url, { ...init, headers })
    }
    // Ending a session is not worth a refresh, which Rille might not stay for.
    if (init.method === 'DELETE') return sendWith(account.file.read().grant?.access_token)
    const signal = init.signal ?? new AbortController().signal
    // The SDK passes this kind of error on as it is, so that the handshake knows not to try another way.
    const tokenFor = (refused?: string): Promise<string | undefined> =>
      accessToken(account, signal, refused).catch((error) => Promise.reject(new UnauthorizedError(messageOf(error))))
    let token = await tokenFor()
    let response = await sendWith(token)
    if (response.status === 401 && token) {
      await response.body?.cancel()
      token = await tokenFor(token)
      response = await sendWith(token)
    }
    if (response.ok) return response
    const { error, scope } = extractWWWAuthenticateParams(response)
    const lacksScope = response.status === 403 && error === 'insufficient_scope'
    if (response.status !== 401 && !lacksScope) return token ? withoutToken(response, token) : response
    await response.body?.cancel()
    if (!lacksScope)
      throw new UnauthorizedError(`it ${token ? 'refused the sign-in' : 'wants a sign-in (401)'}; ${advice}`)
    await save(account.file, { wanted_scope: joinScopes(account.file.read().grant?.scope, scope) })
    throw new UnauthorizedError(`it wants more access than the sign-in gave; ${advice}`)
  }
}
