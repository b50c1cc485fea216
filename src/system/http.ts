// Requests on node:http, since Node's own fetch costs a short process about 200 ms and 40 MB.
import type { Agent, IncomingMessage } from 'node:http'
import type { LookupFunction } from 'node:net'

import { getProxyForUrl } from 'proxy-from-env'
import { whenAborted } from '../core/async.ts'
import { codeOf } from '../core/errors.ts'

export interface HttpRequest {
  method?: string
  headers?: Record<string, string>
  body?: string
  signal?: AbortSignal | null
  /** How long the server may send nothing. */
  silenceMs?: number
  /** The addresses to connect to, in place of looking the name up. A proxy does its own looking up. */
  addresses?: string[]
}

const proxyAgents = new Map<string, Agent>()

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(hostname)

const proxyFor = (url: URL): string => (isLoopback(url.hostname) ? '' : getProxyForUrl(url.href))

export const isProxied = (address: string): boolean => proxyFor(new URL(address)) !== ''

/** Options for a connection of its own to one of these addresses. A kept one may lead elsewhere. */
function pinnedTo(addresses: string[]): { agent: false; autoSelectFamily: true; lookup: LookupFunction } {
  const all = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }))
  return { agent: false, autoSelectFamily: true, lookup: (_name, _options, done) => process.nextTick(done, null, all) }
}

export async function proxyAgent(url: URL): Promise<Agent | undefined> {
  const proxy = proxyFor(url)
  if (!proxy) return undefined
  const key = url.protocol + proxy
  if (!proxyAgents.has(key)) {
    const ProxyAgent = proxy.startsWith('socks')
      ? (await import('socks-proxy-agent')).SocksProxyAgent
      : url.protocol === 'https:'
        ? (await import('https-proxy-agent')).HttpsProxyAgent
        : (await import('http-proxy-agent')).HttpProxyAgent
    proxyAgents.set(key, new ProxyAgent(proxy, { keepAlive: true }))
  }
  return proxyAgents.get(key)
}

type AnyRequest = Omit<HttpRequest, 'body'> & { body?: string | Uint8Array }

/** Sends one request, through the environment's proxy if it names one. Follows no redirect. */
export async function send(address: string, options: AnyRequest): Promise<IncomingMessage> {
  const { method, headers, body, signal, silenceMs, addresses } = options
  const url = new URL(address)
  const { request } =
    url.protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http')
  const agent = await proxyAgent(url)
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    let isAnswered = false
    const sent = request(
      url,
      { method, headers, agent, ...(addresses && !agent && pinnedTo(addresses)) },
      (response) => {
        isAnswered = true
        resolve(response)
      },
    ).on('error', (error) => {
      // A server may close a kept connection just as it is used again. llama.cpp's does so after each stream.
      const wasStale =
        sent.reusedSocket && !isAnswered && !signal?.aborted && /^(ECONNRESET|EPIPE)$/.test(codeOf(error) ?? '')
      if (wasStale) resolve(send(address, options))
      else reject(error)
    })
    // Not Node's `signal` option: aborted just as a response ends, it throws from the pooled socket, where none can catch it.
    const abort = (): void => {
      reject(signal?.reason)
      sent.destroy()
    }
    if (signal) sent.on('close', whenAborted(signal, abort))
    if (silenceMs) sent.setTimeout(silenceMs, () => sent.destroy(new Error('the server stopped answering')))
    sent.end(body)
  })
}

/** Sends a request and follows its redirects. Only the last response has a body to read. */
export async function follow(
  address: string,
  request: HttpRequest,
  hopsLeft = 5,
): Promise<Record<'first' | 'last', IncomingMessage>> {
  const response = await send(address, request)
  const { location } = response.headers
  if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode ?? 0) || hopsLeft === 0)
    return { first: response, last: response }
  const next = new URL(location, address)
  // Any other header may be a credential, which is not for another site to see.
  const harmless = Object.entries(request.headers ?? {}).filter(([name]) => /^(range|accept|content-type)$/i.test(name))
  const headers = next.origin === new URL(address).origin ? request.headers : Object.fromEntries(harmless)
  response.resume()
  return { first: response, last: (await follow(next.href, { ...request, headers }, hopsLeft - 1)).last }
}

/** A response's body, refusing one past `maxBytes`. */
export async function responseBytes(response: IncomingMessage, maxBytes = 16_000_000): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length
    if (size > maxBytes) throw new Error(`The response is over ${maxBytes / 1e6} MB.`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

export const responseText = async (response: IncomingMessage, maxBytes?: number): Promise<string> =>
  String(await responseBytes(response, maxBytes))

/** Gets a JSON document, following redirects. Throws the bare cause. */
export async function getJson(
  address: string,
  request: Pick<HttpRequest, 'headers'> & { signal: AbortSignal; timeoutMs: number; maxBytes?: number },
): Promise<unknown> {
  const { headers, signal, timeoutMs, maxBytes } = request
  const timeout = AbortSignal.timeout(timeoutMs)
  try {
    const { last } = await follow(address, { headers, signal: AbortSignal.any([signal, timeout]) })
    const bytes = await responseBytes(last, maxBytes)
    if (last.statusCode !== 200) throw new Error(`it answered ${last.statusCode}`)
    return JSON.parse(new TextDecoder().decode(bytes))
  } catch (error) {
    if (timeout.aborted) throw new Error(`it took more than ${timeoutMs / 1000} seconds`)
    throw error instanceof SyntaxError ? new Error('its answer is not JSON') : error
  }
}
