// The routes about all sessions at once.
import { z } from '@hono/zod-openapi'
import { MODES } from '../../../core/enums.ts'
import { sessionUpdated, summary } from '../../../core/schemas.ts'
import { searchSessions } from '../../../store/session-search.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import type { Overview } from '../overview.ts'
import { streamFeed } from '../subscription.ts'
import { clientTool } from './caller-contract.ts'
import { body, eventId, eventStream, failure, json, lastEventId, requestId, route } from './parts.ts'
import { terms } from './terms-contract.ts'

const sessionDeleted = z
  .object({ type: z.literal('session.deleted'), id: z.string() })
  .meta({ id: 'SessionDeletedEvent' })

const overviewReady = z
  .object({
    type: z.literal('overview.ready'),
    sessions: z
      .array(summary)
      .optional()
      .describe('All of them, newest first. Absent when the events after Last-Event-ID follow instead.'),
    last_event_id: eventId.describe('The newest event so far.'),
  })
  .meta({ id: 'OverviewReadyEvent' })

const overviewEvent = z
  .discriminatedUnion('type', [overviewReady, sessionUpdated, sessionDeleted])
  .meta({ id: 'OverviewEvent' })

const listSessions = route('get', '/v1/sessions', {
  operationId: 'listSessions',
  summary: 'The sessions of every project, newest first',
  responses: { 200: json('The sessions.', z.object({ sessions: z.array(summary) })) },
})

const createSession = route('post', '/v1/sessions', {
  operationId: 'createSession',
  summary: 'Start a session',
  body: body({
    cwd: z.string().min(1).describe("A directory on the gateway's machine."),
    worktree: z
      .string()
      .optional()
      .describe('Work in the worktree and on the branch of this name, as --worktree does.'),
    interactive: z
      .boolean()
      .optional()
      .describe('A person is there, so the model may ask them questions with ask_user.'),
    model: z.string().min(1).optional().describe("As PROVIDER/ID, in place of the gateway's."),
    mode: z.enum(MODES).optional().describe("In place of the gateway's."),
    tools: z.array(clientTool).optional().describe("The program's own. Their calls come as the session's requests."),
    ...terms.shape,
    request_id: requestId,
  }),
  responses: {
    201: json('The new session.', summary),
    409: json('The config does not load, or the worktree cannot be made.', failure),
  },
})

const search = route('get', '/v1/search', {
  operationId: 'searchSessions',
  summary: 'The sessions in which something was said',
  query: z.object({
    text: z
      .string()
      .min(1)
      .max(200)
      .regex(/^[^\0]*$/),
  }),
  responses: {
    200: json(
      'The matches.',
      z.object({ matches: z.array(z.object({ id: z.string(), excerpt: z.string() }).meta({ id: 'Match' })) }),
    ),
    400: json('The text is missing or too long.', failure),
  },
})

const subscribe = route('get', '/v1/events', {
  operationId: 'subscribeToAll',
  summary: "Every session's summary as it changes, starting with overview.ready",
  headers: lastEventId,
  responses: {
    200: eventStream('Server-sent events. The data of each is one OverviewEvent.', overviewEvent),
    400: json('Last-Event-ID is malformed.', failure),
  },
})

export function addOverviewRoutes(api: Api, hub: Hub, { feed }: Overview): void {
  api.openapi(listSessions, (c) => c.json({ sessions: hub.list() }, 200))
  api.openapi(createSession, async (c) => c.json(hub.summary(await hub.create(c.req.valid('json'))), 201))

  api.openapi(search, async (c) => {
    const found = await searchSessions(c.req.valid('query').text, c.req.raw.signal)
    return c.json({ matches: [...found].map(([id, excerpt]) => ({ id, excerpt })) }, 200)
  })

  api.openapi(subscribe, (c) => {
    const from = Number(c.req.valid('header')['last-event-id'])
    const resumes = feed.holdsAllAfter(from)
    const ready: z.infer<typeof overviewReady> = {
      type: 'overview.ready',
      sessions: resumes ? undefined : hub.list(),
      last_event_id: String(feed.lastId),
    }
    return streamFeed(feed, { ready, missed: resumes ? feed.after(from) : [], needsPlace: !resumes }, c.env.outgoing)
  })
}
