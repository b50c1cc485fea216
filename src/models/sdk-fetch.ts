import { text } from 'node:stream/consumers'
import { ReadableStream } from 'node:stream/web'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { merged } from '../core/merge.ts'
import type { Args } from '../core/types.ts'
import { follow, type HttpRequest } from '../system/http.ts'
import { endlessReply, ModelError } from './failures.ts'
import { eventMender } from './protocols/responses-events.ts'
import { wellFormedJson } from './well-formed.ts'

/** A token comes in an event of some 250 bytes, so this is far more than the reply itself may be. */
const MAX_STREAM_BYTES = 128_000_000
const MAX_EVENT_BYTES = 16_000_000
/** What ends a server-sent event, and what each of Amazon's binary events holds. */
const EVENT_MARKS = ['\n\n', '\n\r\n', ':message-type']

/** The SDK holds an event, or the body of an error, until all of it has come. */
async function* bounded(body: AsyncIterable<Buffer>, isStream: boolean): AsyncGenerator<Buffer> {
  let total = 0
  let inEvent = 0
  for await (const chunk of body) {
    total += chunk.length
    inEvent = isStream && EVENT_MARKS.some((mark) => chunk.includes(mark)) ? 0 : inEvent + chunk.length
    if (total > MAX_STREAM_BYTES) throw endlessReply(`${MAX_STREAM_BYTES / 1e6} MB`)
    if (inEvent > MAX_EVENT_BYTES) throw endlessReply(`${MAX_EVENT_BYTES / 1e6} MB in one piece`)
    yield chunk
  }
}

const PING_NAME = /^(ping|keep[-_]?alive|heartbeat)$/i
const PING_DATA =
  /^\s*(|\{\s*\}|null|"?(ping|keep[-_]?alive)"?|\{\s*"type":\s*"(ping|keep[-_]?alive|heartbeat)"[^{}]*\})\s*$/i

/** The SDK fails on an event that its protocol lacks. Each that is skipped is told to the signal, as a sign of life. */
async function* withoutPings(
  body: AsyncIterable<Buffer>,
  mend: (data: string) => string,
  signal?: AbortSignal | null,
): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder()
  let kept = ''
  const onEvent = ({ event = '', data }: EventSourceMessage): void => {
    if (PING_NAME.test(event) || PING_DATA.test(data)) signal?.dispatchEvent(new Event('ping'))
    else kept += `data: ${mend(data).replaceAll('\n', '\ndata: ')}\n\n`
  }
  const parser = createParser({ onEvent })
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }))
    if (kept) yield Buffer.from(kept)
    kept = ''
  }
}

/** As much of a `Response` as the SDK uses. Node's own would load all of `fetch`. */
type SdkResponse = Pick<Response, 'ok' | 'status' | 'statusText' | 'text'> & {
  headers: Map<string, string>
  body: ReadableStream<Buffer>
}

export async function fetchForSdk(address: string, request: HttpRequest): Promise<SdkResponse> {
  const { first, last: response } = await follow(address, { ...request, body: wellFormedJson(request.body ?? '') })
  const status = response.statusCode ?? 0
  const { origin } = new URL(first === response ? address : (first.headers.location ?? ''), address)
  if (status === 401 && origin !== new URL(address).origin) {
    response.resume()
    throw new ModelError(
      `The request was redirected to ${origin}, which wants a key, and a key stays with its own address; if you trust it, make it the base_url.`,
      'final',
    )
  }
  const ok = status >= 200 && status < 300
  const headers = new Map(Object.entries(response.headers).map(([name, value]) => [name, String(value)]))
  const isText = ok && !headers.get('content-type')?.includes('vnd.amazon.eventstream')
  const mend = new URL(address).pathname.endsWith('/responses') ? eventMender() : String
  const body = ReadableStream.from(
    isText ? withoutPings(bounded(response, ok), mend, request.signal) : bounded(response, ok),
  )
  return { ok, status, statusText: response.statusMessage ?? '', headers, body, text: () => text(body) }
}

/**
 * An address for the SDK, with as much of `fetch` as its provider packages use. They append a path to the address, so
 * its query is held back and put on each request.
 * @param added fields for the body of each request
 */
export function endpoint(
  address: string,
  added?: Args,
  deliver = fetchForSdk,
): { baseURL: string; fetch: typeof fetch } {
  const [, baseURL = '', query] = /^([^?]*)\??(.*)$/s.exec(address) ?? []
  const withQuery = (url: string): string => (query ? `${url}${url.includes('?') ? '&' : '?'}${query}` : url)
  const withAdded = (body = '{}'): string => (added ? JSON.stringify(merged(JSON.parse(body), added)) : body)
  const send = (url: string, request: HttpRequest): Promise<object> =>
    deliver(withQuery(url), { ...request, body: withAdded(request.body) })
  return { baseURL, fetch: send as unknown as typeof fetch }
}
