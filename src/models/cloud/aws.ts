import { Sha256 } from '@smithy/core/checksum'
import { memoize, parseKnownFiles } from '@smithy/core/config'
import { SignatureV4 } from '@smithy/signature-v4'
import { UsageError } from '../../core/errors.ts'
import { didYouMean } from '../../core/text.ts'
import type { Provider } from '../../settings/settings.ts'
import { proxyAgent } from '../../system/http.ts'
import {
  type Account,
  type Credentials,
  fixedKey,
  noCredentials,
  type StaticKey,
  setting,
  variable,
} from './account.ts'

type Profile = Record<string, string | undefined>
type Source = 'chain' | 'profile' | 'web identity'

/** A profile with one of these says how to get credentials. */
const WAYS = ['aws_access_key_id', 'sso_session', 'sso_start_url', 'credential_process', 'role_arn', 'login_session']
const RENEW_BEFORE_MS = 300_000

/** In the order of AWS's default chain. That chain ends at the metadata address, so it runs only where it cannot get there. */
function chooseSource(provider: Provider, named: string | undefined, profile: Profile): [Source, string] {
  if (!named && variable('AWS_ACCESS_KEY_ID') && variable('AWS_SECRET_ACCESS_KEY'))
    return ['chain', 'the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY']
  if (WAYS.some((way) => profile[way])) return ['profile', `the AWS profile "${named ?? 'default'}"`]
  if (variable('AWS_WEB_IDENTITY_TOKEN_FILE')) return ['web identity', 'the token in AWS_WEB_IDENTITY_TOKEN_FILE']
  if (variable('AWS_CONTAINER_CREDENTIALS_RELATIVE_URI', 'AWS_CONTAINER_CREDENTIALS_FULL_URI'))
    return ['chain', "the container's AWS role"]
  if (provider.machine_identity) return ['chain', "this machine's AWS role"]
  throw noCredentials(
    provider,
    'set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY',
  )
}

async function fetchKeys(source: Source, profile: string | undefined, region: string) {
  // It is about later versions of the SDK than the bundled one, and would be printed across the chat.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'
  // AWS's clients know nothing of HTTPS_PROXY.
  const httpsAgent = await proxyAgent(new URL(`https://sts.${region}.amazonaws.com`))
  const init = {
    profile,
    ignoreCache: true,
    parentClientConfig: { region },
    clientConfig: httpsAgent && { requestHandler: { httpsAgent } },
  }
  if (source === 'profile') return (await import('@aws-sdk/credential-provider-ini')).fromIni(init)()
  if (source === 'chain') return (await import('@aws-sdk/credential-provider-node')).defaultProvider(init)()
  return (await import('@aws-sdk/credential-provider-web-identity')).fromTokenFile(init)()
}

function signing([kind, source]: [Source, string], profile: string | undefined, region: string): Credentials {
  const credentials = memoize(
    () => fetchKeys(kind, profile, region),
    ({ expiration }) => expiration !== undefined && expiration.getTime() - Date.now() < RENEW_BEFORE_MS,
  )
  const signer = new SignatureV4({ service: 'bedrock', region, credentials, sha256: Sha256 })
  return {
    source,
    async headersFor({ protocol, host, hostname, pathname: path, searchParams }, body) {
      const query = Object.fromEntries(searchParams)
      return (await signer.sign({ method: 'POST', protocol, hostname, path, query, headers: { host }, body })).headers
    },
  }
}

export async function findAccount(provider: Provider, own: StaticKey): Promise<Account> {
  const named = provider.profile ?? variable('AWS_PROFILE')?.value
  const profiles = await parseKnownFiles({ ignoreCache: true })
  const profile = profiles[named ?? 'default']
  const key = fixedKey(own, ['AWS_BEARER_TOKEN_BEDROCK'])
  if (named && !profile && !key) {
    const hint = didYouMean(named, Object.keys(profiles))
    throw new UsageError(`Provider "${provider.name}" cannot find the AWS profile "${named}".${hint}`)
  }
  const address = provider.base_url
  if (key && address) return { credentials: key, address }
  const region = setting(provider, 'region', ['AWS_REGION', 'AWS_DEFAULT_REGION'], profile?.region)
  return { credentials: key ?? signing(chooseSource(provider, named, profile ?? {}), named, region), address, region }
}
