// The two ways to reach an MCP server.

import { once } from 'node:events'
import { Readable, type Writable } from 'node:stream'
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client'
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio'
import { withSignIn } from '../../auth/mcp-fetch.ts'
import { abortable } from '../../core/async.ts'
import type { McpServer } from '../../settings/settings.ts'
import { requestOf, responseOf } from '../../system/as-fetch.ts'
import { follow } from '../../system/http.ts'
import { expandHome } from '../../system/paths.ts'
import { signalGroup, spawnGroup, whenClosed } from '../../system/process.ts'
import { stdioTransport } from './stdio.ts'

export interface Link {
  isRemote: boolean
  /** A handshake that fails closes its transport, so each needs its own. */
  newTransport(): Transport
  stderrTail(): string
  end(): Promise<void>
}

const STDERR_CHARS = 300
const GRACE_MS = 500

/** Behind a proxy, a server needs these to reach anything, and `npx` needs them to fetch it. */
const NETWORK_VARIABLE =
  /^((https?|all|no)_proxy|NODE_USE_ENV_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/i

function inheritedEnvironment(): NodeJS.ProcessEnv {
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLE.test(name))
  return { ...getDefaultEnvironment(), ...Object.fromEntries(network) }
}

const briefly = (work: Promise<unknown>): Promise<unknown> =>
  abortable(work, AbortSignal.timeout(GRACE_MS)).catch(() => {})

/** Not the SDK's own spawning, which would leave a wrapper's children, and a killed Rille's, running. */
function overStdio({ command = '', args = [], env }: McpServer, cwd: string): Link {
  const group = spawnGroup([command, ...args].map(expandHome), cwd, { ...inheritedEnvironment(), ...env }, 'pipe')
  const { child, stdin } = group
  stdin?.on('error', () => {})
  let stderr = ''
  group.stderr.on('data', (chunk) => {
    stderr = (stderr + chunk).slice(-STDERR_CHARS)
  })
  const exited = once(child, 'exit')
    .catch(() => {})
    .then(() => signalGroup(child, 'SIGKILL'))
  const closed = whenClosed(group)
  return {
    isRemote: false,
    newTransport: () => stdioTransport(group.stdout, stdin as Writable, closed),
    stderrTail: () => stderr.trim(),
    async end() {
      stdin?.end()
      signalGroup(child, 'SIGTERM')
      await briefly(exited)
      signalGroup(child, 'SIGKILL')
    },
  }
}

/** Node's own fetch ignores HTTPS_PROXY. */
async function proxiedFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const { last: response } = await follow(String(url), requestOf(init))
  const stream = Readable.toWeb(response) as ReadableStream
  return responseOf(response, response.statusCode === 204 ? null : stream)
}

function overHttp(url: string, server: McpServer): Link {
  const fetch = withSignIn(server, proxiedFetch)
  let transport: StreamableHTTPClientTransport | undefined
  let hasEnded = false
  return {
    isRemote: true,
    newTransport() {
      if (hasEnded) throw new Error('it has been closed')
      transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: server.headers }, fetch })
      return transport
    },
    stderrTail: () => '',
    async end() {
      hasEnded = true
      if (transport) await briefly(transport.terminateSession())
      // During a probe, the client does not hold the transport yet.
      await transport?.close()
    },
  }
}

export const linkTo = (server: McpServer, cwd: string): Link =>
  server.url ? overHttp(server.url, server) : overStdio(server, cwd)
