import { type Signal, signal } from '@preact/signals'
import { messageOf } from '../../../core/errors.ts'
import { RilleError } from '../../client/browser.ts'

export const UNREACHABLE = 'The gateway cannot be reached.'

/** The gateway's errors start with the field that they are about, which means nothing to a person. */
export function sentenceFor(error: unknown): string {
  const message = messageOf(error)
  if (!(error instanceof RilleError)) return message
  if (error.status === undefined) return UNREACHABLE
  if (!error.field) return message
  const words = message.replace(`${error.field}: `, '')
  return `${words.charAt(0).toUpperCase()}${words.slice(1).replace(/\.?$/, '.')}`
}

const problems = new Map<string, Signal<string>>()

/** Why the last thing that the user did in a session failed. */
export function problemOf(id: string): Signal<string> {
  const problem = problems.get(id) ?? signal('')
  problems.set(id, problem)
  return problem
}
