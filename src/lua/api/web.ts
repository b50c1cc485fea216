import { runningCall } from '../../agent/turn.ts'
import { eitherSignal } from '../../core/async.ts'
import { MAX_STRING_BYTES } from '../values.ts'
import { declare } from './declare.ts'
import * as t from './types.ts'

const HTTP_TIMEOUT_MS = 30_000

const requestFields = {
  url: t.webAddress,
  method: t.optional(t.text, 'Default: POST with a body, else GET.'),
  headers: t.optional(t.map(t.string)),
  body: t.optional(t.string),
  timeout_ms: t.optional(t.integer(1), 'Default: 30 seconds.'),
  max_bytes: t.optional(t.integer(1), 'A longer response is a failure. The default, 16 MB, is also the maximum.'),
  as_text: t.optional(t.boolean, 'Decode the body from the charset that it declares, and fail if it is not text.'),
  authorize: t.optional(
    t.boolean,
    "Inside a tool's `run`: have the policy judge the host and then its address, and connect to that very address.",
  ),
}

async function exchange(
  request: t.Checked<typeof requestFields>,
  stop: AbortSignal,
  addresses?: string[],
): Promise<object> {
  const { url, body, headers, method = body === undefined ? 'GET' : 'POST', as_text } = request
  const { timeout_ms = HTTP_TIMEOUT_MS, max_bytes = MAX_STRING_BYTES } = request
  const { responseBytes, send } = await import('../../system/http.ts')
  const timeout = AbortSignal.timeout(timeout_ms)
  const { response, bytes } = await eitherSignal(stop, timeout, async (signal) => {
    const response = await send(url, { method, headers, body, signal, addresses })
    return { response, bytes: await responseBytes(response, Math.min(max_bytes, MAX_STRING_BYTES)) }
  }).catch((error) => {
    throw timeout.aborted ? new Error(`no answer within ${timeout_ms} ms`) : error
  })
  const { location, 'content-type': type } = response.headers
  return {
    status: response.statusCode,
    headers: response.headers,
    body: as_text ? (await import('../web/decode.ts')).decodeBody(bytes, type) : String(bytes),
    location: location && URL.canParse(location, url) ? new URL(location, url).href : undefined,
  }
}

export const web = [
  declare({
    name: 'http.request',
    doc: 'Makes one HTTP request, without following redirects. Any status is a result; only a failure to get one returns `nil, message`.',
    example: "local response, problem = agent.http.request { url = 'https://ci.example.com/status' }",
    params: { request: t.table('HttpRequest', requestFields) },
    returns: t.table('HttpResponse', {
      status: t.amount,
      headers: t.map(t.string),
      body: t.string,
      location: t.optional(t.string, 'Where a redirect leads, as a full URL.'),
    }),
    waits: true,
    fallible: true,
    run: ({ scope, runtime }, { request }) =>
      eitherSignal(scope.signal, runtime.scope.signal, async (stop) =>
        exchange(
          request,
          stop,
          request.authorize ? await runningCall(scope).authorizeUrl(request.url, stop) : undefined,
        ),
      ),
  }),
  declare({
    name: 'html.to_markdown',
    doc: 'A page as Markdown, without its scripts and styles. With `url`, its links become full URLs.',
    example: "print(agent.html.to_markdown('<h1>News</h1><a href=\"/today\">Today</a>', 'https://example.com'))",
    params: { html: t.string, url: t.optional(t.webAddress) },
    returns: t.string,
    waits: true,
    fallible: true,
    run: async (_, { html, url }) => (await import('../web/html.ts')).htmlToMarkdown(html, url),
  }),
]
