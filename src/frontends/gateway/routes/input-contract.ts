// The routes by which a session is driven.
import { z } from '@hono/zod-openapi'
import { isUsableImage } from '../../../core/messages.ts'
import { answer, image, lines, suggestion, summary } from '../../../core/schemas.ts'
import { body, eventId, failure, json, requestId, sessionRoute } from './parts.ts'

const client = z.string().min(1).max(100)

export const sendTurn = sessionRoute('post', '/turns', {
  operationId: 'sendTurn',
  summary: 'Queue any input that the chat takes',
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
  responses: {
    202: json(
      'The turn is queued.',
      z.object({
        id: z.string(),
        steered: z.boolean().describe('It joins the running turn, whose id this is.'),
        last_event_id: eventId.describe("Subscribe with this to get the turn's events."),
      }),
    ),
  },
})

export const stop = sessionRoute('post', '/stop', {
  operationId: 'stop',
  summary: 'Stop the running turn and drop the queued ones',
  responses: { 200: json('The session, which may still be winding down.', summary) },
})

export const sendAnswer = sessionRoute('post', '/answers', {
  operationId: 'sendAnswer',
  summary: 'Answer an approval or a dialog',
  body: body({ id: z.string().describe("The question's id."), ...answer.shape }),
  responses: { 200: json('The session.', summary), 409: json('The question is not open.', failure) },
})

export const getPreview = sessionRoute('get', '/preview', {
  operationId: 'getPreview',
  summary: 'What to show beside an option of an open question',
  query: z.object({ question: z.string(), value: z.string() }),
  responses: {
    200: json('The lines. There are none for a question that is not open.', z.object({ lines })),
    400: json('A parameter is missing.', failure),
  },
})

export const pressKey = sessionRoute('post', '/keys', {
  operationId: 'pressKey',
  summary: 'Press one of the keys of a window, or close it',
  body: body({
    window: z.string().describe("The window's id."),
    key: z.string().describe('One of its keys, or escape to close it.'),
    line: z.number().int().min(1).optional().describe('The line that it is about. Default: the first.'),
    id: z.string().optional().describe("That line's id, if the window has ids. It counts in place of the number."),
  }),
  responses: { 202: json('The session.', summary), 409: json('The window is not open, or has no such key.', failure) },
})

export const takeBack = sessionRoute('post', '/take-back', {
  operationId: 'takeBack',
  summary: 'Remove input that is still waiting, and hand its text back',
  body: body({ turn: z.string(), client: client.optional().describe('Who gets the text. Default: its sender.') }),
  responses: { 200: json('The session.', summary), 409: json('It is no longer waiting.', failure) },
})

export const complete = sessionRoute('post', '/completions', {
  operationId: 'complete',
  summary: 'The commands, arguments or paths that could follow in a draft. Like input, this opens the session.',
  body: body({ text: z.string().describe('The draft up to the cursor.') }),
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
  },
})
