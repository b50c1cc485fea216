import { savedPlan, usesPlan } from '../auth/saved.ts'
import { UsageError } from '../core/errors.ts'
import { didYouMean } from '../core/text.ts'
import type { Scope } from '../core/types.ts'
import type { ModelFacts, Provider, Settings } from '../settings/settings.ts'
import { configDir, shortPath } from '../system/paths.ts'
import type { StaticKey } from './cloud/account.ts'
import { isCloud } from './cloud/apis.ts'

export interface Model {
  /** `provider/id` */
  ref: string
  id: string
  provider: Provider
  /** What the config says of it. */
  declared: Partial<ModelFacts>
}

/** A key that the user pasted for the provider of this name. */
type StoredKeys = (provider: string) => string | undefined

export const noModelAdvice = (): string =>
  `No model is set: pass --model PROVIDER/ID, or export a key such as ANTHROPIC_API_KEY. Unless you use --bare, you can also run /login in the chat, or put agent.set_model 'PROVIDER/ID' in ${shortPath(configDir())}/config.lua.`

export const noModelOffer = (): string =>
  `No model is set. Type one of these, or put agent.set_model 'PROVIDER/ID' in ${shortPath(configDir())}/config.lua:
  /login         Sign in with a ChatGPT plan or OpenRouter
  /login key     Paste an API key
  /login server  Use a local server, such as Ollama
  /login local   Run a model on this machine, with no account`

export function resolveModel(ref: string | undefined, providers: Settings['providers']): Model {
  if (!ref) throw new UsageError(noModelAdvice())
  const [name = '', ...rest] = ref.split('/')
  const provider = providers.get(name)
  const id = rest.join('/') || provider?.default_model
  if (!provider || !id) {
    const names = [...providers.keys()]
    const problem =
      provider || rest.length === 0 ? `"${ref}" is not of the form PROVIDER/ID` : `There is no provider "${name}"`
    const hint = provider ? '' : didYouMean(name, names)
    throw new UsageError(`${problem}; use one of ${names.join(', ')}, or add one with agent.add_provider.${hint}`)
  }
  return { ref: `${name}/${id}`, id, provider, declared: provider.models?.find((model) => model.id === id) ?? {} }
}

export const environmentKey = ({ api_key_env }: Provider): string | undefined =>
  api_key_env && process.env[api_key_env]?.trim()

export const hasKey = (provider: Provider, stored: StoredKeys): boolean =>
  Boolean(provider.api_key || environmentKey(provider) || stored(provider.name) || savedPlan(provider).grant)

/** Whether it has a key or needs none. */
export const isUsable = (provider: Provider, stored: StoredKeys): boolean =>
  !(provider.api_key_env || usesPlan(provider)) || hasKey(provider, stored)

/** With no model chosen: the default of the first provider that has a key. */
export function defaultModel(providers: Settings['providers'], stored: StoredKeys): string | undefined {
  const provider = [...providers.values()].find((provider) => provider.default_model && hasKey(provider, stored))
  return provider && `${provider.name}/${provider.default_model}`
}

export interface Key extends StaticKey {
  /** For one that expires: gives the value to send now, which is never the one that was just `refused`. */
  fresh?(signal: AbortSignal, refused?: string): Promise<string>
}

function planKey(provider: Provider): Key {
  const command = `/login ${provider.name}`
  const { grant } = savedPlan(provider)
  if (!grant) throw new UsageError(`Provider "${provider.name}" needs a sign-in: run ${command} in the chat.`)
  return {
    value: grant.access_token,
    source: `the sign-in from ${command}`,
    fresh: async (signal, refused) => (await import('../auth/plan.ts')).planToken(provider, signal, refused),
  }
}

async function ownKey(provider: Provider, stored: StoredKeys, scope: Scope): Promise<Key> {
  const { name, api_key, api_key_env } = provider
  if (usesPlan(provider)) return planKey(provider)
  if (api_key) {
    const value = typeof api_key === 'string' ? api_key : await api_key(undefined, scope)
    if (typeof value === 'string' && value.trim()) return { value: value.trim(), source: 'its api_key in config.lua' }
    throw new UsageError(`The api_key function of provider "${name}" returned no key; check it in config.lua.`)
  }
  if (environmentKey(provider)) return { value: environmentKey(provider), source: `the key in ${api_key_env}` }
  if (stored(name)) return { value: stored(name), source: 'the key saved by /login' }
  if (api_key_env)
    throw new UsageError(`Provider "${name}" needs a key: set ${api_key_env}, or run /login in the chat.`)
  return { source: 'its api_key or api_key_env in config.lua' }
}

export async function resolveKey(provider: Provider, stored: StoredKeys, scope: Scope): Promise<Key> {
  const key = await ownKey(provider, stored, scope)
  return isCloud(provider.api) ? (await import('./cloud/accounts.ts')).cloudKey(provider, key) : key
}
