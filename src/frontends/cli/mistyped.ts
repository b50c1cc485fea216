import { distance } from 'fastest-levenshtein'
import { UsageError } from '../../core/errors.ts'
import { ACTIONS } from './subcommands.ts'

export const QUOTE_A_PROMPT = 'To send these words to the model, put them in quotes.'

/** The longer the name, the more slips it may have. Too many words are one slip from a short one. */
const isNear = (word: string, name: string): boolean =>
  word === name || (name.length > 3 && word.length < 20 && distance(word, name) <= (name.length > 5 ? 2 : 1))

/** Throws for the words of a prompt that are nearly a subcommand, as `session delete ID` is. */
export function refuseMistyped([first = '', second, ...rest]: string[], subcommands: string[]): void {
  if (first.startsWith('/') || first.startsWith('!')) return
  const name = subcommands.find((each) => isNear(first, each))
  const file = name === 'test' && second?.endsWith('.lua') ? second : undefined
  const action = file ?? ACTIONS[name ?? '']?.find((each) => isNear(second ?? '', each))
  if (!name || (second !== undefined && !action)) return
  const meant = [name, action ?? [], rest].flat().join(' ')
  throw new UsageError(`Did you mean: rille ${meant}? To send these words to the model, put -- before them.`)
}
