// A route for each action and query of a session.
import { createRoute, z } from '@hono/zod-openapi'
import { messageOf, Stopped, UsageError } from '../../../core/errors.ts'
import { argsIn, components, OPERATIONS } from '../../../session/actions/openapi.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { sayProcessing } from '../processing.ts'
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

const headers = z.object({
  prefer: z.string().optional().describe('With `processing`, a 102 comes every ten seconds until the answer does.'),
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

function refuse(error: unknown): never {
  throw new Refusal(error instanceof UsageError || error instanceof Stopped ? 409 : 422, messageOf(error))
}

export function addActionList(api: Api): void {
  api.openapi(listActions, (c) =>
    c.json({ actions: OPERATIONS.map(({ name, doc, button }) => ({ name, doc, button })) }, 200),
  )
}

export function addActionRoutes(api: Api, hub: Hub): void {
  for (const [name, schema] of components()) api.openAPIRegistry.registerComponent('schemas', name, schema)
  for (const { name, doc, operationId, args, answer } of OPERATIONS) {
    api.openAPIRegistry.registerPath({
      operationId,
      summary: doc,
      tags: ['actions'],
      method: 'post',
      path: `/v1/sessions/{id}/actions/${name}`,
      request: {
        params,
        query,
        headers,
        body: { required: args.required.length > 0, content: { 'application/json': { schema: args } } },
      },
      responses: {
        200: { description: 'It is done.', content: { 'application/json': { schema: answer } } },
        ...sessionRefusals,
        409: json('It was refused or stopped, or the session cannot be opened.', failure),
        ...bodyRefusals,
        422: json('It failed.', failure),
      },
    })
  }

  api.post('/v1/sessions/:id/actions/:name', async (c) => {
    const name = OPERATIONS.find(({ name }) => name === c.req.param('name'))?.name
    if (!name) throw new Refusal(404, 'There is no such action. See /v1/actions.')
    const { data, error } = query.safeParse(c.req.query())
    if (error) throw new Refusal(400, 'it must have 1 to 100 characters', 'client')
    const body = await c.req.text()
    if (body && !/^application\/json\b/i.test(c.req.header('content-type') ?? ''))
      throw new Refusal(415, 'it must be application/json', 'Content-Type')
    const args = argsIn(body, name, checking)
    const isProgram = data.client === undefined
    const processing = setInterval(() => sayProcessing(c.env), PROCESSING_MS)
    try {
      const session = await hub.wake(c.req.param('id'), { forPerson: !isProgram })
      return c.json({ result: await session.call(name, args, { ...data, isProgram }).catch(refuse) }, 200)
    } finally {
      clearInterval(processing)
    }
  })
}
