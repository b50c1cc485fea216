// The routes that read and keep a session. Requests are validated against these schemas, and the OpenAPI document is made from them.
import { z } from '@hono/zod-openapi'
import { MODES } from '../../../core/enums.ts'
import { goalOrNull, image, message, question, queued, sessionEvent, summary } from '../../../core/schemas.ts'
import { body, eventId, eventStream, failure, json, lastEventId, sessionRoute } from './parts.ts'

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

const returned = z
  .object({ event_id: eventId, client: z.string(), text: z.string(), images: z.array(image).optional() })
  .meta({ id: 'Returned' })

const history = z
  .object({
    session: summary,
    events: z
      .array(streamEvent)
      .describe('Its messages, its sub-agents, and the notices and failures that were kept, then what Lua has drawn.'),
    returned: z
      .array(returned)
      .optional()
      .describe(
        'The latest texts that were handed back to clients, for one that missed its event. Their images are left out.',
      ),
    opens_with: z
      .object({
        model: z.string().optional(),
        mode: z.enum(MODES).optional(),
        hold: z.string().optional().describe('The label of what keeps it read-only.'),
      })
      .meta({ id: 'OpensWith' })
      .optional()
      .describe('For a closed session: what it will open with. What its config decides is left out.'),
    last_event_id: eventId.describe('Subscribe with this to get all that follows these events.'),
  })
  .meta({ id: 'History' })

export const getSession = sessionRoute('get', '', {
  operationId: 'getSession',
  summary: "A session's summary",
  responses: { 200: json('The summary.', summary) },
})

export const rename = sessionRoute('patch', '', {
  operationId: 'renameSession',
  summary: 'Name a session, as /name does',
  body: body({ title: z.string().regex(/\S/, 'must not be blank') }),
  responses: { 200: json('The summary.', summary) },
})

export const remove = sessionRoute('delete', '', {
  operationId: 'deleteSession',
  summary: 'Close a session, and delete it with its checkpoints and kept output',
  responses: {
    200: json('The session as it was.', summary),
    409: json('It is at work, or open in a chat or another Rille.', failure),
  },
})

export const getTranscript = sessionRoute('get', '/transcript', {
  operationId: 'getTranscript',
  summary: "A session's messages",
  query: z.object({ agent: z.string().optional().describe("A sub-agent's id, for its messages.") }),
  responses: { 200: json('The transcript.', transcript) },
})

export const getHistory = sessionRoute('get', '/history', {
  operationId: 'getHistory',
  summary: 'The events that show a session as it looked while it ran',
  responses: { 200: json('The history.', history) },
})

export const getReturned = sessionRoute('get', '/returned', {
  operationId: 'getReturned',
  summary: 'Input that was handed back to a client, with its images',
  query: z.object({ event_id: eventId }),
  responses: { 200: json('The input.', returned) },
})

export const close = sessionRoute('post', '/close', {
  operationId: 'closeSession',
  summary: 'Stop a session, end its processes and free its lock. Input opens it again.',
  responses: {
    200: json('The session, which is closed.', summary),
    409: json('It is the session of the chat that serves it.', failure),
  },
})

export const subscribe = sessionRoute('get', '/events', {
  operationId: 'subscribe',
  summary: "A session's events, starting with subscription.ready",
  headers: lastEventId,
  responses: {
    200: eventStream('Server-sent events. The data of each is one Event.', streamEvent),
    400: json('Last-Event-ID is malformed.', failure),
  },
})
