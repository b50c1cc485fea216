// Signing in to an MCP server. The MCP SDK finds the service, registers the client and exchanges the code.
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
  selectClientAuthMethod,
} from '@modelcontextprotocol/client'
import type { McpServer } from '../settings/settings.ts'
import { follow } from '../system/http.ts'
import { authorize, type User } from './authorize.ts'
import { save } from './locked.ts'
import { joinScopes, mcpFile } from './mcp-fetch.ts'
import type { Grant } from './saved.ts'
import { checkAddress, serviceFetch } from './service.ts'
import { tokensOf } from './tokens.ts'

const PROBE_TIMEOUT_MS = 30_000

/** What the SDK learns in one sign-in. Nothing is saved until it has worked, so a failed one costs no earlier one. */
class Attempt implements OAuthClientProvider {
  /** The SDK would write over the screen. */
  readonly sdkLogger = {}
  redirectUrl = ''
  sentState = ''
  page?: URL
  private client?: OAuthClientInformationMixed
  private discovered?: OAuthDiscoveryState
  private verifier = ''
  private received?: OAuthTokens

  constructor(private readonly server: McpServer) {
    const { client_id, client_secret } = server.oauth ?? {}
    if (client_id) this.client = { client_id, client_secret }
  }

  get clientMetadata(): OAuthClientProvider['clientMetadata'] {
    return {
      client_name: 'Rille',
      application_type: 'native',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    }
  }

  state = (): string => this.sentState
  tokens = (): undefined => undefined
  codeVerifier = (): string => this.verifier
  clientInformation = (): Attempt['client'] => this.client
  discoveryState = (): Attempt['discovered'] => this.discovered

  saveDiscoveryState(discovered: OAuthDiscoveryState): void {
    this.discovered = discovered
    const metadata = discovered.authorizationServerMetadata
    if (metadata && !metadata.registration_endpoint && !this.client)
      throw new Error(
        `it registers no clients; register one yourself, and give ${this.server.name} its oauth.client_id`,
      )
    if (metadata && !metadata.code_challenge_methods_supported)
      throw new Error('the service does not say that it supports PKCE')
    // The config's client belongs to the service that it was last used with.
    const { grant } = mcpFile(this.server).read()
    const issuer = metadata?.issuer ?? discovered.authorizationServerUrl
    if (grant && grant.client.client_id === this.client?.client_id && grant.server.issuer !== issuer)
      throw new Error(
        `its oauth.client_id belongs to ${grant.server.issuer}, and it now names another service; if that is right, run /logout mcp:${this.server.name} first`,
      )
  }

  /** Whether the service promises to name itself in each answer, which a code alone does not do. */
  get namesItself(): boolean {
    return this.discovered?.authorizationServerMetadata?.authorization_response_iss_parameter_supported === true
  }

  /** Neither a code nor an error from another service is used (RFC 9207). */
  checkIssuer(answer: URLSearchParams): void {
    const issuer = this.discovered?.authorizationServerMetadata?.issuer
    const named = answer.get('iss') ?? (this.namesItself ? undefined : issuer)
    if (issuer && named !== issuer) throw new Error('another service answered than was asked')
  }

  saveClientInformation(client: OAuthClientInformationMixed): void {
    this.client = client
  }

  saveCodeVerifier(verifier: string): void {
    this.verifier = verifier
  }

  redirectToAuthorization(page: URL): void {
    this.page = page
  }

  saveTokens(tokens: OAuthTokens): void {
    this.received = tokens
  }

  get grant(): Grant {
    const { client, discovered, received, page } = this
    if (!client || !discovered || !received) throw new Error('the service gave no token')
    const { authorizationServerUrl: address, authorizationServerMetadata: metadata } = discovered
    const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? [])
    return {
      ...tokensOf(received),
      server: {
        issuer: metadata?.issuer ?? address,
        token_endpoint: metadata?.token_endpoint ?? new URL('/token', address).href,
        revocation_endpoint: Object(metadata).revocation_endpoint,
      },
      client: { client_id: client.client_id, client_secret: client.client_secret, token_endpoint_auth_method: method },
      resource: page?.searchParams.get('resource') ?? undefined,
      scope: page?.searchParams.get('scope') ?? undefined,
    }
  }
}

/** A request without a token is told where the server's metadata is, and which scope to ask for. */
async function challengeOf(
  { url = '', headers }: McpServer,
  signal: AbortSignal,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const { last } = await follow(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    signal,
    silenceMs: PROBE_TIMEOUT_MS,
  })
  last.destroy()
  const challenge = { 'www-authenticate': last.headers['www-authenticate'] ?? '' }
  return extractWWWAuthenticateParams(new Response(null, { headers: challenge }))
}

export async function signInToMcp(server: McpServer, user: User): Promise<void> {
  const serverUrl = new URL(server.url ?? '')
  checkAddress(serverUrl)
  const file = mcpFile(server)
  const { wanted_scope } = file.read()
  const challenge = await challengeOf(server, user.signal)
  const options = {
    serverUrl,
    resourceMetadataUrl: challenge.resourceMetadataUrl,
    scope: joinScopes(server.oauth?.scope ?? challenge.scope, wanted_scope),
    fetchFn: serviceFetch(user.signal),
  }
  const attempt = new Attempt(server)
  const start = async (redirectUrl: string, sentState: string): Promise<URL> => {
    await auth(Object.assign(attempt, { redirectUrl, sentState }), options)
    if (!attempt.page) throw new Error('the service names no address to sign in at')
    return attempt.page
  }
  const answer = await authorize(
    {
      ...server.oauth,
      start,
      check: (given) => attempt.checkIssuer(given),
      get takes() {
        return attempt.namesItself ? 'address' : 'either'
      },
    },
    user,
  )
  await auth(attempt, { ...options, authorizationCode: answer.get('code') ?? '', iss: answer.get('iss') ?? undefined })
  await save(file, { name: `mcp:${server.name}`, grant: attempt.grant })
}
