import { UsageError } from '../../core/errors.ts'
import type { Session } from '../../session/session.ts'
import { addresses } from '../../store/presence.ts'
import { Hub } from './hub.ts'
import { linkTo, loopbackHint } from './links.ts'
import { Beacon } from './peers/beacon.ts'
import { qrCode } from './qr.ts'
import { type Gateway, listen, parsePort } from './server.ts'
import { keptToken } from './token.ts'

let own: Gateway | undefined

/** Serves the chat's session beside all others, until the chat ends or says /companion off. */
async function start(session: Session, host: string | undefined, port: string): Promise<Gateway> {
  // --mode and --trust were given for this session's repository, and say nothing of any other.
  const { cwd, config, model, baseUrl } = session.options
  const summary = () => ({ ...Beacon.of(session).summary, view_only: undefined })
  const hub = new Hub({ cwd, config, model, baseUrl }, { session, summary })
  const gateway = await listen(hub, { host, port: parsePort(port), isAdvertised: true })
  session.onClose(async () => (own === gateway ? gateway.close() : undefined))
  return gateway
}

function linkToRunning(): string | undefined {
  const [address] = addresses.names().flatMap((name) => addresses.read(name) ?? [])
  return address && (address.hasOwnToken ? `${address.url}/` : linkTo(address.url, keptToken().value))
}

/** Lets the Companion drive this chat: that of a gateway which is running, or else of one that it starts. */
export async function companion(session: Session, text: string, client?: string): Promise<void> {
  const screen = client ? undefined : session.frontEnd.screen
  const [host, port = '0', extra] = text.split(/\s+/)
  if (extra) throw new UsageError('Usage: /companion [HOST [PORT]], or /companion off')
  if (text === 'off') {
    const served = own
    own = undefined
    Beacon.of(session).share(false)
    await served?.close()
    return session.notify(
      'info',
      served ? 'This chat no longer serves the Companion.' : 'The Companion can now only watch this session.',
    )
  }
  if (own && text)
    throw new UsageError(`This chat already serves the Companion at ${own.url}. End that with /companion off.`)
  const running = own || text ? undefined : linkToRunning()
  if (!running) own ??= await start(session, host || undefined, port)
  Beacon.of(session).share(true)
  for (const warning of own?.warnings ?? []) session.notify('warning', warning)
  const link = running ?? own?.link ?? ''
  // The link holds the token, so it is shown in the terminal alone and never becomes an event.
  if (!screen) return session.notify('info', 'This session is shared with the Companion.')
  const hints = [...loopbackHint(link), ...(link.includes('#') ? [] : ["It asks for the gateway's RILLE_TOKEN."])]
  const [code, words] = [qrCode(link).join('\n'), [...hints, `The Companion is at:\n${link}`].join('\n')]
  // A small screen has room for only the last. That is the code, unless no phone could use it.
  for (const text of loopbackHint(link).length > 0 ? [code, words] : [words, code]) screen.showHere(text)
}
