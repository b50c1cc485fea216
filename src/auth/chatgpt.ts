// Sign in with ChatGPT: OpenID Connect, in which the first sign-in of an account also registers the client.
import { randomUUID } from 'node:crypto'
import * as oauth from 'oauth4webapi'
import type { Provider, SignIn } from '../settings/settings.ts'
import { authorize, type User } from './authorize.ts'
import { save, whileLocked } from './locked.ts'
import { requestOptions } from './oauth.ts'
import { type Grant, planFile, type SavedSignIn, type SignInFile } from './saved.ts'
import { Refusal } from './service.ts'
import { tokensOf } from './tokens.ts'

type Registration = NonNullable<SavedSignIn['registration']>

/** Stands for the client until the callback names the real one. */
const NEW_CLIENT = 'dynamic_agent_client'
const PLAN_SCOPE = 'chatgpt.tokens.use.direct'
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`

const hostId = (file: SignInFile): Promise<string> =>
  whileLocked(file, () => {
    const { host_id = `urn:uuid:${randomUUID()}` } = file.read()
    file.update((saved) => Object.assign(saved, { host_id }))
    return host_id
  })

/** So that a sign-in that fails later on does not register again. One that works is left as it is. */
const remember = (file: SignInFile, registration: Registration): Promise<void> =>
  whileLocked(file, () => file.update((saved) => saved.grant ?? Object.assign(saved, { registration })))

function clientIdOf(answer: URLSearchParams, known?: Registration): string {
  const id = answer.get('client_id') ?? known?.client_id
  if (!id || id === NEW_CLIENT) throw new Error('the answer names no client')
  if (known && id !== known.client_id) throw new Error('the answer names another client than was asked for')
  return id
}

function explainExchange(error: unknown): never {
  if (!(error instanceof Refusal && error.reason === 'invalid_grant')) throw error
  throw new Error(`${error.message}; the code may be too old, or the account may have no Plus or Pro plan`)
}

/**
 * Signs in and saves the grant. Gives the account's email address.
 * @param known the registration of the account that is expected, if it has one
 */
export async function signInToChatGpt(
  provider: Provider,
  signIn: SignIn,
  user: User,
  known?: Registration,
): Promise<string | undefined> {
  const file = planFile(provider)
  const options = requestOptions(user.signal)
  const issuer = new URL(signIn.url)
  const server = await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, options))
  const { authorization_endpoint, token_endpoint, revocation_endpoint } = server
  if (!authorization_endpoint || !token_endpoint) throw new Error(`${issuer.host} names no address to sign in at`)

  const resource = signIn.resource ?? provider.base_url ?? ''
  const [verifier, nonce] = [oauth.generateRandomCodeVerifier(), oauth.generateRandomNonce()]
  let redirectUri = ''
  const start = async (redirect_uri: string, state: string): Promise<URL> => {
    redirectUri = redirect_uri
    const query = new URLSearchParams({
      ...(known ? { client_id: known.client_id } : { client_id: NEW_CLIENT, agent_name_hint: 'Rille' }),
      ...(known?.lacks_plan && { prompt: 'consent' }),
      ...{ response_type: 'code', scope: SCOPE, resource, redirect_uri, state, nonce },
      ext_agent_host_id: await hostId(file),
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    })
    return new URL(`?${query}`, authorization_endpoint)
  }
  const answer = await authorize({ ...signIn, takes: 'address', start }, user)

  const client = { client_id: clientIdOf(answer, known), token_endpoint_auth_method: 'none' }
  const checked = oauth.validateAuthResponse(server, client, answer, oauth.skipStateCheck)
  await remember(file, known ?? { client_id: client.client_id })
  const response = await oauth
    .authorizationCodeGrantRequest(server, client, oauth.None(), checked, redirectUri, verifier, {
      ...options,
      additionalParameters: { resource },
    })
    .catch(explainExchange)
  const result = await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce })
  await oauth.validateApplicationLevelSignature(server, response, options)

  const claims = oauth.getValidatedIdTokenClaims(result)
  if (known?.subject && known.subject !== claims?.sub) throw new Error('another account answered than was asked for')
  const email = typeof claims?.email === 'string' ? claims.email : undefined
  const registration = { client_id: client.client_id, subject: claims?.sub, email }
  if (!(result.scope ?? SCOPE).split(' ').includes(PLAN_SCOPE)) {
    await remember(file, { ...registration, lacks_plan: true })
    throw new Error('Rille was not allowed to use the plan; sign in again and allow it, or use /login key')
  }
  const grant: Grant = {
    ...tokensOf(result),
    server: { issuer: server.issuer, token_endpoint, revocation_endpoint },
    client,
    resource,
  }
  await save(file, { name: provider.name, grant, registration, models: undefined })
  return email
}
