import type { ServerResponse } from 'node:http'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { Caller } from './caller.ts'
import { type Feed, serverSent } from './feed.ts'
import type { Hub } from './hub.ts'
import type { SubscriptionReady } from './routes/sessions-contract.ts'

const HEARTBEAT_MS = 15_000
const STALL_MS = 30_000
const MAX_BACKLOG_BYTES = 32_000_000

/**
 * Answers with server-sent events. It writes without ever waiting for the client, which Hono's streams do.
 * One that falls too far behind is dropped, and can resume.
 * @param start begins to send, and gives what ends that
 */
function openStream(
  response: ServerResponse,
  maxBacklog: number,
  start: (send: (text: string) => void) => () => void,
): Response {
  const sent = new Response(null, RESPONSE_ALREADY_SENT)
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  })
  if (response.req.method === 'HEAD') {
    response.end()
    return sent
  }
  const drop = (): unknown => response.destroy()
  let stall: NodeJS.Timeout | undefined
  const caughtUp = (): void => {
    clearTimeout(stall)
    stall = undefined
  }
  const send = (text: string): void => {
    if (response.writableEnded) return
    if (response.writableLength > maxBacklog) drop()
    else if (!response.write(text)) stall ??= setTimeout(drop, STALL_MS)
  }
  const heartbeat = setInterval(send, HEARTBEAT_MS, ':\n\n')
  response.on('drain', caughtUp).on('close', caughtUp)
  response.on('close', () => clearInterval(heartbeat))
  response.on('close', start(send))
  return sent
}

interface Opening {
  ready: object
  missed: string[]
  /** The client has no good place to resume from, so it is given one before any event has come. */
  needsPlace: boolean
}

/** Answers with a first event, those that the client missed, and then each new one. */
export function streamFeed(
  feed: Pick<Feed<object>, 'lastId' | 'listeners'>,
  { ready, missed, needsPlace }: Opening,
  response: ServerResponse,
): Response {
  const opening = [serverSent(ready, needsPlace ? feed.lastId : undefined), ...missed]
  const maxBacklog = opening.reduce((bytes, text) => bytes + Buffer.byteLength(text), MAX_BACKLOG_BYTES)
  return openStream(response, maxBacklog, (send) => {
    for (const text of opening) send(text)
    feed.listeners.add(send)
    return () => feed.listeners.delete(send)
  })
}

/** Answers with a session's state, then the events after `lastId`, then each new one. */
export function streamEvents(hub: Hub, id: string, lastId: string | undefined, response: ServerResponse): Response {
  const summary = hub.summary(id)
  const session = hub.ifOpen(id)
  const feed = hub.feed(id)
  const from = lastId === undefined ? feed.lastId : Number(lastId)
  const { items: queue, held } = hub.queue(id)
  const ready: SubscriptionReady = {
    type: 'subscription.ready',
    goal: summary.goal,
    session: summary,
    questions: session?.openQuestions ?? [],
    queue,
    held,
    turns: [...feed.running, ...(session ? queue : []).map(({ turn }) => turn)],
    last_event_id: String(feed.lastId),
    events_lost: !feed.holdsAllAfter(from),
  }
  const missed = feed.after(from)
  const needsPlace = lastId === undefined || (ready.events_lost && missed.length === 0)
  return streamFeed(feed, { ready, missed, needsPlace }, response)
}

/** Answers with what a session asks of the program that made it. */
export const streamRequests = (caller: Caller, takesApprovals: boolean, response: ServerResponse): Response =>
  openStream(response, MAX_BACKLOG_BYTES, (send) =>
    caller.connect({ send: (request) => send(serverSent(request)), end: () => response.end() }, takesApprovals),
  )
