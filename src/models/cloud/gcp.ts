import { homedir } from 'node:os'
import { join } from 'node:path'
import { lazy } from '../../core/async.ts'
import { causeOf, UsageError } from '../../core/errors.ts'
import type { Provider } from '../../settings/settings.ts'
import { readText, statOf } from '../../system/files.ts'
import { shortPath } from '../../system/paths.ts'
import {
  type Account,
  type Credentials,
  fixedKey,
  noCredentials,
  type StaticKey,
  setting,
  variable,
} from './account.ts'
import type { CredentialsFile } from './gcp-client.ts'

const PROJECT_VARIABLES = ['GOOGLE_CLOUD_PROJECT', 'GOOGLE_VERTEX_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID']
const REGION_VARIABLES = ['GOOGLE_CLOUD_LOCATION', 'GOOGLE_VERTEX_LOCATION', 'CLOUD_ML_REGION']

/** The file of application default credentials. The library's own search for it ends at the metadata address. */
function defaultFile(): string | undefined {
  const folder = variable('CLOUDSDK_CONFIG')?.value ?? join(homedir(), '.config', 'gcloud')
  const usual = join(folder, 'application_default_credentials.json')
  return variable('GOOGLE_APPLICATION_CREDENTIALS')?.value ?? (statOf(usual) && usual)
}

function readCredentials({ name }: Provider, path: string): CredentialsFile {
  let cause = 'they are not in the form that Google issues'
  try {
    const file = JSON.parse(readText(path))
    if (typeof file?.type === 'string') return file
  } catch (error) {
    // A parser's message quotes the text, which holds a private key.
    if (!(error instanceof SyntaxError)) cause = causeOf(error)
  }
  throw new UsageError(`Provider "${name}" cannot use the credentials in ${shortPath(path)}: ${cause}.`)
}

function fromLibrary(source: string, project: string, file?: CredentialsFile): Credentials {
  const client = lazy(async () => (await import('./gcp-client.ts')).clientFor(project, file))
  return { source, headersFor: async () => Object.fromEntries(await (await client()).getRequestHeaders()) }
}

function hostOf(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com'
  return /^(us|eu)$/.test(region) ? `aiplatform.${region}.rep.googleapis.com` : `${region}-aiplatform.googleapis.com`
}

export async function findAccount(provider: Provider, own: StaticKey): Promise<Account> {
  const token = fixedKey(own, ['CLOUDSDK_AUTH_ACCESS_TOKEN'])
  const path = token ? undefined : defaultFile()
  if (!token && !path && !provider.machine_identity)
    throw noCredentials(provider, 'run gcloud auth application-default login, set GOOGLE_APPLICATION_CREDENTIALS')
  const file = path ? readCredentials(provider, path) : undefined
  const project = setting(provider, 'project', PROJECT_VARIABLES, file?.project_id ?? file?.quota_project_id)
  const region = setting(provider, 'region', REGION_VARIABLES)
  const source = path ? `the credentials in ${shortPath(path)}` : "this machine's service account"
  const address = provider.base_url ?? `https://${hostOf(region)}`
  return { credentials: token ?? fromLibrary(source, project, file), address, region, project }
}
