import { styleText } from 'node:util'
import type { SessionOptions } from '../../config/options.ts'
import { GATEWAY_PORT } from '../../settings/settings.ts'
import { Hub } from '../gateway/hub.ts'
import { loopbackHint, parsePublicUrl } from '../gateway/links.ts'
import { qrCode } from '../gateway/qr.ts'
import { listen, parsePort } from '../gateway/server.ts'
import { EXIT, onEnd, print, printError } from './exit.ts'
import type { Flags } from './flags.ts'

function printLink(link: string): void {
  const rows = qrCode(link).map((row) => styleText(['whiteBright', 'bgBlack'], row))
  process.stdout.write(`\n${rows.join('\n')}\n\n`)
  print([`The Companion: ${link}`, ...loopbackHint(link)].join('\n'))
}

/** Runs until a signal, or if asked the end of its input, ends it. */
export async function serve(options: SessionOptions, flags: Flags): Promise<number> {
  const { host, port = String(GATEWAY_PORT), 'allow-host': allowHost, 'public-url': url } = flags
  const publicUrl = url === undefined ? undefined : parsePublicUrl(url)
  const isAdvertised = !flags['until-stdin-ends']
  const gateway = await listen(new Hub(options), { host, port: parsePort(port), allowHost, publicUrl, isAdvertised })
  onEnd(() => gateway.close())
  for (const warning of gateway.warnings) printError(`warning: ${warning}`)
  print(`Rille is serving at ${gateway.url}`)
  // Anything but a terminal may be a log.
  if (process.stdout.isTTY) printLink(gateway.link)
  else print(`The token is in ${gateway.tokenSource}`)
  await new Promise(
    (resolve) => flags['until-stdin-ends'] && process.stdin.resume().on('end', resolve).on('error', resolve),
  )
  return EXIT.done
}
