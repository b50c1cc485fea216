// The routes that read and keep a session. Requests are validated against these schemas, and the OpenAPI document is made from them.
import { createRoute, z } from '@hono/zod-openapi'
import { goalOrNull, message, question, queued, sessionEvent, summary } from '../../../core/schemas.ts'
import { body, bodyRefusals, eventId, failure, json, lastEventId, params, sessionRefusals } from './parts.ts'

const subscriptionReady = z
  .object({
    type: z.literal('subscription.ready'),
    goal: goalOrNull,
    session: summary,
    questions: z.array(question).describe('Those that are waiting for an answer.'),
    queue: z.array(queued),
    held: z.boolean().describe('The queue waits until /queue send.'),
    turns: z.array(z.string()).describe('The ids of the turns that have not ended.'),
    last_event_id: eventId.describe('The newest event so far. Those up to it are replayed.'),
    events_lost: z.boolean().describe('Some events after Last-Event-ID are no longer kept: read the transcript again.'),
  })
  .meta({ id: 'SubscriptionReadyEvent' })

export type SubscriptionReady = z.infer<typeof subscriptionReady>

const streamEvent = z.discriminatedUnion('type', [subscriptionReady, ...sessionEvent.options]).meta({ id: 'Event' })

const transcript = z
  .object({
    session: summary,
    messages: z.array(message),
    last_event_id: eventId.describe('Subscribe with this to get all that follows these messages.'),
  })
  .meta({ id: 'Transcript' })

const history = z
  .object({
    session: summary,
    events: z
      .array(streamEvent)
      .describe('Its messages, its sub-agents, and the notices and failures that were kept, then what Lua has drawn.'),
    returned: z
      .array(z.object({ event_id: eventId, client: z.string(), text: z.string() }).meta({ id: 'Returned' }))
      .optional()
      .describe('The latest texts that were handed back to clients, for one that missed its event.'),
    last_event_id: eventId.describe('Subscribe with this to get all that follows these events.'),
  })
  .meta({ id: 'History' })

export const getSession = createRoute({
  operationId: 'getSession',
  summary: "A session's summary",
  method: 'get',
  path: '/v1/sessions/{id}',
  request: { params },
  responses: { 200: json('The summary.', summary), ...sessionRefusals },
})

export const rename = createRoute({
  operationId: 'renameSession',
  summary: 'Name a session, as /name does',
  method: 'patch',
  path: '/v1/sessions/{id}',
  request: { params, body: body({ title: z.string().regex(/\S/, 'must not be blank') }) },
  responses: { 200: json('The summary.', summary), ...sessionRefusals, ...bodyRefusals },
})

export const remove = createRoute({
  operationId: 'deleteSession',
  summary: 'Close a session, and delete it with its checkpoints and kept output',
  method: 'delete',
  path: '/v1/sessions/{id}',
  request: { params },
  responses: {
    200: json('The session as it was.', summary),
    ...sessionRefusals,
    409: json('It is at work, or open in a chat or another Rille.', failure),
  },
})

export const getTranscript = createRoute({
  operationId: 'getTranscript',
  summary: "A session's messages",
  method: 'get',
  path: '/v1/sessions/{id}/transcript',
  request: {
    params,
    query: z.object({ agent: z.string().optional().describe("A sub-agent's id, for its messages.") }),
  },
  responses: { 200: json('The transcript.', transcript), ...sessionRefusals },
})

export const getHistory = createRoute({
  operationId: 'getHistory',
  summary: 'The events that show a session as it looked while it ran',
  method: 'get',
  path: '/v1/sessions/{id}/history',
  request: { params },
  responses: { 200: json('The history.', history), ...sessionRefusals },
})

export const close = createRoute({
  operationId: 'closeSession',
  summary: 'Stop a session, end its processes and free its lock. Input opens it again.',
  method: 'post',
  path: '/v1/sessions/{id}/close',
  request: { params },
  responses: {
    200: json('The session, which is closed.', summary),
    ...sessionRefusals,
    409: json('It is the session of the chat that serves it.', failure),
  },
})

export const subscribe = createRoute({
  operationId: 'subscribe',
  summary: "A session's events, starting with subscription.ready",
  method: 'get',
  path: '/v1/sessions/{id}/events',
  request: { params, headers: lastEventId },
  responses: {
    200: {
      description: 'Server-sent events. The data of each is one Event.',
      content: { 'text/event-stream': { schema: streamEvent } },
    },
    400: json('Last-Event-ID is malformed.', failure),
    ...sessionRefusals,
  },
})
