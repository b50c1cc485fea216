import type { ModelFacts, Provider } from '../settings/settings.ts'
import { DataFile } from '../system/data-file.ts'
import { listDir } from '../system/files.ts'
import { signInDir } from '../system/paths.ts'

export interface Tokens {
  access_token: string
  refresh_token?: string
  /** Both in milliseconds since 1970, and absent if the service named no lifetime. */
  refresh_at?: number
  expires_at?: number
}

/** Tokens, with all that it takes to refresh and revoke them. So a refresh token only ever goes to its issuer. */
export interface Grant extends Tokens {
  server: {
    issuer: string
    token_endpoint: string
    revocation_endpoint?: string
  }
  client: { client_id: string; client_secret?: string; token_endpoint_auth_method: string }
  resource?: string
  scope?: string
}

export interface SavedSignIn {
  /** What /logout calls it. */
  name?: string
  grant?: Grant
  /** The grant's scope and what an MCP server found lacking in it, for the next sign-in. */
  wanted_scope?: string
  /** ChatGPT knows this machine and its registration by these. They are no secrets, and outlast a sign-out. */
  host_id?: string
  registration?: { client_id: string; subject?: string; email?: string; lacks_plan?: boolean }
  /** What a plan offered at the sign-in. */
  models?: ModelFacts[]
}

export type SignInFile = DataFile<SavedSignIn>

export const signInFile = (id: string): SignInFile => new DataFile<SavedSignIn>(`sign-ins/${id}.json`, 1, () => ({}))

export const allSignInFiles = (): SignInFile[] =>
  listDir(signInDir()).flatMap((name) => (name.endsWith('.json') ? signInFile(name.slice(0, -'.json'.length)) : []))

export const usesPlan = ({ sign_in }: Provider): boolean => sign_in?.service === 'chatgpt'

export const planFile = ({ name }: Provider): SignInFile => signInFile(`provider-${name}`)

/** Empty for a provider that is not paid for by a plan. */
export const savedPlan = (provider: Provider): SavedSignIn => (usesPlan(provider) ? planFile(provider).read() : {})
