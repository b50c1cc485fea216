import { useSignal } from '@preact/signals'
import { useEffect } from 'preact/hooks'
import type { Suggestion } from '../../client/browser.ts'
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

/** What could follow the text before the caret. The last offer stays until the next has come, so that it does not flicker. */
export function useCompletion(id: string, before: string | undefined): Offer | undefined {
  const offer = useSignal<Offer>()
  const isWanted = before !== undefined && MAY_COMPLETE.test(before.slice(-500))
  useEffect(() => {
    if (!isWanted) return void (offer.value = undefined)
    const stale = new AbortController()
    const timer = setTimeout(async () => {
      const found = await sessionOf(id)
        .complete(before, stale)
        .catch(() => undefined)
      if (!stale.signal.aborted) offer.value = found?.items.length ? { ...found, before } : undefined
    }, TYPING_MS)
    return () => {
      clearTimeout(timer)
      stale.abort()
    }
  }, [id, before])
  return isWanted ? offer.value : undefined
}
