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

const ID = /^[\w-]*\d[\w-]*$/

/** Other agents' subcommands: the name, the words that follow it there, and how it is done here. */
const FOREIGN: [name: RegExp, rest: RegExp, instead: string][] = [
  [/^exec$/, /^/, "use rille -p 'your prompt'"],
  // A prompt in quotes, unlike: rille run the tests
  [/^run$/, /^[^\0]* [^\0]*$/, "use rille -p 'your prompt'"],
  [/^(resume|continue)$/, ID, 'use rille --resume [ID], or rille -c for the latest session'],
  [/^fork$/, ID, 'use rille --fork with -c or --resume ID'],
  [/^(login|logout|auth)$/, /^(login|logout|status|list)$/, 'type /login or /logout in the chat'],
  [/^mcp$/, /^(add|add-json|list|get|remove|login)(\0|$)/, 'use --mcp-config FILE, or type /mcp in the chat'],
  [/^config$/, /^(get|set|list)(\0|$)/, 'use rille init, or type /settings in the chat'],
  [/^doctor$/, /^$/, 'use rille check'],
]

/** Throws for words that are a subcommand of another agent, and unlikely as a prompt. */
export function refuseForeign([first = '', ...words]: string[]): void {
  const [, , instead] =
    FOREIGN.find(([name, rest]) => name.test(first) && (words.length === 0 || rest.test(words.join('\0')))) ?? []
  if (instead)
    throw new UsageError(
      `Rille has no subcommand ${first}: ${instead}. To send these words to the model, put -- before them.`,
    )
}
