// Finds out which era of the protocol a server speaks: 2026-07-28 and later, or the one that opens with `initialize`.
import { type Client, ProtocolError, SdkHttpError, UnauthorizedError } from '@modelcontextprotocol/client'
import type { Link } from './links.ts'

const CURRENT = { pin: '2026-07-28' }
/** An old server may ignore the probe. A new one that is only slow is probed again when it refuses `initialize`. */
const FIRST_PROBE_MS = 2000

const isRefusal = (error: unknown): boolean =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400)

/**
 * Not the SDK's `auto` mode. Some old programs exit or fall silent at any request before `initialize`, so that mode
 * starts each one twice. Here a program is probed only once it has refused `initialize`.
 */
export async function shakeHands(client: Client, link: Link, timeout: number): Promise<void> {
  const connect = (mode: typeof CURRENT | 'legacy', timeoutMs = timeout): Promise<void> => {
    client.setVersionNegotiation({ mode })
    return client.connect(link.newTransport(), { timeout: timeoutMs })
  }
  if (link.isRemote) {
    try {
      return await connect(CURRENT, Math.min(timeout, FIRST_PROBE_MS))
    } catch (error) {
      if (error instanceof UnauthorizedError) throw error
    }
  }
  try {
    await connect('legacy')
  } catch (error) {
    if (!isRefusal(error)) throw error
    await connect(CURRENT).catch(() => Promise.reject(error))
  }
}
