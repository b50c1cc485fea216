// The routes by which a program serves a session: its own tools, and approvals.
import { z } from '@hono/zod-openapi'
import { question, summary } from '../../../core/schemas.ts'
import { body, eventStream, failure, json, sessionRoute } from './parts.ts'

export const clientTool = z
  .strictObject({
    name: z.string().regex(/^[\w-]{1,64}$/, 'must be up to 64 letters, digits, _ or -'),
    description: z.string().optional(),
    parameters: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema of the object of its arguments.'),
    read_only: z.boolean().optional().describe('It changes nothing, so it also runs in read-only mode.'),
  })
  .meta({ id: 'ClientTool' })

export type ClientTool = z.infer<typeof clientTool>

const clientRequest = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('ready') }).meta({ id: 'ReadyRequest' }),
    z
      .object({ type: z.literal('call'), id: z.string(), name: z.string(), args: z.record(z.string(), z.unknown()) })
      .meta({ id: 'CallRequest' }),
    z.object({ type: z.literal('approval'), id: z.string(), question }).meta({ id: 'ApprovalRequest' }),
    z.object({ type: z.literal('over'), id: z.string() }).meta({ id: 'OverRequest' }),
    z.object({ type: z.literal('closed') }).meta({ id: 'ClosedRequest' }),
  ])
  .meta({ id: 'ClientRequest' })

export type ClientRequest = z.infer<typeof clientRequest>

export const takeRequests = sessionRoute('get', '/requests', {
  operationId: 'takeRequests',
  summary: "The calls of the program's own tools, and approvals",
  query: z.object({ approvals: z.enum(['true', 'false']).optional() }),
  responses: {
    200: eventStream(
      'Server-sent events. The data of each is one ClientRequest. Those that still wait are sent again.',
      clientRequest,
    ),
    400: json('A parameter is malformed.', failure),
  },
})

export const sendResult = sessionRoute('post', '/results', {
  operationId: 'sendResult',
  summary: "Give the result of a call of the program's own tool",
  body: body({ id: z.string().describe("The request's id."), text: z.string(), is_error: z.boolean().optional() }),
  responses: { 200: json('The session.', summary), 409: json('The call is not waiting.', failure) },
})
