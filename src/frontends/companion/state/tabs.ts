// A browser opens at most six connections to one host, for all tabs together. So the tabs agree on who holds streams.
import { computed, signal } from '@preact/signals'
import { newId, read, write } from './storage.ts'

interface Greeting {
  id: string
  /** When the user last looked at it, or null as it goes. */
  usedAt: number | null
  wantsReply?: boolean
}

/** Each holds two streams, which leaves two connections for all other requests. */
const STREAMING_TABS = 2

const browserId = read<string>('browser') ?? newId()
export const tabId = read<string>('tab', sessionStorage) ?? `${browserId}.${newId()}`
write('browser', browserId)
write('tab', tabId, sessionStorage)

const channel = new BroadcastChannel('rille')
const others = signal<Record<string, number>>({})
const usedAt = signal(document.hidden ? 0 : Date.now())

/** Changes whenever connections may have died unnoticed, as in a phone's sleep. It is null while the page is frozen. */
export const wokeAt = signal<number | null>(Date.now())

/** The other tabs ask for news now and then. */
export const mayStream = computed(
  () => Object.values(others.value).filter((time) => time >= usedAt.value).length < STREAMING_TABS,
)

/** Text that is handed back to a tab which has been closed goes to another of this browser's. */
export const standsFor = (client?: string): boolean =>
  client === tabId || (client?.startsWith(`${browserId}.`) === true && !(client in others.value))

const greet = (greeting: Partial<Greeting> = {}): void =>
  channel.postMessage({ id: tabId, usedAt: usedAt.value, ...greeting })

channel.onmessage = ({ data }: MessageEvent<Greeting>) => {
  const { [data.id]: _, ...rest } = others.value
  others.value = data.usedAt === null ? rest : { ...rest, [data.id]: data.usedAt }
  if (data.wantsReply) greet()
}

function noteUse(): void {
  if (!document.hidden) usedAt.value = Date.now()
  greet()
}

function wake(): void {
  wokeAt.value = Date.now()
  noteUse()
  greet({ wantsReply: true })
}

function sleep(): void {
  wokeAt.value = null
  greet({ usedAt: null })
}

greet({ wantsReply: true })
addEventListener('focus', noteUse)
addEventListener('online', wake)
addEventListener('pageshow', ({ persisted }) => persisted && wake())
addEventListener('pagehide', sleep)
document.addEventListener('visibilitychange', () => document.hidden || wake())
document.addEventListener('resume', wake)
document.addEventListener('freeze', sleep)
