// Push reaches a browser that is asleep, but needs HTTPS and the browser's push service. Otherwise the open page notifies.
import { signal } from '@preact/signals'
import type { Alert } from '../../../view/alerts.ts'
import { connection } from './account.ts'
import { read, write } from './storage.ts'

type Way = 'off' | 'page' | 'push'

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined

export const notifying = signal(read<Way>('notifications') ?? 'off')

function registerWorker(): Promise<ServiceWorkerRegistration> | undefined {
  const rules = { createScriptURL: (_: string) => 'worker.js' }
  const policy = typeof trustedTypes === 'undefined' ? rules : trustedTypes.createPolicy('worker', rules)
  const { serviceWorker } = navigator
  return serviceWorker?.register(policy.createScriptURL('')).then(() => serviceWorker.ready)
}

/** A browser allows none over plain HTTP, and some allow none in a private window. */
const worker = registerWorker()?.catch(() => undefined)

function choose(way: Way): void {
  notifying.value = way
  write('notifications', way)
}

async function subscribe({ pushManager }: ServiceWorkerRegistration): Promise<void> {
  const { public_key } = await connection.value.get<{ public_key: string }>('/v1/push')
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: public_key })
  const { endpoint, keys } = subscription.toJSON()
  await connection.value.post('/v1/push', { endpoint, keys, site: location.origin })
}

export async function turnOn(): Promise<void> {
  if (!isSecureContext) throw new Error('Browsers allow notifications only over HTTPS. See "On a phone" in the manual.')
  if (!('Notification' in window)) throw new Error('Add this page to the home screen first, and open it from there.')
  if ((await Notification.requestPermission()) !== 'granted')
    throw new Error('This browser blocks notifications from this site. Allow them in its site settings.')
  const registration = await worker
  if (!registration) throw new Error('This browser window cannot show notifications. It may be a private one.')
  choose('page')
  if (location.protocol !== 'https:') return
  await subscribe(registration).then(
    () => choose('push'),
    () => {},
  )
}

export async function turnOff(): Promise<void> {
  const wasPushed = notifying.value === 'push'
  choose('off')
  const subscription = wasPushed && (await (await worker)?.pushManager.getSubscription())
  if (!subscription) return
  // Either is enough to end it, and the gateway may be out of reach.
  const { endpoint } = subscription
  await Promise.allSettled([subscription.unsubscribe(), connection.value.post('/v1/push/end', { endpoint })])
}

/** A subscription ends with the token that it was made under, and browsers replace theirs now and then. */
export async function renewPush(): Promise<void> {
  const registration = notifying.value === 'push' && (await worker)
  if (registration) await subscribe(registration).catch(() => {})
}

export async function notifyFromPage({ id, title, body }: Alert): Promise<void> {
  if (notifying.value !== 'page' || document.hasFocus() || Notification.permission !== 'granted') return
  await (await worker)?.showNotification(title, { body, tag: id, icon: 'icon-192.png' })
}
