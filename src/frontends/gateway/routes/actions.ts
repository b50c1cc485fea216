// A route for each action and query of a session.
import { createRoute, z } from '@hono/zod-openapi'
import { messageOf, Stopped, UsageError } from '../../../core/errors.ts'
import { components, OPERATIONS } from '../../../session/actions/openapi.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { checking } from '../setup.ts'
import { bodyRefusals, failure, json, params, refusals, sessionRefusals } from './parts.ts'

/** An action may wait long for its turn, and clients give up on a silent connection. */
const PROCESSING_MS = 10_000

const query = z.object({
  client: z
    .string()
    .min(1)
    .max(100)
    .optional()
    .describe("Names a person's editor. Without it, nobody is asked anything."),
})

const listActions = createRoute({
  operationId: 'listActions',
  summary: 'The actions and queries of a session',
  method: 'get',
  path: '/v1/actions',
  responses: {
    200: json(
      'The actions.',
      z.object({
        actions: z.array(
          z
            .object({
              name: z.string(),
              doc: z.string(),
              button: z.string().optional().describe('Its label in a menu.'),
            })
            .meta({ id: 'ActionInfo' }),
        ),
      }),
    ),
    ...refusals,
  },
})

export function addActionList(api: Api): void {
  api.openapi(listActions, (c) =>
    c.json({ actions: OPERATIONS.map(({ name, doc, button }) => ({ name, doc, button })) }, 200),
  )
}

export function addActionRoutes(api: Api, hub: Hub): void {
  for (const [name, schema] of components()) api.openAPIRegistry.registerComponent('schemas', name, schema)
  for (const { name, doc, args, result, check } of OPERATIONS) {
    api.openAPIRegistry.registerPath({
      operationId: name,
      summary: doc,
      tags: ['actions'],
      method: 'post',
      path: `/v1/sessions/{id}/actions/${name}`,
      request: { params, query, body: { content: { 'application/json': { schema: args } } } },
      responses: {
        200: { description: 'It is done.', content: { 'application/json': { schema: result } } },
        ...sessionRefusals,
        409: json('It was refused or stopped, or the session cannot be opened.', failure),
        ...bodyRefusals,
        422: json('It failed.', failure),
      },
    })
    api.post(`/v1/sessions/:id/actions/${name}`, async (c) => {
      const { client } = checking('client', () => query.parse(c.req.query()))
      const text = await c.req.text()
      if (text && !/^application\/json\b/i.test(c.req.header('content-type') ?? ''))
        throw new Refusal(415, 'it must be application/json', 'Content-Type')
      const given = checking('body', () => check(JSON.parse(text || '{}')))
      const session = await hub.wake(c.req.param('id'), { forPerson: client !== undefined })
      const processing = setInterval(() => c.env.outgoing.writeProcessing(), PROCESSING_MS)
      try {
        return c.json({ result: await session.call(name, given, { client, isProgram: !client }) }, 200)
      } catch (error) {
        throw new Refusal(error instanceof UsageError || error instanceof Stopped ? 409 : 422, messageOf(error))
      } finally {
        clearInterval(processing)
      }
    })
  }
}
