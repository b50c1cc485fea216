import { useSignal } from '@preact/signals'
import { useEffect } from 'preact/hooks'

/**
 * The gateway's answer about `key`, asked for once that has not changed for `pauseMs`. The last answer stays until the
 * next has come, so that it does not flicker. Without a key, or after a failure, there is none.
 */
export function useAnswer<T>(
  key: string | undefined,
  pauseMs: number,
  ask: (key: string, signal: AbortSignal) => Promise<T>,
): T | undefined {
  const answer = useSignal<T>()
  useEffect(() => {
    if (key === undefined) return void (answer.value = undefined)
    const stale = new AbortController()
    const timer = setTimeout(async () => {
      const found = await ask(key, stale.signal).catch(() => undefined)
      if (!stale.signal.aborted) answer.value = found
    }, pauseMs)
    return () => {
      clearTimeout(timer)
      stale.abort()
    }
  }, [key])
  return key === undefined ? undefined : answer.value
}
