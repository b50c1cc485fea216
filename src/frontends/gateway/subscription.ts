import type { ServerResponse } from 'node:http'
import type { Caller } from './caller.ts'
import { type Feed, serverSent } from './feed.ts'
import type { Hub } from './hub.ts'
import type { SubscriptionReady } from './routes/sessions-contract.ts'

const HEARTBEAT_MS = 15_000
const STALL_MS = 30_000
const MAX_BACKLOG_BYTES = 32_000_000

/**
 * Writes without ever waiting for the client, which Hono's streams do.
 * One that falls too far behind is dropped, and can resume.
 */
function sender(response: ServerResponse, maxBacklog: number): (text: string) => void {
  const drop = (): unknown => response.destroy()
  let stall: NodeJS.Timeout | undefined
  const caughtUp = (): void => {
    clearTimeout(stall)
    stall = undefined
  }
  response.on('drain', caughtUp).on('close', caughtUp)
  return (text) => {
    if (response.writableEnded) return
    if (response.writableLength > maxBacklog) drop()
    else if (!response.write(text)) stall ??= setTimeout(drop, STALL_MS)
  }
}

/** Gives what writes to the stream, or nothing if only its headers were asked for. */
function openStream(response: ServerResponse, maxBacklog: number): ((text: string) => void) | undefined {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  })
  if (response.req.method === 'HEAD') return void response.end()
  const send = sender(response, maxBacklog)
  const heartbeat = setInterval(send, HEARTBEAT_MS, ':\n\n')
  response.on('close', () => clearInterval(heartbeat))
  return send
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
): void {
  const opening = [serverSent(ready, needsPlace ? feed.lastId : undefined), ...missed]
  const send = openStream(
    response,
    opening.reduce((bytes, text) => bytes + Buffer.byteLength(text), MAX_BACKLOG_BYTES),
  )
  if (!send) return
  for (const text of opening) send(text)
  feed.listeners.add(send)
  response.on('close', () => feed.listeners.delete(send))
}

/** Answers with a session's state, then the events after `lastEventId`, then each new one. */
export function streamEvents(hub: Hub, id: string, lastEventId: string | undefined, response: ServerResponse): void {
  const summary = hub.summary(id)
  const session = hub.ifOpen(id)
  const feed = hub.feed(id)
  const from = lastEventId === undefined ? feed.lastId : Number(lastEventId)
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
  const needsPlace = lastEventId === undefined || (ready.events_lost && missed.length === 0)
  streamFeed(feed, { ready, missed, needsPlace }, response)
}

/** Answers with what a session asks of the program that made it. */
export function streamRequests(caller: Caller, takesApprovals: boolean, response: ServerResponse): void {
  const send = openStream(response, MAX_BACKLOG_BYTES)
  if (!send) return
  const connection = { send: (request: object) => send(serverSent(request)), end: () => response.end() }
  response.on('close', caller.connect(connection, takesApprovals))
}
