// Repeats a step's request shortly before the provider would drop it from its cache, since reading costs far less than writing.
import { priceOf } from '../models/facts.ts'
import { cacheLifetimeMs, cachePrices } from '../models/prompt-cache.ts'
import type { ModelRequest } from '../models/request.ts'
import type { Turn } from './turn.ts'

const SHARE_OF_LIFETIME = 0.9
/** While a turn waits. A longer pause is likely to last for hours. */
const MAX_REQUESTS = 3
/** Providers cache nothing smaller. */
const LEAST_TOKENS = 1024

/** The pause after one step's request. */
export class CacheWarmer {
  private timer?: NodeJS.Timeout
  private requests = 0
  private isStopped = false
  private idleSince?: number
  /** The model that the user had chosen. */
  private readonly chosen?: string

  /** @param sentAt a lifetime counts from the start of a request */
  constructor(
    private readonly turn: Turn,
    private readonly request: ModelRequest,
    sentAt: number,
  ) {
    this.chosen = turn.agent.host.model()
    this.schedule(sentAt)
  }

  /** The turn has ended. */
  idle(): void {
    this.idleSince ??= Date.now()
    if (!this.turn.agent.isMain || !this.turn.settings.options.keep_warm_minutes) this.stop()
  }

  stop(): void {
    this.isStopped = true
    clearTimeout(this.timer)
  }

  private schedule(usedAt: number): void {
    const lifetime = cacheLifetimeMs(this.request.model)
    if (!lifetime || this.isStopped) return
    // A failure costs no more than the cache, and the next step will report its cause.
    const warm = (): unknown => this.warm(usedAt + lifetime).catch(() => {})
    this.timer = setTimeout(warm, Math.max(0, usedAt + lifetime * SHARE_OF_LIFETIME - Date.now())).unref()
  }

  private isWanted(expiresAt: number): boolean {
    const { agent, settings, caps } = this.turn
    // The machine may have slept through the timer.
    if (this.isStopped || Date.now() >= expiresAt || agent.signal.aborted || caps?.isSpent?.()) return false
    if (agent.conversation.rewrittenBy || agent.conversation.contextTokens(0) < LEAST_TOKENS) return false
    if (this.idleSince === undefined) return this.requests < MAX_REQUESTS
    const isSameModel = agent.host.model() === this.chosen
    return isSameModel && expiresAt < this.idleSince + settings.options.keep_warm_minutes * 60_000
  }

  private async warm(expiresAt: number): Promise<void> {
    const { agent, caps, stats } = this.turn
    const { model } = this.request
    const price = await priceOf(model)
    const { hit = 0, miss = 0 } = price ? cachePrices(price) : {}
    if (hit * MAX_REQUESTS >= miss || !this.isWanted(expiresAt)) return
    this.requests++
    const { repeatForCache } = await import('../models/cache-request.ts')
    const sentAt = Date.now()
    const usage = await repeatForCache({ ...this.request, signal: agent.signal })
    if (!usage) return
    // Not the goal's budget, which counts work.
    for (const budget of [caps, stats]) budget?.charge(usage, Date.now() - sentAt)
    agent.host.log.record({ type: 'usage', usage, model: model.ref, purpose: 'warm', refreshed: agent.id })
    // Without a hit, each further request would be paid in full.
    if (usage.cached > 0) this.schedule(sentAt)
  }
}
