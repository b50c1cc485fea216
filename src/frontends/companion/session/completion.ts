import type { Suggestion } from '../../client/browser.ts'
import { useAnswer } from '../parts/answer.ts'
import { sessionOf } from '../state/account.ts'

interface Offer {
  /** The text before the caret that it was made for. */
  before: string
  start: number
  items: Suggestion[]
}

const TYPING_MS = 40
/** A command, or a word that starts with a mark: @ for files, or one of a plugin's. Plain words ask the gateway nothing. */
const MAY_COMPLETE = /^\/[^\n]*$|(?:^|\s)[^\s\p{L}\p{N}]\S*$/u

/** What could follow the text before the caret. */
export function useCompletion(id: string, typed: string | undefined): Offer | undefined {
  const isWanted = typed !== undefined && MAY_COMPLETE.test(typed.slice(-500))
  return useAnswer(isWanted ? typed : undefined, TYPING_MS, async (before, signal) => {
    const found = await sessionOf(id).complete(before, { signal })
    return found.items.length > 0 ? { ...found, before } : undefined
  })
}
