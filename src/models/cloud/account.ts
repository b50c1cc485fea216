import { UsageError } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import type { Provider } from '../../settings/settings.ts'

type Headers = Record<string, string>

export interface Credentials {
  /** Where they come from, as a user would say it. */
  source: string
  /** The headers that prove a request. Only this may fetch a token or run a program. */
  headersFor(url: URL, body: string): Promise<Headers>
}

/** Where a provider's requests go, and as whom. Finding one reads variables and files, and makes no request. */
export interface Account {
  credentials: Credentials
  /** Without it, the SDK works the address out from the region. */
  address?: string
  region?: string
  project?: string
}

/** A key, and where it came from, to tell the user which one was refused. */
export interface StaticKey {
  value?: string
  source: string
}

/** The first of these variables that is set. */
export function variable(...names: string[]): Required<StaticKey> | undefined {
  const name = names.find((each) => process.env[each]?.trim())
  return name ? { value: process.env[name]?.trim() ?? '', source: name } : undefined
}

export const bearer = (token: string): Headers => ({ authorization: `Bearer ${token}` })

/** The provider's own key, else the one in a variable of the cloud's. */
export function fixedKey(own: StaticKey, names: string[], asHeaders = bearer): Credentials | undefined {
  const usual = variable(...names)
  const { value, source } = own.value || !usual ? own : { ...usual, source: `the key in ${usual.source}` }
  return value ? { source, headersFor: async () => asHeaders(value) } : undefined
}

/** A setting that becomes part of an address: the provider's own, else a variable's, else what a file said. */
export function setting(
  provider: Provider,
  field: 'region' | 'project' | 'resource',
  names: string[],
  fromFile?: string,
): string {
  const value = provider[field] ?? variable(...names)?.value ?? fromFile
  const advice = `set ${names[0]}, or give it ${field} = '…' in config.lua`
  if (!value) throw new UsageError(`Provider "${provider.name}" needs a ${field}: ${advice}.`)
  // Old projects are named as example.com:name.
  if ((field === 'project' ? /^\w[\w.:-]*$/ : /^[a-z\d-]+$/i).test(value)) return value
  throw new UsageError(`"${oneLine(value)}" is not a ${field} for provider "${provider.name}"; ${advice}.`)
}

export const noCredentials = ({ name }: Provider, advice: string): UsageError =>
  new UsageError(
    `Provider "${name}" has no credentials: ${advice}, or on a cloud machine give it machine_identity = true in config.lua.`,
  )
