import { setMaxListeners } from 'node:events'

/** A timer that is set for longer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** A controller that any number of calls may listen to at once. */
export function sharedController(): AbortController {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  return controller
}

/** The promise's result, unless the signal fires first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = whenAborted(signal, () => reject(signal.reason))
    promise.then(resolve, reject).finally(stopListening)
  })
}

/** Runs `onAbort` when the signal fires, or now if it has. Returns a function that stops listening. */
export function whenAborted(signal: AbortSignal, onAbort: () => void): () => void {
  if (signal.aborted) onAbort()
  else signal.addEventListener('abort', onAbort, { once: true })
  return () => signal.removeEventListener('abort', onAbort)
}

/** Runs work that either signal stops. Unlike AbortSignal.any, it leaves nothing behind on a long-lived one. */
export async function eitherSignal<T>(
  a: AbortSignal,
  b: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const joint = sharedController()
  const listeners = [a, b].map((signal) => whenAborted(signal, () => joint.abort(signal.reason)))
  try {
    return await work(joint.signal)
  } finally {
    for (const stopListening of listeners) stopListening()
  }
}

/** The function, with each call waiting for those before it to end. */
export function oneAtATime<In extends unknown[], Out>(
  work: (...args: In) => Promise<Out>,
): (...args: In) => Promise<Out> {
  let last: Promise<unknown> = Promise.resolve()
  return (...args) => {
    const result = last.then(() => work(...args))
    last = result.catch(() => {})
    return result
  }
}

/** A value that is made on first use. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined
  return () => {
    made ??= { value: make() }
    return made.value
  }
}

export const randomId = (): string => Math.random().toString(36).slice(2, 10).padEnd(8, '0')

/** As `Promise.all`, but a failure waits for the other, so that nothing is still at work during the clean-up. */
export async function both<A, B>(a: Promise<A>, b: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([a, b])
  return [await a, await b]
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function withResolvers<T = void>(): {
  promise: Promise<T>
  resolve(value: T): void
  reject(reason: unknown): void
} {
  let settlers!: { resolve(value: T): void; reject(reason: unknown): void }
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject }
  })
  return { promise, ...settlers }
}
