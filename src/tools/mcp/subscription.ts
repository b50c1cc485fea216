import { setTimeout as sleep } from 'node:timers/promises'
import type { Client } from '@modelcontextprotocol/client'

const FIRST_WAIT_MS = 1000
const MAX_WAIT_MS = 60_000

/**
 * Since 2026-07-28, a server announces changes to its lists only on a stream that the client keeps open.
 * @param onGap the stream is open again, and changes may have been missed
 */
export async function keepSubscribed(client: Client, timeout: number, onGap: () => void): Promise<void> {
  const { tools, prompts, resources } = client.getServerCapabilities() ?? {}
  const filter = {
    toolsListChanged: tools?.listChanged,
    promptsListChanged: prompts?.listChanged,
    resourcesListChanged: resources?.listChanged,
  }
  if (client.getProtocolEra() !== 'modern' || !Object.values(filter).some(Boolean)) return
  for (let wait = 0; client.transport; await sleep(wait, undefined, { ref: false })) {
    const began = Date.now()
    const subscription = await client.listen(filter, { timeout }).catch(() => {})
    if (subscription && wait > 0) onGap()
    await subscription?.closed
    const hasLasted = Date.now() - began > MAX_WAIT_MS
    wait = wait === 0 || hasLasted ? FIRST_WAIT_MS : Math.min(wait * 2, MAX_WAIT_MS)
  }
}
