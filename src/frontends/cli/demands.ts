// What a headless run is held to: its caps, and the schema of its reply.

import type { Caps } from '../../config/caps.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import type { Args } from '../../core/types.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import type { Flags } from './flags.ts'
import { readNamed, workingDirectory } from './session-options.ts'

export interface Demands {
  caps?: Caps
  schema?: Args
}

/** A timer cannot be set for longer. */
const MAX_SECONDS = 2_000_000

function positive(
  flag: string,
  text: string | undefined,
  what: string,
  fits: (n: number) => boolean,
): number | undefined {
  if (text === undefined) return undefined
  const number = /^\d*\.?\d+$/.test(text) ? Number(text) : 0
  if (number > 0 && fits(number)) return number
  throw new UsageError(`--${flag} must be ${what}, not "${text}".`)
}

async function readSchema(file: string): Promise<Args> {
  const path = resolvePath(workingDirectory(), file)
  const name = `The schema in ${shortPath(path)}`
  const text = readNamed('schema', path)
  let schema: Args
  try {
    schema = JSON.parse(text)
  } catch (error) {
    throw new UsageError(`${name} is not JSON: ${messageOf(error).replace(/\s+/g, ' ')}.`)
  }
  const { checkSchema } = await import('../../agent/reply-schema.ts')
  checkSchema(schema, name)
  return schema
}

export type Limits = ConstructorParameters<typeof Caps>[0]

export const capsFor = async (limits: Limits): Promise<Caps | undefined> =>
  Object.values(limits).some(Boolean) ? new (await import('../../config/caps.ts')).Caps(limits) : undefined

export function limitsOf(flags: Flags): Limits {
  return {
    cost: positive('max-cost', flags['max-cost'], 'an amount of US dollars above 0, such as 0.50', Number.isFinite),
    steps: positive('max-steps', flags['max-steps'], 'a whole number above 0', Number.isSafeInteger),
    seconds: positive(
      'timeout',
      flags.timeout,
      `a number of seconds above 0 and up to ${MAX_SECONDS}`,
      (n) => n <= MAX_SECONDS,
    ),
  }
}

export async function demandsOf(flags: Flags): Promise<Demands> {
  const limits = limitsOf(flags)
  return {
    schema: flags.schema === undefined ? undefined : await readSchema(flags.schema),
    caps: await capsFor(limits),
  }
}
