import { createParser, type EventSourceMessage } from 'eventsource-parser'
import type { Event, Failure } from '#gateway-types'

/** `status` is absent when the gateway gave no answer. */
export class RilleError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    readonly field?: string,
  ) {
    super(message)
  }
}

/** The gateway has said no, so asking again is of no use. A proxy answers 5xx while the gateway behind it is down. */
export const isRefusal = (error: unknown): error is RilleError =>
  error instanceof RilleError && error.status !== undefined && error.status < 500

export interface EventOptions {
  /** Start with the events after this one. */
  lastEventId?: string
  signal?: AbortSignal
  /** How long to keep trying to reconnect. Default: 30 seconds. */
  patienceMs?: number
  onDisconnect?(): void
}

/** Three of the gateway's heartbeats. */
const SILENCE_MS = 45_000
export const RETRY_MS = 500
/** Node gives up on an answer after five silent minutes. A page does not ask, since its proxy may not know the 102. */
const PATIENCE = 'process' in globalThis && { prefer: 'processing' }

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms))

export class Connection {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return this.call('GET', path, undefined, signal)
  }

  post<T>(path: string, body: object, signal?: AbortSignal): Promise<T> {
    return this.call('POST', path, body, signal)
  }

  /** A request that outlives the page that makes it. Nobody is left to hear the answer. */
  beacon(path: string, body: object): void {
    const headers = { 'content-type': 'application/json' }
    this.request(path, { method: 'POST', headers, body: JSON.stringify(body), keepalive: true }).catch(() => {})
  }

  async call<T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
    const headers = body && { 'content-type': 'application/json', ...PATIENCE }
    const response = await this.request(path, { method, headers, body: JSON.stringify(body), signal })
    return response.json().catch(() => Promise.reject(this.unreachable()))
  }

  /** Each event once, with the id of the newest so far, across any number of reconnections. */
  async *events<T = Event>(path: string, options: EventOptions): AsyncGenerator<[T, string]> {
    const { signal, patienceMs = 30_000, onDisconnect } = options
    let { lastEventId } = options
    let brokeAt: number | undefined
    for (;;) {
      try {
        for await (const { id, data } of this.stream(path, lastEventId, signal)) {
          brokeAt = undefined
          lastEventId = id ?? lastEventId
          yield [JSON.parse(data), lastEventId ?? '']
        }
      } catch (error) {
        if (isRefusal(error)) throw error
      }
      signal?.throwIfAborted()
      brokeAt ??= Date.now()
      if (Date.now() - brokeAt >= patienceMs) throw new RilleError(`Lost the connection to ${this.url}.`)
      onDisconnect?.()
      await pause(RETRY_MS)
    }
  }

  private async *stream(path: string, lastEventId?: string, signal?: AbortSignal): AsyncGenerator<EventSourceMessage> {
    signal?.throwIfAborted()
    const ended = new AbortController()
    const end = (): void => ended.abort()
    const orSilence = <T>(pending: Promise<T>): Promise<T> => {
      const timer = setTimeout(end, SILENCE_MS)
      return pending.finally(() => clearTimeout(timer))
    }
    signal?.addEventListener('abort', end)
    try {
      const headers: Record<string, string> = lastEventId ? { 'last-event-id': lastEventId } : {}
      const response = await orSilence(this.request(path, { headers, signal: ended.signal }))
      const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
      const arrived: EventSourceMessage[] = []
      const parser = createParser({ onEvent: (event) => arrived.push(event) })
      while (reader) {
        const { done, value } = await orSilence(reader.read())
        if (done) return
        parser.feed(value)
        yield* arrived.splice(0)
      }
    } finally {
      signal?.removeEventListener('abort', end)
      end()
    }
  }

  private unreachable(): RilleError {
    return new RilleError(`Cannot reach the gateway at ${this.url}.`)
  }

  private async request(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
    const headers = { ...init.headers, authorization: `Bearer ${this.token}` }
    // Firefox's cache holds a request back while another tab is still reading the same address.
    const uncached = { ...init, headers, cache: 'no-store' as const }
    const response = await fetch(this.url.replace(/\/$/, '') + path, uncached).catch(() => {
      throw this.unreachable()
    })
    if (response.ok) return response
    const { error } = (await response.json().catch(() => ({}))) as Partial<Failure>
    throw new RilleError(error?.message ?? `The gateway answered ${response.status}.`, response.status, error?.field)
  }
}
