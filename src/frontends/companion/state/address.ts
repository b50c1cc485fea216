// Where the user is. It is in the address's fragment, so that Back, reload and bookmarks work.
import { signal } from '@preact/signals'
import { DIFF_SCOPES } from '../../../core/enums.ts'
import type { Scope } from '../../client/browser.ts'

interface Place {
  session?: string
  /** Set while the session's changes are shown in place of its chat. */
  changes?: Scope
}

export const fragment = (): URLSearchParams => new URLSearchParams(location.hash.slice(1))

const readPlace = (): Place => ({
  session: fragment().get('session') || undefined,
  changes: DIFF_SCOPES.find((scope) => scope === fragment().get('changes')),
})

export const place = signal(readPlace())

addEventListener('hashchange', () => {
  place.value = readPlace()
})

export const addressOf = (to: Place): string =>
  `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`

export const go = (to: Place): void => location.assign(addressOf(to))
