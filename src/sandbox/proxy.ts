// The one way out of a sandbox: an HTTP proxy in Rille, and a relay for each listed port of this machine.
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http'
import { BlockList, connect, isIP, type Server, type Socket } from 'node:net'
import { type Duplex, pipeline } from 'node:stream'
import { getProxyForUrl } from 'proxy-from-env'
import { causeOf } from '../core/errors.ts'
import { hostName } from '../policy/hosts.ts'
import { isLoopback } from '../system/http.ts'

/** Throws why not, unless a command may connect to this host. */
export type AuthorizeHost = (name: string) => Promise<void>

class Refused extends Error {}

/** This machine, and the link on which clouds serve their credentials. */
const NEARBY = new BlockList()
NEARBY.addSubnet('0.0.0.0', 8)
NEARBY.addSubnet('127.0.0.0', 8)
NEARBY.addSubnet('169.254.0.0', 16)
NEARBY.addSubnet('::', 127, 'ipv6')
NEARBY.addSubnet('fe80::', 10, 'ipv6')

const ignore = (): void => {}

export function join(a: Duplex, b: Duplex): void {
  pipeline(a, b, ignore)
  pipeline(b, a, ignore)
}

/** A tunnel through the proxy that Rille itself has to use. */
async function throughUpstream(upstream: URL, authority: string): Promise<Duplex> {
  const { request } = process.getBuiltinModule(upstream.protocol === 'https:' ? 'node:https' : 'node:http')
  const credentials = Buffer.from(decodeURIComponent(`${upstream.username}:${upstream.password}`)).toString('base64')
  const headers = { host: authority, ...(upstream.username && { 'proxy-authorization': `Basic ${credentials}` }) }
  const [{ statusCode }, socket] = await once(
    request(upstream.origin, { method: 'CONNECT', path: authority, headers }).end(),
    'connect',
  )
  if (statusCode === 200) return socket
  socket.destroy()
  throw new Error(`the proxy at ${upstream.host} answered ${statusCode}`)
}

async function open(url: URL, authorizeHost: AuthorizeHost): Promise<Duplex> {
  const hostname = url.hostname.replace(/\.$/, '')
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80))
  // A star would become a wildcard in the rule that the user is offered.
  if (!/^([\w.-]+|\[[\da-f:]+\])$/.test(hostname)) throw new Refused('That is not a host.')
  await authorizeHost(hostName(hostname, port)).catch((error: Error) => Promise.reject(new Refused(error.message)))
  const upstream = isLoopback(hostname) ? '' : getProxyForUrl(url.href)
  if (upstream) return throughUpstream(new URL(upstream), `${hostname}:${port}`)

  const host = hostname.replace(/^\[|\]$/g, '')
  const addresses = await lookup(host, { all: true })
  // Whoever owns a name can point it anywhere, so permission to reach it is none to reach this machine.
  const isNearby = addresses.some(({ address, family }) => NEARBY.check(address, family === 6 ? 'ipv6' : 'ipv4'))
  if (isNearby && !isIP(host) && !isLoopback(host))
    throw new Refused(`${host} leads to this machine or its link. List its address instead.`)
  const socket = connect({
    host,
    port,
    allowHalfOpen: true,
    autoSelectFamily: true,
    lookup: (_, __, found) => found(null, addresses),
  })
  await once(socket, 'connect')
  return socket
}

const statusOf = (error: unknown): number => (error instanceof Refused ? 403 : 502)

async function relay(incoming: IncomingMessage, outgoing: ServerResponse, authorizeHost: AuthorizeHost): Promise<void> {
  const url = new URL(incoming.url ?? '')
  if (url.protocol !== 'http:') throw new Refused('Only http is relayed. Use CONNECT for anything else.')
  const socket = (await open(url, authorizeHost)) as Socket
  const { 'proxy-connection': _, 'proxy-authorization': __, ...headers } = incoming.headers
  const path = url.pathname + url.search
  const sent = request({
    createConnection: () => socket,
    method: incoming.method,
    path,
    headers: { ...headers, host: url.host, connection: 'close' },
  })
  outgoing.on('close', () => socket.destroy())
  incoming.pipe(sent.on('error', ignore))
  const [response] = (await once(sent, 'response')) as [IncomingMessage]
  pipeline(response, outgoing.writeHead(response.statusCode ?? 502, response.rawHeaders), ignore)
}

export function serveProxy(listener: Server, authorizeHost: AuthorizeHost): void {
  // No time limit on a request, since the user may take a while to answer for it.
  const proxy = createServer({ requestTimeout: 0 }, (incoming, outgoing) =>
    relay(incoming, outgoing, authorizeHost).catch((error) =>
      outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(statusOf(error)).end(`${causeOf(error)}\n`),
    ),
  )
  proxy.on('connect', async ({ url }, client: Duplex, head: Buffer) => {
    client.on('error', ignore)
    try {
      const remote = await open(new URL(`https://${url}`), authorizeHost)
      client.write('HTTP/1.1 200 Connection established\r\n\r\n')
      remote.write(head)
      join(client, remote)
    } catch (error) {
      client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\nconnection: close\r\n\r\n${causeOf(error)}\n`)
    }
  })
  listener.on('connection', (socket) => proxy.emit('connection', socket))
}

export function serveForward(listener: Server, host: string, port: number): void {
  listener.on('connection', (client) => {
    client.allowHalfOpen = true
    join(client, connect({ host, port, allowHalfOpen: true }))
  })
}
