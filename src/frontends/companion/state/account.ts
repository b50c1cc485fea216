import { computed, signal } from '@preact/signals'
import { Client, Session } from '../../client/browser.ts'
import { Connection, isRefusal } from '../../client/connection.ts'
import { addressOf, fragment, go, place } from './address.ts'
import { forgetImages } from './attachments.ts'
import { forget } from './storage.ts'

const TOKEN_KEY = 'rille-token'
const REFUSED = 'That token was refused. Open the link that Rille printed last.'
/** The page's own folder, so that a proxy may serve the gateway under a path. */
const GATEWAY = new URL('.', location.href).href

export const token = signal(localStorage.getItem(TOKEN_KEY))
/** Why the last token that was tried is of no use. */
export const signInProblem = signal('')
export const connection = computed(() => new Connection(GATEWAY, token.value ?? ''))
export const client = computed(() => new Client(GATEWAY, { token: token.value ?? '' }))
export const sessionOf = (id: string): Session => new Session(connection.value, id)

function keep(given: string): void {
  localStorage.setItem(TOKEN_KEY, given)
  token.value = given
  signInProblem.value = ''
}

/** The token is tried before it is kept, so that an old link signs nobody out. */
async function tryToken(given: string): Promise<void> {
  if (/[^ -\xff]/.test(given)) {
    signInProblem.value = 'That is not a token: it holds a character that no token has. Copy it again.'
    return
  }
  try {
    const [open, another] = (await new Client(GATEWAY, { token: given }).listSessions()).filter((each) => each.open_in)
    keep(given)
    if (open && !another && !place.value.session) go({ session: open.id })
  } catch (error) {
    if (isRefusal(error))
      signInProblem.value = token.value ? 'That link is out of date. You are still signed in.' : REFUSED
    // There is no gateway to ask just now. The link has left the address, so this is the only copy.
    else if (!token.value) keep(given)
  }
}

/** @param text a token, or the whole link that holds one */
export const signIn = (text: string): Promise<void> =>
  tryToken((new URLSearchParams(text.split('#')[1]).get('token') ?? text).trim())

/** Moves a token out of the address, where it would get into bookmarks. */
export async function signInByLink(): Promise<void> {
  const given = fragment().get('token')
  if (!given) return
  history.replaceState(null, '', location.pathname + addressOf(place.value))
  await tryToken(given.trim())
}

/** The gateway has a new token. Drafts stay for when the user is back. */
export function noteRefusal(): void {
  token.value = null
  signInProblem.value = REFUSED
}

export async function signOut(): Promise<void> {
  localStorage.removeItem(TOKEN_KEY)
  await forgetImages()
  forget(() => true)
  location.replace(location.pathname)
}

addEventListener('storage', ({ key, newValue }) => {
  if (key !== TOKEN_KEY) return
  if (newValue) keep(newValue)
  else void signOut()
})
