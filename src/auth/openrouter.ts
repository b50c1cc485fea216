// OpenRouter's sign-in borrows PKCE from OAuth, but has no client, and ends in a plain key.
import { calculatePKCECodeChallenge, generateRandomCodeVerifier } from 'oauth4webapi'
import type { Provider, SignIn } from '../settings/settings.ts'
import { authorize, type User } from './authorize.ts'
import { serviceFetch } from './service.ts'

export async function openRouterKey({ base_url = '' }: Provider, signIn: SignIn, user: User): Promise<string> {
  const code_verifier = generateRandomCodeVerifier()
  const code_challenge = await calculatePKCECodeChallenge(code_verifier)
  const code_challenge_method = 'S256'
  const start = async (callback_url: string, state: string): Promise<URL> => {
    // Without a callback, the page shows the code.
    const back = user.hasBrowser && { callback_url, state }
    const query = new URLSearchParams({ ...back, code_challenge, code_challenge_method, key_label: 'Rille' })
    return new URL(`?${query}`, signIn.url)
  }
  const answer = await authorize({ ...signIn, takes: user.hasBrowser ? 'either' : 'code', start }, user)
  const response = await serviceFetch(user.signal)(`${base_url.replace(/\/?(\?.*)?$/, '')}/auth/keys`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ code: answer.get('code'), code_verifier, code_challenge_method }),
  })
  const { key } = Object(await response.json())
  if (typeof key !== 'string' || !/^[!-~]+$/.test(key)) throw new Error("the service's answer holds no key")
  return key
}
