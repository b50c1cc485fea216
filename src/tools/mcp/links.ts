// The two ways to reach an MCP server.

import { once } from 'node:events'
import { Readable, type Writable } from 'node:stream'
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import { withSignIn } from '../../auth/mcp-fetch.ts'
import { abortable } from '../../core/async.ts'
import type { McpServer } from '../../settings/settings.ts'
import { requestOf, responseOf } from '../../system/as-fetch.ts'
import { follow } from '../../system/http.ts'
import { expandHome } from '../../system/paths.ts'
import { signalGroup, spawnGroup, whenClosed } from '../../system/process.ts'

export interface Link {
  transport: Transport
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
  const transport = new StdioServerTransport(group.stdout, stdin?.on('error', () => {}) as Writable)
  let stderr = ''
  group.stderr.on('data', (chunk) => {
    stderr = (stderr + chunk).slice(-STDERR_CHARS)
  })
  const exited = once(child, 'exit')
    .catch(() => {})
    .then(() => signalGroup(child, 'SIGKILL'))
  void whenClosed(group).then(() => transport.close())
  return {
    transport,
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
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: server.headers }, fetch })
  return { transport, stderrTail: () => '', end: async () => void (await briefly(transport.terminateSession())) }
}

export const linkTo = (server: McpServer, cwd: string): Link =>
  server.url ? overHttp(server.url, server) : overStdio(server, cwd)
