import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, isIPv6 } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { codeOf, messageOf, Stopped, UsageError } from '../../core/errors.ts'
import { addresses } from '../../store/presence.ts'
import { isLoopback } from '../../system/http.ts'
import { createApp } from './app.ts'
import { sameSite } from './guards.ts'
import type { Hub } from './hub.ts'
import { linkTo, reachable } from './links.ts'
import { Overview } from './overview.ts'
import { announce } from './peers/announce.ts'
import { gatewayToken, TOKEN_VARIABLE } from './token.ts'

interface Binding {
  host?: string
  port: number
  /** Another name that clients reach it by, as through a reverse proxy. */
  allowHost?: string
  /** The address that a browser reaches it at, through a proxy or a tunnel. */
  publicUrl?: URL
  /** Chats may point to it, as they should not to one that a program has started for itself. */
  isAdvertised: boolean
}

export interface Gateway {
  url: string
  /** Opens the Companion. */
  link: string
  tokenSource: string
  warnings: string[]
  close(): Promise<void>
}

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text)
  throw new UsageError(`The port must be a number from 0 to 65535, not "${text}".`)
}

export async function listen(hub: Hub, binding: Binding): Promise<Gateway> {
  const { host = '127.0.0.1', port, allowHost, publicUrl, isAdvertised } = binding
  if (!host) throw new UsageError('The host must be a name or an address.')
  const token = gatewayToken()
  hub.onOpen = announce
  const overview = new Overview(hub)
  const app = createApp(hub, overview, token.value, sameSite(host, allowHost, publicUrl))
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  await once(server.listen(port, host), 'listening').catch((error) => {
    overview.close()
    const cause = codeOf(error) === 'EADDRINUSE' ? 'the port is in use; port 0 picks a free one' : messageOf(error)
    throw new UsageError(`Cannot listen on ${host}, port ${port}: ${cause}.`)
  })
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`
  const forBrowsers = publicUrl?.href.replace(/\/$/, '') ?? reachable(url)
  const warnings = isLoopback(host)
    ? []
    : [
        `${host} is beyond loopback and the connection is not encrypted. Whoever has the token, or can read the traffic, can run commands as you.`,
      ]
  try {
    if (isAdvertised)
      addresses.write(String(process.pid), { url: forBrowsers, hasOwnToken: token.source === TOKEN_VARIABLE })
    overview.watch()
  } catch (error) {
    warnings.push(`What other Rilles do may show late: ${messageOf(error)}`)
  }
  return {
    url,
    link: linkTo(forBrowsers, token.value),
    tokenSource: token.source,
    warnings,
    async close() {
      server.close()
      addresses.remove(String(process.pid))
      await hub.close(new Stopped('the gateway was stopped'))
      overview.close()
      // A moment for the last events to leave.
      await new Promise(setImmediate)
      server.closeAllConnections()
    },
  }
}
