import type { HttpBindings } from '@hono/node-server'

/** Says that the answer is still to come, to a client that asked. Some others would take the 102 for the answer. */
export function sayProcessing({ incoming, outgoing }: HttpBindings): void {
  if (incoming.httpVersion !== '1.0' && /\bprocessing\b/i.test(String(incoming.headers.prefer)))
    outgoing.writeProcessing()
}
