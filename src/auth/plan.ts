// A ChatGPT plan once it is signed in to: its token and its models.

import { UsageError } from '../core/errors.ts'
import type { ModelFacts, Provider } from '../settings/settings.ts'
import { save } from './locked.ts'
import { planFile } from './saved.ts'
import { Refusal, serviceFetch } from './service.ts'
import { type Account, accessToken } from './tokens.ts'

const accountOf = (provider: Provider): Account => ({
  file: planFile(provider),
  title: provider.name,
  command: `/login ${provider.name}`,
  refresh: async (grant, token) => (await import('./oauth.ts')).refreshGrant(grant, token),
})

export async function planToken(provider: Provider, signal: AbortSignal, refused?: string): Promise<string> {
  const token = await accessToken(accountOf(provider), signal, refused)
  if (!token) throw new UsageError(`You are signed out of ${provider.name}: run /login ${provider.name} in the chat.`)
  return token
}

interface Listed {
  slug?: unknown
  visibility?: unknown
  context_window?: unknown
}

/** Asks which models the plan offers, best first, and saves them. The list has another shape than an API key gets. */
export async function findPlanModels(provider: Provider, signal: AbortSignal): Promise<ModelFacts[]> {
  const headers = { ...provider.headers, authorization: `Bearer ${await planToken(provider, signal)}` }
  const address = (provider.base_url ?? '').replace(/\/?(\?.*)?$/, '/models$1')
  const response = await serviceFetch(signal)(address, { headers })
  if (!response.ok) throw new Refusal(response.status)
  const { models: listed } = Object(await response.json())
  const models = (Array.isArray(listed) ? listed : []).flatMap((each): ModelFacts[] => {
    const { slug, visibility, context_window }: Listed = Object(each)
    if (typeof slug !== 'string' || visibility !== 'list') return []
    return [{ id: slug, ...(typeof context_window === 'number' && context_window > 0 && { context_window }) }]
  })
  if (models.length === 0) throw new Error('the list is empty')
  await save(planFile(provider), { models })
  return models
}
