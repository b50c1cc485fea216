import { oneLine } from '../core/text.ts'
import { isLoopback } from '../system/http.ts'
import { findRule, wildcardMatches } from './rules.ts'
import { ALLOW, ask, byRules, type Policy, type Verdict } from './verdict.ts'

/** A host as rules name it: alone for the web's two ports, and with any other. */
export const hostName = (host: string, port: number): string => (port === 80 || port === 443 ? host : `${host}:${port}`)

/** One spelling for each host, whatever its case, its final dot or the way its number is written. */
export function parseHost(text: string): { host: string; port: number } {
  const address = text.includes('://') ? text : `http://${text}`
  const url = URL.canParse(address) ? new URL(address) : undefined
  // A star would make the rule that a lasting yes adds into a pattern.
  if (!url || !/^([\w.-]+|\[[\da-f:]+\])$/.test(url.hostname)) throw new Error(`"${oneLine(text, 80)}" names no host.`)
  return { host: url.hostname.toLowerCase().replace(/\.+$/, ''), port: Number(url.port || 80) }
}

export function hostNameOf(text: string): string {
  const { host, port } = parseHost(text)
  return hostName(host, port)
}

/** The listed ports of this machine, which appear inside the sandbox too. */
export const forwardedPorts = (hosts: string[], deny: string[] = []): { host: string; port: number }[] =>
  hosts.flatMap((entry) => {
    const [, host = '', port] = /^(.+):(\d+)$/.exec(entry) ?? []
    const isOpen = isLoopback(host) && !findRule(deny, { tools: ['network'], texts: [entry, host] }, true)
    return isOpen ? { host: host.replace(/^\[|\]$/g, ''), port: Number(port) } : []
  })

/** Whether a confined command may connect to a host, named as `hostName` does. */
export function judgeHost(policy: Policy, name: string): Verdict {
  const host = name.replace(/:\d+$/, '')
  const grant = `network:${name}`
  const ruled = byRules(policy, { tools: ['network'], texts: [name, host] }, name, grant)
  const spellings = name === host ? [host, `${host}:80`, `${host}:443`] : [name]
  const isListed = policy.hosts.some((entry) => spellings.some((each) => wildcardMatches(entry.toLowerCase(), each)))
  return ruled ?? (isListed ? ALLOW : ask(grant))
}
