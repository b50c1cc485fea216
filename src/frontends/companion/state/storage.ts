// What the page keeps in the browser. All of it goes when the user signs out.
import { type Signal, signal } from '@preact/signals'

const PREFIX = 'rille.'

export function read<T>(key: string, from = localStorage): T | undefined {
  const text = from.getItem(PREFIX + key)
  return text === null ? undefined : JSON.parse(text)
}

/** @param value undefined removes it */
export function write(key: string, value: unknown, to = localStorage): void {
  try {
    if (value !== undefined) return to.setItem(PREFIX + key, JSON.stringify(value))
  } catch {
    // The storage is full. The value still lasts as long as the page, and no older one may stay in its place.
  }
  to.removeItem(PREFIX + key)
}

const keysOf = (storage: Storage, start = ''): string[] =>
  Object.keys(storage).flatMap((key) => (key.startsWith(PREFIX + start) ? key.slice(PREFIX.length) : []))

export const readAll = <T>(start: string): T[] => keysOf(localStorage, start).flatMap((key) => read<T>(key) ?? [])

export function forget(isGone: (key: string) => boolean): void {
  for (const storage of [localStorage, sessionStorage])
    for (const key of keysOf(storage).filter(isGone)) write(key, undefined, storage)
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

const signals = new Map<string, Signal>()

/** A value that outlasts a reload. Each tab has its own, and a new tab starts with the one that was written last. */
export function kept<T>(key: string, empty: T): Signal<T> {
  const known = signals.get(key)
  if (known) return known
  const value = signal(read<T>(key, sessionStorage) ?? read<T>(key) ?? empty)
  const isEmpty = (): boolean => isSame(value.peek(), empty)
  let before = value.peek()
  value.subscribe((now) => {
    write(key, now, sessionStorage)
    if (!isEmpty() && now !== before) write(key, now)
    // What a closed tab has left there is not this one's to remove.
    else if (isEmpty() && isSame(read(key), before)) write(key, undefined)
    before = now
  })
  // A mere copy of what another tab has just sent would invite sending it twice.
  addEventListener('storage', ({ key: changed, oldValue }) => {
    if (changed === PREFIX + key && oldValue === JSON.stringify(value.peek()) && !read(key)) value.value = empty
  })
  addEventListener('pagehide', () => !isEmpty() && read(key, sessionStorage) && write(key, value.peek()))
  signals.set(key, value)
  return value
}

/** Not randomUUID, which a page that came over plain HTTP lacks. */
export const newId = (): string =>
  [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join('')
