// The service worker. It lets the page open while the gateway is out of reach, and shows pushed notifications.
import type { Alert } from '../../../view/alerts.ts'

declare const self: ServiceWorkerGlobalScope
/** The files that the page needs to start. */
declare const SHELL: string[]

/** Not every browser has it. */
interface Routing {
  addRoutes?(rule: { condition: { urlPattern: string }; source: 'network' }): Promise<void>
}

const CACHE = 'rille'
const PATIENCE_MS = 4000

/** The gateway's copy if it answers, so that an update shows at once. A proxy answers 5xx while the gateway is down. */
async function freshOrKept(request: Request): Promise<Response> {
  const cache = await caches.open(CACHE)
  const kept = await cache.match(request, { ignoreSearch: true, ignoreVary: true })
  const fresh = fetch(request).then((response) => {
    if (response.ok) void cache.put(request.url.replace(/#.*/, ''), response.clone())
    return response.status >= 500 ? (kept ?? response) : response
  })
  if (!kept) return fresh
  return Promise.race([fresh.catch(() => kept), new Promise<Response>((give) => setTimeout(give, PATIENCE_MS, kept))])
}

async function show(id: string): Promise<void> {
  const [open] = await self.clients.matchAll({ type: 'window' })
  const address = `${self.registration.scope}#${new URLSearchParams({ session: id })}`
  await (open ? (await open.focus()).navigate(address) : self.clients.openWindow(address))
}

self.addEventListener('install', (event: ExtendableEvent & Routing) => {
  // Chromium can drop the last request of a page that is closing if it has to ask this worker about it first.
  void event.addRoutes?.({ condition: { urlPattern: `${self.registration.scope}v1/*` }, source: 'network' })
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(SHELL)))
  void self.skipWaiting()
})

self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()))

self.addEventListener('fetch', (event) => {
  // What sessions hold is never stored.
  if (!event.request.url.startsWith(`${self.registration.scope}v1/`)) event.respondWith(freshOrKept(event.request))
})

self.addEventListener('push', (event) => {
  const { id, title, body }: Alert = event.data?.json() ?? {}
  event.waitUntil(self.registration.showNotification(title, { body, tag: id, icon: 'icon-192.png' }))
})

self.addEventListener('notificationclick', (event) => {
  event.notification.close()
  event.waitUntil(show(event.notification.tag))
})
