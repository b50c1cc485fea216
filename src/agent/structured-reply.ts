// A final reply as JSON that fits a schema. Rille checks it, so it works with every provider.

import { builtInPrompt } from '../context/built-in-prompt.ts'
import { BadReply, messageOf } from '../core/errors.ts'
import { tagged } from '../core/text.ts'
import type { Args, Reminder, UserMessage } from '../core/types.ts'
import { type ReplyFormat, replyFormat } from '../models/reply-format.ts'
import type { Model } from '../models/resolve.ts'
import { schemaProblems } from '../tools/arguments.ts'
import type { Turn } from './turn.ts'

const MAX_RETRIES = 2
const MAX_PROBLEMS = 10
const FENCED = /^```\w*\n(.*)\n```$/s

/** Such a number would be printed as null, which the schema was not asked about. */
function finite(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error('a number is too large')
  return value
}

function read(reply: string, schema: Args): { value?: unknown; problems: string[] } {
  let value: unknown
  try {
    value = JSON.parse(reply.trim().replace(FENCED, '$1'), finite)
  } catch (error) {
    return { problems: [`It is not JSON: ${messageOf(error)}.`] }
  }
  return { value, problems: schemaProblems(schema, value) }
}

/**
 * How to have the provider hold a step to the schema too. That is part of what it caches, so a conversation has it only
 * from its first request on, and for as long as each step has the same.
 */
export function providerFormat(
  { agent }: Turn,
  schema: Args,
  model: Model,
  hasTools: boolean,
): ReplyFormat | undefined {
  const { log } = agent.host
  const { conversation } = agent
  const key = `rille.schema ${agent.id}`
  const checksum = process.getBuiltinModule('node:zlib').crc32(JSON.stringify(schema))
  const stamp = (steps: number): string => `${checksum} ${steps}`
  const steps = conversation.messages.filter(({ role }) => role === 'assistant').length
  const format = (steps === 0 || log.values.get(key) === stamp(steps)) && replyFormat(model, schema, hasTools)
  if (!format) return undefined
  return {
    ...format,
    onAccepted(refusal) {
      if (refusal)
        agent.notify(
          'warning',
          `${refusal} Rille went on without the provider's structured output, and checks the reply itself.`,
        )
      else log.record({ type: 'state', key, value: stamp(steps + 1) })
    },
  }
}

export const schemaReminder = (schema: Args): Reminder => ({
  kind: 'schema',
  text: `${builtInPrompt('schema')}\n${tagged('schema', {}, JSON.stringify(schema))}`,
})

/** The value in a reply, or else the message that asks for a better one. Throws once the retries are spent. */
export function checkReply(
  schema: Args,
  reply: string,
  retries: number,
): { output?: unknown; correction?: UserMessage } {
  const { value, problems } = read(reply, schema)
  if (problems.length === 0) return { output: value }
  const why = problems.slice(0, MAX_PROBLEMS).join(' ')
  if (retries === MAX_RETRIES)
    throw new BadReply('schema', `The reply did not fit the schema after ${retries + 1} tries. ${why}`)
  const text = `That reply does not fit the schema. ${why}`
  // The schema goes along again, since a compaction may have taken it.
  return { correction: { role: 'user', origin: 'host', text, notices: [schemaReminder(schema)] } }
}
