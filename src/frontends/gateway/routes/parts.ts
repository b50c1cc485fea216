// What the routes' declarations share.
import { type RouteConfig, z } from '@hono/zod-openapi'

export const failure = z
  .object({
    error: z
      .object({ message: z.string(), field: z.string().optional().describe('The field at fault.') })
      .meta({ id: 'Problem' }),
  })
  .meta({ id: 'Failure' })

export const json = <Schema extends z.ZodType>(description: string, schema: Schema) => ({
  description,
  content: { 'application/json': { schema } },
})

export const eventStream = <Schema extends z.ZodType>(description: string, schema: Schema) => ({
  description,
  content: { 'text/event-stream': { schema } },
})

export const body = <Shape extends z.ZodRawShape>(shape: Shape) => ({
  required: true,
  content: { 'application/json': { schema: z.strictObject(shape) } },
})

export const refusals = {
  401: json('The bearer token is missing or wrong.', failure),
  403: json('The Host or Origin header names another site.', failure),
}
export const sessionRefusals = {
  ...refusals,
  404: json('There is no such session.', failure),
  409: json('The session cannot be opened: it is open elsewhere, or its config or log does not load.', failure),
}
export const bodyRefusals = {
  400: json('The body is malformed.', failure),
  413: json('The body is too large.', failure),
  415: json('The body is not sent as JSON.', failure),
}

export const params = z.object({ id: z.string() })

type Declaration = Pick<RouteConfig, 'operationId' | 'summary' | 'responses'> & RouteConfig['request']

/** A route, with the refusals that any route may answer with, and those of its body if it takes one. */
export function route<Path extends string, Own extends Declaration>(
  method: RouteConfig['method'],
  path: Path,
  own: Own,
) {
  const { operationId, summary, responses: given, ...request } = own
  const responses: Own['responses'] = { ...refusals, ...(own.body && bodyRefusals), ...given }
  return { operationId, summary, method, path, request, responses }
}

/** A route below the path of one session. */
export function sessionRoute<Path extends string, Own extends Declaration>(
  method: RouteConfig['method'],
  path: Path,
  own: Own,
) {
  const responses: Own['responses'] = { ...sessionRefusals, ...own.responses }
  return route(method, `/v1/sessions/{id}${path}`, { ...own, params, responses })
}

export const eventId = z.string().regex(/^\d{1,16}$/, 'must be the id of an event')

export const lastEventId = z.object({ 'last-event-id': eventId.optional() })

export const requestId = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe('Any text that is unique. A request that repeats it gets the first answer, and does nothing again.')
