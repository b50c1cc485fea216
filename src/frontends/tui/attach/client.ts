// `rille attach`: lends this terminal to the process that runs a session.
import { once } from 'node:events'
import { request } from 'node:http'
import type { Duplex } from 'node:stream'
import { UsageError } from '../../../core/errors.ts'
import { inert } from '../../../core/text.ts'
import type { Input } from '../../../core/types.ts'
import { ATTACH_PROTOCOL, type Presence } from '../../../store/presence.ts'
import { History } from '../history.ts'
import { RESET } from '../modes.ts'
import type { LocalTty } from '../tty.ts'
import * as messages from './protocol.ts'

const PATIENCE_MS = 10_000

async function connect({ socket: socketPath, token, summary }: Presence): Promise<Duplex> {
  const headers = { connection: 'upgrade', upgrade: ATTACH_PROTOCOL, authorization: `Bearer ${token}` }
  const sent = request({ socketPath, headers, agent: false })
  const patience = setTimeout(() => sent.destroy(new Error()), PATIENCE_MS)
  try {
    const [, socket] = await once(sent.end(), 'upgrade')
    return socket
  } catch {
    throw new UsageError(`The Rille that runs session ${summary.id} does not answer. It may be suspended.`)
  } finally {
    clearTimeout(patience)
  }
}

interface Attaching {
  tty: LocalTty
  prompt?: Input
  onEnd(windDown: () => Promise<unknown>): void
}

/** Resolves when the session lets the terminal go. Throws if the session's process ends without doing so. */
export async function attach(presence: Presence, { tty, prompt, onEnd }: Attaching): Promise<void> {
  const socket = await connect(presence)
  const link = messages.connectTo(socket)
  let draft = ''
  let running: Promise<unknown> | undefined
  const tell = (send: () => Promise<void>): void => void (async () => send())().catch(() => {})
  const resize = (): void => tell(() => link.sendNotification(messages.RESIZE, { size: tty.size }))

  link.onNotification(messages.WRITE, ({ text }) => {
    tty.write(text)
    // So that the session sees the stall, and sends no more frames.
    if (tty.isBehind) socket.pause()
  })
  link.onNotification(messages.RAW, ({ isRaw }) => tty.setRaw(isRaw))
  link.onNotification(messages.DRAFT, ({ text }) => {
    draft = text
  })
  link.onRequest(messages.RUN, async ({ argv, input, ...options }, token) => {
    const stop = new AbortController()
    token.onCancellationRequested(() => stop.abort())
    const given = input === undefined ? input : Buffer.from(input, 'base64')
    const ran = tty.run(argv, { ...options, input: given, signal: stop.signal })
    running = ran.catch(() => {})
    const { code, stdout, timedOut } = await ran.finally(resize)
    return { code, timedOut, stdout: stdout.toString('base64') }
  })
  link.onRequest(messages.SUSPEND, () => tty.suspend().then(resize))
  link.onRequest(messages.COPY, ({ text }) => tty.copy(text))
  link.onRequest(messages.PASTE, async () => {
    const { mediaType, bytes } = await tty.paste()
    return { mediaType, bytes: bytes.toString('base64') }
  })

  const giveBack = async (): Promise<void> => {
    socket.destroy()
    await running
    if (!process.stdin.isRaw) return
    tty.write(RESET)
    tty.setRaw(false)
  }
  onEnd(giveBack)
  const words = await new Promise<string | undefined>((resolve) => {
    link.onNotification(messages.LEAVE, ({ words }) => resolve(words))
    // The messages that came before it are handled one in each turn of the event loop.
    socket.on('error', () => {}).once('close', () => setTimeout(resolve, 200))
    tty.listen({
      onInput: (text) => tell(() => link.sendNotification(messages.INPUT, { text })),
      onChange() {
        socket.resume()
        resize()
      },
      onHangUp: () => resolve(''),
    })
    link.listen()
    const env = Object.fromEntries(messages.VARIABLES.map((name) => [name, tty.env[name]]))
    tell(() => link.sendNotification(messages.HELLO, { env, size: tty.size, prompt }))
  })
  await giveBack()
  if (words !== undefined) return tty.write(inert(words))
  if (draft) {
    new History().add(draft)
    tty.write(`You had typed this, which is also in the input history:\n${inert(draft)}\n`)
  }
  const { id } = presence.summary
  throw new Error(`The process of session ${id} has ended. To go on with the session: rille attach ${id}`)
}
