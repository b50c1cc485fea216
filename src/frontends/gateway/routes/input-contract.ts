// The routes by which a session is driven.
import { createRoute, z } from '@hono/zod-openapi'
import { isUsableImage } from '../../../core/messages.ts'
import { answer, image, lines, suggestion, summary } from '../../../core/schemas.ts'
import { body, bodyRefusals, eventId, failure, json, params, requestId, sessionRefusals } from './parts.ts'

const client = z.string().min(1).max(100)

export const sendTurn = createRoute({
  operationId: 'sendTurn',
  summary: 'Queue any input that the chat takes',
  method: 'post',
  path: '/v1/sessions/{id}/turns',
  request: {
    params,
    body: body({
      text: z.string().min(1),
      literal: z.boolean().optional().describe('Send it as a message, even if it starts with / or !.'),
      steer: z.boolean().optional().describe("If a turn is running, add this message to that turn's next request."),
      schema: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema that the final reply has to fit.'),
      images: z
        .array(image)
        .refine((all) => all.every(isUsableImage), 'each must be a PNG, JPEG, GIF or WebP of at most 5 MB of base64')
        .optional(),
      request_id: requestId,
      client: client
        .optional()
        .describe(
          "Names a person's editor. Text that is handed back carries it, and if an earlier turn fails, this one is held.",
        ),
    }),
  },
  responses: {
    202: json(
      'The turn is queued.',
      z.object({
        id: z.string(),
        steered: z.boolean().describe('It joins the running turn, whose id this is.'),
        last_event_id: eventId.describe("Subscribe with this to get the turn's events."),
      }),
    ),
    ...sessionRefusals,
    ...bodyRefusals,
  },
})

export const stop = createRoute({
  operationId: 'stop',
  summary: 'Stop the running turn and drop the queued ones',
  method: 'post',
  path: '/v1/sessions/{id}/stop',
  request: { params },
  responses: { 200: json('The session, which may still be winding down.', summary), ...sessionRefusals },
})

export const sendAnswer = createRoute({
  operationId: 'sendAnswer',
  summary: 'Answer an approval or a dialog',
  method: 'post',
  path: '/v1/sessions/{id}/answers',
  request: { params, body: body({ id: z.string().describe("The question's id."), ...answer.shape }) },
  responses: {
    200: json('The session.', summary),
    ...sessionRefusals,
    409: json('The question is not open.', failure),
    ...bodyRefusals,
  },
})

export const getPreview = createRoute({
  operationId: 'getPreview',
  summary: 'What to show beside an option of an open question',
  method: 'get',
  path: '/v1/sessions/{id}/preview',
  request: { params, query: z.object({ question: z.string(), value: z.string() }) },
  responses: {
    200: json('The lines. There are none for a question that is not open.', z.object({ lines })),
    400: json('A parameter is missing.', failure),
    ...sessionRefusals,
  },
})

export const pressKey = createRoute({
  operationId: 'pressKey',
  summary: 'Press one of the keys of a window, or close it',
  method: 'post',
  path: '/v1/sessions/{id}/keys',
  request: {
    params,
    body: body({
      window: z.string().describe("The window's id."),
      key: z.string().describe('One of its keys, or escape to close it.'),
      line: z.number().int().min(1).optional().describe('The line that it is about. Default: the first.'),
    }),
  },
  responses: {
    202: json('The session.', summary),
    ...sessionRefusals,
    409: json('The window is not open, or has no such key.', failure),
    ...bodyRefusals,
  },
})

export const takeBack = createRoute({
  operationId: 'takeBack',
  summary: 'Remove input that is still waiting, and hand its text back',
  method: 'post',
  path: '/v1/sessions/{id}/take-back',
  request: {
    params,
    body: body({ turn: z.string(), client: client.optional().describe('Who gets the text. Default: its sender.') }),
  },
  responses: {
    200: json('The session.', summary),
    ...sessionRefusals,
    409: json('It is no longer waiting.', failure),
    ...bodyRefusals,
  },
})

export const complete = createRoute({
  operationId: 'complete',
  summary: 'The commands, arguments or paths that could follow in a draft. Like input, this opens the session.',
  method: 'post',
  path: '/v1/sessions/{id}/completions',
  request: { params, body: body({ text: z.string().describe('The draft up to the cursor.') }) },
  responses: {
    200: json(
      'The suggestions, best first.',
      z
        .object({
          start: z.number().int().describe('Each takes the place of the text from here on, in UTF-16 code units.'),
          items: z.array(suggestion),
        })
        .meta({ id: 'Completions' }),
    ),
    ...sessionRefusals,
    ...bodyRefusals,
  },
})
