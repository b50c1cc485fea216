import { homedir } from 'node:os'
import { join } from 'node:path'
import { lazy } from '../../core/async.ts'
import { UsageError } from '../../core/errors.ts'
import type { Provider } from '../../settings/settings.ts'
import { statOf } from '../../system/files.ts'
import {
  type Account,
  bearer,
  type Credentials,
  fixedKey,
  noCredentials,
  type StaticKey,
  setting,
  variable,
} from './account.ts'
import type { Identity } from './entra.ts'

/** In the order of Azure's default credential, which is itself used only on request since it probes the metadata address. */
function chooseIdentity(provider: Provider): [Identity, string] {
  if (variable('AZURE_TENANT_ID') && variable('AZURE_CLIENT_ID')) {
    const secret = variable('AZURE_CLIENT_SECRET', 'AZURE_CLIENT_CERTIFICATE_PATH')
    if (secret) return ['application', `the application in AZURE_CLIENT_ID and ${secret.source}`]
    if (variable('AZURE_FEDERATED_TOKEN_FILE')) return ['workload', 'the token in AZURE_FEDERATED_TOKEN_FILE']
  }
  if (provider.machine_identity) return ['machine', "this machine's managed identity"]
  const folder = variable('AZURE_CONFIG_DIR')?.value ?? join(homedir(), '.azure')
  if (statOf(join(folder, 'azureProfile.json'))) return ['cli', 'the account of az login']
  throw noCredentials(provider, 'set AZURE_OPENAI_API_KEY, run az login')
}

function fromEntra([identity, source]: [Identity, string]): Credentials {
  const tokens = lazy(async () => (await import('./entra.ts')).tokensOf(identity))
  return { source, headersFor: async () => bearer(await (await tokens())()) }
}

function addressOf(provider: Provider): string {
  const given = provider.base_url ?? (provider.resource ? undefined : variable('AZURE_OPENAI_ENDPOINT')?.value)
  if (!given) return `https://${setting(provider, 'resource', ['AZURE_RESOURCE_NAME'])}.openai.azure.com`
  if (/^https?:\/\/[^\s/]/.test(given)) return given
  throw new UsageError(`Provider "${provider.name}" needs AZURE_OPENAI_ENDPOINT to start with https://.`)
}

export async function findAccount(provider: Provider, own: StaticKey): Promise<Account> {
  const address = addressOf(provider)
  const credentials =
    fixedKey(own, ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'], (key) => ({ 'api-key': key })) ??
    fixedKey(own, ['AZURE_OPENAI_AD_TOKEN']) ??
    fromEntra(chooseIdentity(provider))
  return { credentials, address }
}
