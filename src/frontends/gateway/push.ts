// Web Push, which reaches a phone whose browser is asleep. Nothing is sent until a browser has subscribed.
import { createHash } from 'node:crypto'
import type { Summary } from '../../core/types.ts'
import { DataFile } from '../../system/data-file.ts'
import { send } from '../../system/http.ts'
import { type Alert, alertFor } from '../../view/alerts.ts'
import type { Overview } from './overview.ts'

interface Subscription {
  endpoint: string
  keys: { p256dh: string; auth: string }
  /** The page's address, which push services want as the sender's. */
  site: string
}

interface Saved {
  keys?: { publicKey: string; privateKey: string }
  /** `owner` is a digest of the token that it was made with, so that a new token ends it. */
  subscriptions: (Subscription & { owner: string })[]
}

const MAX_SUBSCRIPTIONS = 20
/** Someone who is at the session answers sooner than this, and needs no notification. */
const GRACE_MS = 3000
const KEPT_SECONDS = 3600
const SILENCE_MS = 15_000

const saved = new DataFile<Saved>('push.json', 1, () => ({ subscriptions: [] }))

export class Push {
  private readonly owner: string
  private readonly due = new Map<string, NodeJS.Timeout>()

  constructor(overview: Overview, token: string) {
    this.owner = createHash('sha256').update(token).digest('hex')
    overview.listeners.add((summary, before) => this.follow(summary, before))
  }

  async publicKey(): Promise<string> {
    const { generateVAPIDKeys } = await import('web-push')
    const known = saved.read().keys
    const keys = known ?? generateVAPIDKeys()
    if (!known) saved.update((data) => Object.assign(data, { keys }))
    return keys.publicKey
  }

  subscribe(subscription: Subscription): void {
    saved.update((data) => {
      const others = data.subscriptions.filter(({ endpoint }) => endpoint !== subscription.endpoint)
      data.subscriptions = [...others, { ...subscription, owner: this.owner }].slice(-MAX_SUBSCRIPTIONS)
    })
  }

  unsubscribe(endpoint: string): void {
    saved.update((data) => {
      data.subscriptions = data.subscriptions.filter((each) => each.endpoint !== endpoint)
    })
  }

  private follow(summary: Summary, before?: Summary): void {
    const { id } = summary
    const alert = alertFor(summary, before)
    if (alert || (before?.status === 'waiting' && summary.status !== 'waiting')) clearTimeout(this.due.get(id))
    if (!alert) return
    const sendNow = (): void => {
      this.due.delete(id)
      // A notification is a courtesy. The page shows the same whether or not one arrives.
      this.sendToAll(alert).catch(() => {})
    }
    this.due.set(id, setTimeout(sendNow, GRACE_MS).unref())
  }

  private async sendToAll(alert: Alert): Promise<void> {
    const { keys, subscriptions } = saved.read()
    const own = subscriptions.filter(({ owner }) => owner === this.owner)
    if (!keys || own.length === 0) return
    const { generateRequestDetails } = await import('web-push')
    await Promise.allSettled(
      own.map(async (subscription) => {
        const { endpoint, headers, body } = generateRequestDetails(subscription, JSON.stringify(alert), {
          vapidDetails: { subject: subscription.site, ...keys },
          TTL: KEPT_SECONDS,
          urgency: 'high',
        })
        const { statusCode } = (await send(endpoint, { method: 'POST', headers, body, silenceMs: SILENCE_MS })).resume()
        if (statusCode === 404 || statusCode === 410) this.unsubscribe(subscription.endpoint)
      }),
    )
  }
}
