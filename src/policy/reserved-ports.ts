// The ports of this machine to which Rille or a browser would send a key or a conversation. No confined job is given one.
import { hostname } from 'node:os'
import { GATEWAY_PORT, type McpServer, type Provider } from '../settings/settings.ts'
import { isLoopback } from '../system/http.ts'
import { forwardedPorts } from './hosts.ts'

export interface PortUsers {
  providers: Provider[]
  mcpServers: McpServer[]
  /** Those that the sandbox may reach. */
  hosts: string[]
}

/** They hold even where this config has moved a preset, since another Rille may not have. */
const DEFAULTS: [number, string][] = [
  [GATEWAY_PORT, "Rille's gateway"],
  [1455, 'the sign-in to chatgpt'],
  [11434, 'the provider ollama'],
  [8080, 'the provider llamacpp'],
  [1234, 'the provider lmstudio'],
]

function localPort(address = ''): number | undefined {
  const url = address.includes('://') ? address : `http://${address}`
  if (!URL.canParse(url)) return undefined
  const { hostname: spelt, port } = new URL(url)
  const host = spelt.replace(/\.$/, '')
  const isHere = isLoopback(host) || /^(0\.0\.0\.0|\[::(ffff:7f.*)?\]|.*\.localhost)$/.test(host)
  return isHere || host === hostname().toLowerCase() ? Number(port) : undefined
}

/** What a port is kept for, whether or not that is running. A running gateway holds its own port, whichever that is. */
export function reservationOf(port: number, { providers, mcpServers, hosts }: PortUsers): string | undefined {
  type Claim = [port: number | undefined, purpose: string]
  const claims: Claim[] = [
    ...providers.flatMap(({ name, base_url, sign_in }): Claim[] => [
      [localPort(base_url), `the provider ${name}`],
      [localPort(sign_in?.url), `the sign-in to ${name}`],
      [sign_in?.port, `the sign-in to ${name}`],
    ]),
    ...mcpServers.flatMap(({ name, url, oauth }): Claim[] => [
      [localPort(url), `the MCP server ${name}`],
      [oauth?.port, `the sign-in to ${name}`],
    ]),
    ...forwardedPorts(hosts).map((each): Claim => [each.port, "one of the sandbox's hosts"]),
    ...Object.keys(process.env)
      .filter((name) => /^(https?|all)_proxy$/i.test(name))
      .map((name): Claim => [localPort(process.env[name]), `the proxy that ${name} names`]),
    ...DEFAULTS,
  ]
  return claims.find(([claimed]) => claimed === port)?.[1]
}
