import { usesPlan } from '../../auth/saved.ts'
import { causeOf } from '../../core/errors.ts'
import { isCloud } from '../../models/cloud/apis.ts'
import { contextWindow, knownModels, priceOf } from '../../models/facts.ts'
import { askForModels } from '../../models/listing.ts'
import { hasKey, resolveKey, resolveModel } from '../../models/resolve.ts'
import type { ModelFacts, Provider } from '../../settings/settings.ts'
import { storedKey } from '../../store/user-data.ts'
import type { Call } from './action.ts'

interface Offer {
  provider: string
  error?: string
  models: (Pick<ModelFacts, 'id' | 'context_window' | 'cost'> & { in_use: boolean })[]
}

async function offeredBy(provider: Provider, { config, scope }: Call): Promise<ModelFacts[]> {
  const canList = !usesPlan(provider) && !isCloud(provider.api)
  const asked =
    canList && (await askForModels(provider, (await resolveKey(provider, storedKey, scope)).value, scope.signal))
  if (asked) return asked
  const [name, ...rest] = config.settings.model?.split('/') ?? []
  const inUse = name === provider.name ? [rest.join('/')] : []
  return [...new Set([...inUse, ...(await knownModels(provider))])].map((id) => ({ id }))
}

async function offerOf(provider: Provider, call: Call): Promise<Offer> {
  const { settings } = call.config
  try {
    const models = (await offeredBy(provider, call)).map(async ({ id, context_window, cost }) => {
      const model = resolveModel(`${provider.name}/${id}`, settings.providers)
      return {
        id,
        context_window: (await contextWindow(model)) ?? context_window,
        cost: (await priceOf(model)) ?? cost,
        in_use: model.ref === settings.model,
      }
    })
    return { provider: provider.name, models: await Promise.all(models) }
  } catch (error) {
    call.scope.signal.throwIfAborted()
    return { provider: provider.name, error: causeOf(error), models: [] }
  }
}

/** A preset is asked only if it has a key, is in use or is named, since anything may be listening at its address. */
export async function listOffers(call: Call, filter = ''): Promise<Offer[]> {
  const { providers, model } = call.config.settings
  const named = providers.get(filter)
  if (named) return [await offerOf(named, call)]
  const chosen = [...providers.values()].filter(
    (provider) => !provider.isPreset || hasKey(provider, storedKey) || model?.startsWith(`${provider.name}/`),
  )
  const offers = await Promise.all(chosen.map((provider) => offerOf(provider, call)))
  return offers.map((offer) => ({
    ...offer,
    models: offer.models.filter(({ id }) => `${offer.provider}/${id}`.toLowerCase().includes(filter.toLowerCase())),
  }))
}
