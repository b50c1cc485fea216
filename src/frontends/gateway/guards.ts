// The gateway runs shell commands, so these stand before every route.
import { createHash, timingSafeEqual } from 'node:crypto'
import { isIP } from 'node:net'
import { hostname } from 'node:os'
import type { MiddlewareHandler } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { secureHeaders } from 'hono/secure-headers'
import { MAX_INPUT_BYTES } from '../../core/messages.ts'
import { formatBytes } from '../../core/text.ts'
import { isLoopback } from '../../system/http.ts'
import { Refusal } from './refusal.ts'

const [NONE, SELF] = [["'none'"], ["'self'"]]

export const browserHeaders = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    connectSrc: SELF,
    workerSrc: SELF,
    manifestSrc: SELF,
    imgSrc: [...SELF, 'data:'],
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ['worker'],
  },
})

const urlOf = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined)

/** Keeps other sites out. One that points its own name at this machine still sends that name as Host. */
export function sameSite(bound: string, alsoAllowed?: string, publicUrl?: URL): MiddlewareHandler {
  const isExposed = !isLoopback(bound)
  const names = [bound, alsoAllowed, publicUrl?.hostname, ...(isExposed ? [hostname(), `${hostname()}.local`] : [])]
  const isOurs = (name: string): boolean =>
    isLoopback(name) ||
    (isExposed && isIP(name.replace(/^\[|\]$/g, '')) > 0) ||
    names.some((known) => known?.toLowerCase() === name)

  return (c, next) => {
    const site = urlOf(`http://${c.req.header('host') ?? ''}`)
    if (!site || !isOurs(site.hostname))
      throw new Refusal(403, 'it does not name this gateway; see --allow-host', 'Host')
    const origin = c.req.header('origin')
    // A proxy may put the gateway's own address in Host, as nginx does.
    if (origin !== undefined && urlOf(origin)?.host !== site.host && origin !== publicUrl?.origin)
      throw new Refusal(403, 'it is another site', 'Origin')
    return next()
  }
}

/** Digests have one length, so that comparing them gives nothing away. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

export const bearer =
  (token: string): MiddlewareHandler =>
  (c, next) => {
    const [, given = ''] = /^bearer +(.*)$/i.exec(c.req.header('authorization') ?? '') ?? []
    if (timingSafeEqual(digest(given), digest(token))) return next()
    c.header('www-authenticate', 'Bearer')
    throw new Refusal(401, "it must be Bearer and the gateway's token", 'Authorization')
  }

const limitBody = bodyLimit({
  maxSize: MAX_INPUT_BYTES,
  onError() {
    throw new Refusal(413, `it is over the limit of ${formatBytes(MAX_INPUT_BYTES)}`, 'body')
  },
})

export const boundedBody: MiddlewareHandler = (c, next) => {
  const { url, method, headers, body } = c.req.raw
  const init = { method, headers, body, duplex: 'half' }
  // To count a body of unstated length, Hono copies the request, which it cannot do with the adapter's stand-in.
  if (body && !headers.has('content-length')) c.req.raw = new Request(url, init)
  return limitBody(c, next)
}
