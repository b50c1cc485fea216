import { usesPlan } from '../../auth/saved.ts'
import type { Api, Provider } from '../../settings/settings.ts'
import { levelFor } from './levels.ts'
import type { Connection, Protocol } from './protocol.ts'
import { refusedFor } from './refused.ts'

type Loader = () => Promise<{ connect(connection: Connection): Protocol | Promise<Protocol> }>

/** One chunk each, so a start loads only the protocol it speaks. */
const PROTOCOLS: Record<Api, Loader> = {
  anthropic: () => import('./anthropic.ts'),
  'openai-chat': () => import('./openai-chat.ts'),
  'openai-responses': () => import('./openai-responses.ts'),
  google: () => import('./google.ts'),
  local: () => import('./local.ts'),
  bedrock: () => import('./bedrock.ts'),
  vertex: () => import('./vertex.ts'),
  azure: () => import('./azure.ts'),
}

// zod would compile each schema before its first use, which costs a short run more than it saves.
Object.assign(globalThis, { __zod_globalConfig: { jitless: true } })

const latest = new WeakMap<Provider, { key: string; protocol: Protocol }>()

/** Kept from one step to the next, because the SDK builds its schemas anew for each model object. */
export async function protocolFor(wanted: Omit<Connection, 'refused'>): Promise<Protocol> {
  const refused = refusedFor(wanted.model)
  const connection = { ...wanted, refused, reasoning: levelFor(wanted.model, wanted.reasoning, refused) }
  const { provider, id } = connection.model
  const key = JSON.stringify({ ...connection, model: id })
  const known = latest.get(provider)
  if (known?.key === key) return known.protocol
  const plain = { ...(await (await PROTOCOLS[provider.api]()).connect(connection)), level: connection.reasoning }
  const protocol = usesPlan(provider) ? (await import('./plan.ts')).onPlan(plain) : plain
  latest.set(provider, { key, protocol })
  return protocol
}
