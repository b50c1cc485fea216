import { type RequestOptions, SdkError, SdkErrorCode } from '@modelcontextprotocol/client'
import { eitherSignal, MAX_TIMER_MS } from '../../core/async.ts'

/** `signal` ends the request, and `keepAlive` gives it its time anew. */
export type Timed = RequestOptions & { signal: AbortSignal; keepAlive(): void }

/** The requests that wait for one server. Their timeout is not the SDK's, which would run on while the user thinks. */
export class Requests {
  private readonly running = new Map<NodeJS.Timeout, Promise<unknown>>()
  private openQuestions = 0

  constructor(private readonly timeout: number) {}

  run<T>(stop: AbortSignal, send: (options: Timed) => Promise<T>): Promise<T> {
    const late = new AbortController()
    const timer = setTimeout(() => {
      if (this.openQuestions === 0) late.abort(new SdkError(SdkErrorCode.RequestTimeout, 'Request timed out'))
    }, this.timeout)
    const result = eitherSignal(stop, late.signal, (signal) =>
      send({ signal, timeout: MAX_TIMER_MS, keepAlive: () => void timer.refresh() }),
    ).finally(() => {
      clearTimeout(timer)
      this.running.delete(timer)
    })
    this.running.set(timer, result)
    return result
  }

  /** An old server does not say which request a question is for, so it lasts while any that it could be for does. */
  async whileAsking<T>(stop: AbortSignal, ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const moot = new AbortController()
    if (this.running.size > 0) void Promise.allSettled(this.running.values()).then(() => moot.abort())
    this.openQuestions++
    try {
      return await eitherSignal(stop, moot.signal, ask)
    } finally {
      this.openQuestions--
      for (const timer of this.running.keys()) timer.refresh()
    }
  }
}
