import { once } from 'node:events'
import { type IncomingMessage, request, type ServerResponse } from 'node:http'
import { pipeline, Readable } from 'node:stream'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Context, MiddlewareHandler } from 'hono'
import type { Presence } from '../../../store/presence.ts'
import type { Env } from '../api.ts'
import type { Hub } from '../hub.ts'
import { sayProcessing } from '../processing.ts'
import { Refusal } from '../refusal.ts'

/** A Rille that is suspended, or has handed its terminal to a program, may not answer for long. */
const PATIENCE_MS = 30_000
const PASSED_ON = ['content-type', 'last-event-id']

async function ask({ socket, token }: Presence, c: Context<Env>): Promise<IncomingMessage> {
  const { method, raw } = c.req
  const headers = Object.fromEntries(
    PASSED_ON.flatMap((name) => (raw.headers.has(name) ? [[name, raw.headers.get(name)]] : [])),
  )
  const body = method === 'GET' || method === 'HEAD' ? undefined : Buffer.from(await c.req.arrayBuffer())
  const sent = request({
    socketPath: socket,
    agent: false,
    method,
    path: c.env.incoming.url,
    headers: { ...headers, prefer: 'processing', authorization: `Bearer ${token}` },
  })
  c.env.outgoing.on('close', () => sent.destroy())
  const patience = setTimeout(() => sent.destroy(new Error('No answer.')), PATIENCE_MS)
  // A long action says now and then that it is still at work.
  sent.on('information', () => {
    patience.refresh()
    sayProcessing(c.env)
  })
  try {
    sent.on('error', () => {}).end(body)
    const [answer] = await once(sent, 'response')
    return answer
  } catch {
    throw new Refusal(503, 'The Rille that has this session open does not answer. It may be suspended.')
  } finally {
    clearTimeout(patience)
  }
}

/** Sends the requests about a session that is open in another Rille to that one. */
export function forwardToPeers(hub: Hub): MiddlewareHandler<Env> {
  const streams = new Map<ServerResponse, { id: string; socket?: string }>()
  // A stream comes from whoever had the session when it began. Once that changes, its client has to connect again.
  hub.onChange((changed) => {
    for (const [response, { id, socket }] of streams)
      if (id === changed && hub.presenceOf(id)?.socket !== socket) response.destroy()
  })

  return async (c, next) => {
    const [id = '', route] = c.req.path.split('/').slice(3)
    const { outgoing } = c.env
    const presence = hub.presenceOf(id)
    if (route === 'events') {
      streams.set(outgoing, { id, socket: presence?.socket })
      outgoing.on('close', () => streams.delete(outgoing))
    }
    // A program's own tools are served only by the gateway that it made the session in.
    if (!presence || route === 'requests' || route === 'results') return next()
    const answer = await ask(presence, c)
    const status = answer.statusCode ?? 502
    if (route !== 'events' || status !== 200) {
      const headers = { 'content-type': answer.headers['content-type'] ?? 'text/plain' }
      return new Response(Readable.toWeb(answer) as ReadableStream, { status, headers })
    }
    pipeline(answer, outgoing.writeHead(status, answer.headers), () => {})
    return new Response(null, RESPONSE_ALREADY_SENT)
  }
}
