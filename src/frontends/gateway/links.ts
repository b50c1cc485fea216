// The addresses that a browser is given.
import { networkInterfaces } from 'node:os'
import { UsageError } from '../../core/errors.ts'
import { isLoopback } from '../../system/http.ts'

/** Opens the Companion. The token is in the fragment, which browsers send to no server. */
export const linkTo = (url: string, token: string): string => `${url}/#token=${encodeURIComponent(token)}`

/** A gateway that is bound to every address has to be called by one of them. */
export function reachable(url: string): string {
  const everywhere = /(?<=^http:\/\/)(0\.0\.0\.0|\[::\])(?=:)/
  if (!everywhere.test(url)) return url
  const all = Object.values(networkInterfaces()).flat()
  const outer = all.find((each) => each?.family === 'IPv4' && !each.internal)
  return url.replace(everywhere, outer?.address ?? '127.0.0.1')
}

export function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url && /^https?:$/.test(url.protocol) && !url.search && !url.hash) return url
  throw new UsageError(`--public-url needs an address such as https://rille.example.com, not "${text}".`)
}

export const loopbackHint = (link: string): string[] =>
  isLoopback(new URL(link).hostname)
    ? ['Only this machine can open this link. For a phone, see --public-url and --host in: rille --help']
    : []
