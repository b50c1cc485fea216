// Tells why a request did not start with the one before, for /usage.
import { isDeepStrictEqual } from 'node:util'
import type { Message, Usage } from '../core/types.ts'
import { type ModelRequest, toolsAsText } from '../models/request.ts'
import type { Prefix, RebuildCause } from '../store/records.ts'
import type { Agent } from './agent.ts'

type Sent = Pick<ModelRequest, 'model' | 'options' | 'system' | 'tools' | 'messages'>

/** Which cause each field of a prefix stands for. */
const CAUSES = { model: 'model', reasoning: 'reasoning', system: 'context', tools: 'tools' } as const

function prefixOf({ model, options, system, tools }: Sent): Prefix {
  const { crc32 } = process.getBuiltinModule('node:zlib')
  return { model: model.ref, reasoning: options.reasoning, system: crc32(system), tools: crc32(toolsAsText(tools)) }
}

/** What has changed at the start of the agent's requests since its last. */
export function prefixChange(agent: Agent, sent: Sent, prefix = prefixOf(sent)): RebuildCause | undefined {
  const last = agent.conversation.lastRequest?.prefix
  const changed = last && (Object.keys(CAUSES) as (keyof Prefix)[]).find((key) => prefix[key] !== last[key])
  return changed && CAUSES[changed]
}

const startsWith = (messages: readonly Message[], start: readonly Message[]): boolean =>
  start.every((message, index) => isDeepStrictEqual(message, messages[index]))

/** What the log keeps of a request besides its usage: its prefix if that is new, and why the cache was rebuilt if it was. */
export function noteRequest(agent: Agent, sent: Sent, usage: Usage): { prefix?: Prefix; rebuilt?: RebuildCause } {
  const { lastRequest, rewrittenBy, history } = agent.conversation
  const prefix = prefixOf(sent)
  const changed = prefixChange(agent, sent, prefix)

  const isRewritten = sent.messages !== history
  const before = agent.lastRewritten ?? (isRewritten ? history.slice(0, history.findLastIndex(isReply) + 1) : [])
  agent.lastRewritten = isRewritten ? sent.messages : undefined

  if (!lastRequest?.prefix) return { prefix }
  if (changed) return { prefix, rebuilt: rewrittenBy ?? changed }
  if (rewrittenBy) return { rebuilt: rewrittenBy }
  if (!startsWith(sent.messages, before)) return { rebuilt: 'handler' }
  return lastRequest.cached > 0 && usage.cached === 0 && !usage.estimated ? { rebuilt: 'expired' } : {}
}

const isReply = ({ role }: Message): boolean => role === 'assistant'
