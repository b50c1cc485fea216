import { type Client, specTypeSchemas } from '@modelcontextprotocol/client'
import { plural, withCommas } from '../../core/text.ts'
import type { Timed } from './requests.ts'

/** What prompts and resources need of a connection. */
export interface Peer {
  name: string
  client: Client
  timeout: number
  /** Sends again, in a new session, if the server has forgotten this one. */
  inSession<T>(attempt: () => Promise<T>): Promise<T>
  /** The same, for a request during which the server may have questions for the user. */
  request<T>(stop: AbortSignal, send: (options: Timed) => Promise<T>): Promise<T>
  /** This gives, and `warn` takes, what follows "The MCP server NAME". */
  explain(error: unknown): string
  /** Says each thing once. */
  warn(trouble: string): void
  onListed(): void
}

interface Listing<T> {
  kind: 'prompts' | 'resources'
  isValid(entry: unknown): entry is T
  keyOf(item: T): string
  max: number
}

const MAX_PAGES = 200

/** A list that is fetched when it is first wanted, and again when the server says that it has changed. */
export class OfferList<T> {
  /** As they were last listed. */
  items: T[] = []
  private loading?: Promise<void>
  private isWanted = false
  private isFetching = false
  private isStale = false

  constructor(
    private readonly peer: Peer,
    private readonly listing: Listing<T>,
  ) {}

  get isOffered(): boolean {
    return Boolean(this.peer.client.getServerCapabilities()?.[this.listing.kind])
  }

  /** Never fails: trouble is a warning, and leaves what was listed before it. The next use tries again. */
  load(): Promise<void> {
    if (!this.isOffered) return Promise.resolve()
    this.isWanted = true
    this.loading ??= this.refresh()
    return this.loading
  }

  /** Changes that come during a fetch share one more. */
  invalidate(): void {
    if (this.isFetching) this.isStale = true
    else if (this.isWanted) this.loading = this.refresh()
  }

  private async refresh(): Promise<void> {
    const { peer, listing } = this
    const found = new Map<string, T>()
    this.isFetching = true
    try {
      await this.fetchInto(found)
      this.items = [...found.values()]
    } catch (error) {
      this.loading = undefined
      if (found.size > 0) this.items = [...found.values()]
      peer.warn(`could not list its ${listing.kind}: it ${peer.explain(error)}`)
    }
    this.isFetching = false
    peer.onListed()
    // Not at once, or a server that announces a change with every list would never be left alone.
    if (this.isStale) setTimeout(() => this.invalidate(), 500).unref()
    this.isStale = false
  }

  /** Not the SDK's own listing, which refuses a whole page for one odd entry. */
  private async fetchInto(found: Map<string, T>): Promise<void> {
    const { client, timeout, inSession, warn } = this.peer
    const { kind, isValid, keyOf, max } = this.listing
    const deadline = Date.now() + timeout
    const cursors = new Set<string | undefined>()
    for (let cursor: string | undefined; !cursors.has(cursor); ) {
      if (cursors.size === MAX_PAGES || Date.now() > deadline)
        return warn(`was still listing its ${kind} after ${plural(cursors.size, 'page')}, so the rest are left out`)
      cursors.add(cursor)
      const request = { method: `${kind}/list`, params: { cursor } }
      const page = await inSession(() => client.request(request, specTypeSchemas.Result, { timeout }))
      const entries = page[kind]
      if (!Array.isArray(entries)) throw new Error(`its answer holds no list of ${kind}`)
      for (const entry of entries) {
        if (!isValid(entry)) warn(`lists malformed ${kind}, which are left out`)
        else if (found.size < max) found.set(keyOf(entry), entry)
        else return warn(`lists more than ${withCommas(max)} ${kind}, so the rest are left out`)
      }
      // The first page has no cursor either, so the last one ends the loop.
      cursor = (typeof page.nextCursor === 'string' && page.nextCursor) || undefined
    }
  }
}
