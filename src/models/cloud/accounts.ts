import type { Provider } from '../../settings/settings.ts'
import type { Account, StaticKey } from './account.ts'
import type { CloudApi } from './apis.ts'

const CLOUDS: Record<CloudApi, () => Promise<{ findAccount(provider: Provider, own: StaticKey): Promise<Account> }>> = {
  bedrock: () => import('./aws.ts'),
  vertex: () => import('./gcp.ts'),
  azure: () => import('./azure.ts'),
}

const known = new WeakMap<Provider, { key?: string; account: Promise<Account> }>()

/** Has the next request read the files again, since the user may have signed in anew. */
export const forgetAccount = (provider: Provider): boolean => known.delete(provider)

/** Kept from one turn to the next, with its tokens, since getting one may take seconds or ask the user. */
export function accountOf(provider: Provider, own: StaticKey): Promise<Account> {
  const kept = known.get(provider)
  if (kept && kept.key === own.value) return kept.account
  const account = CLOUDS[provider.api as CloudApi]().then(({ findAccount }) => findAccount(provider, own))
  known.set(provider, { key: own.value, account })
  account.catch(() => forgetAccount(provider))
  return account
}

/** Throws a UsageError if the provider lacks credentials or a part of its address. */
export async function cloudKey(provider: Provider, own: StaticKey): Promise<StaticKey> {
  const { credentials } = await accountOf(provider, own)
  return own.value ? own : { source: credentials.source }
}
