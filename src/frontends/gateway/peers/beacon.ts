import { randomBytes, timingSafeEqual } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Duplex } from 'node:stream'
import { lazy, randomId } from '../../../core/async.ts'
import { messageOf } from '../../../core/errors.ts'
import type { SessionEvent, Summary } from '../../../core/types.ts'
import { ChatSession } from '../../../session/chat-session.ts'
import type { Session } from '../../../session/session.ts'
import { ATTACH_PROTOCOL, presences } from '../../../store/presence.ts'
import { privateDir } from '../../../system/data-file.ts'
import { liveDir } from '../../../system/paths.ts'
import { needsOf } from '../needs.ts'

/** A socket's path has to fit in 104 bytes on macOS, and Node cuts a longer one short without a word. */
const MAX_SOCKET_BYTES = 100
/** Its cost and its count of messages are passed on no more often than this. */
const PACE_MS = 1000
const MAX_FOLLOWED = 10

const beacons = new WeakMap<Session, Beacon>()

function socketPath(): string {
  const name = `${randomId()}.sock`
  const usual = join(privateDir('live'), name)
  return Buffer.byteLength(usual) <= MAX_SOCKET_BYTES ? usual : join(mkdtempSync(join(tmpdir(), 'rille-')), name)
}

/** Lets this user's gateways and terminals reach a session that this process runs. The code that serves it loads when one looks. */
export class Beacon {
  /** Set by /companion, over the option of that name. */
  private choice?: boolean
  private readonly token = randomBytes(24).toString('base64url')
  private listening?: { server: Server; socket: string }
  private id: string
  private follows: string[] = []
  private written = ''
  private pacer?: NodeJS.Timeout
  private hasEnded = false
  /** The reply so far, for whoever comes in the middle of it. */
  private readonly underWay: SessionEvent[] = []

  private constructor(private readonly session: Session) {
    this.id = session.log.id
    session.subscribe((event) => this.follow(event))
    session.onClose(async () => this.end())
    this.publish()
  }

  static of(session: Session): Beacon {
    const beacon = beacons.get(session) ?? new Beacon(session)
    beacons.set(session, beacon)
    return beacon
  }

  /** Whether a gateway may drive the session, and not only watch it. */
  get isShared(): boolean {
    const { frontEnd, settings } = this.session
    // In the background, there was no terminal to run /companion in.
    return this.isChat && (this.choice ?? (settings.options.companion || frontEnd.inBackground === true))
  }

  /** A gateway's session has a screen too, while a terminal is attached. */
  private get isChat(): boolean {
    const { screen, keepsId } = this.session.frontEnd
    return screen !== undefined && !keepsId
  }

  /** As another process's gateway lists it. */
  get summary(): Summary {
    const { session, follows } = this
    return {
      ...session.summary(),
      open_in: this.isChat ? 'terminal' : 'program',
      detached: (this.isChat && !session.frontEnd.screen?.isAttached()) || undefined,
      view_only: this.isShared ? undefined : true,
      ...needsOf(session),
      follows: follows.length > 0 ? follows : undefined,
    }
  }

  share(isShared: boolean): void {
    this.choice = isShared
    this.publish()
  }

  private follow(event: SessionEvent): void {
    const { id } = this.session.log
    if (id !== this.id) {
      presences.remove(this.id)
      this.follows = [...this.follows.filter((each) => each !== id), this.id].slice(-MAX_FOLLOWED)
      this.id = id
    }
    if (event.type === 'message' || event.type === 'retry' || event.type === 'turn.end') this.underWay.splice(0)
    if (event.type === 'text.delta' || event.type === 'reasoning.delta' || event.type === 'tool.start')
      this.underWay.push(event)
    if (event.type === 'session.updated' || event.type === 'queue') this.publish()
    else if (event.type === 'message' || event.type === 'goal.changed' || event.type === 'agent.event')
      this.pacer ??= setTimeout(() => this.publish(), PACE_MS).unref()
  }

  private publish(): void {
    clearTimeout(this.pacer)
    this.pacer = undefined
    const { summary } = this
    const text = JSON.stringify(summary)
    const isBlank = !this.session.log.isSaved && summary.status === 'idle' && !this.isShared && !summary.follows
    if (this.hasEnded || text === this.written) return
    this.written = text
    try {
      if (isBlank) return presences.remove(this.id)
      this.listening ??= this.listen()
      const attach = this.session instanceof ChatSession ? ATTACH_PROTOCOL : undefined
      presences.write(this.id, { socket: this.listening.socket, token: this.token, attach, summary })
    } catch (error) {
      this.giveUp(error)
    }
  }

  private listen(): { server: Server; socket: string } {
    const routes = lazy(async (): Promise<RequestListener> => {
      const { servePeer } = await import('./serve.ts')
      return servePeer(this.session, { token: this.token, underWay: this.underWay, summary: () => this.summary })
    })
    const socket = socketPath()
    const server = createServer(async (request, response) => (await routes())(request, response))
    server.on('upgrade', (request, socket) => this.admitTerminal(request, socket).catch(() => socket.destroy()))
    server.on('error', (error) => this.giveUp(error))
    return { server: server.listen(socket).unref(), socket }
  }

  private async admitTerminal({ headers }: IncomingMessage, socket: Duplex): Promise<void> {
    const { session } = this
    socket.on('error', () => {})
    // It throws if the lengths differ.
    const isOwner = timingSafeEqual(Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${this.token}`))
    if (!isOwner || headers.upgrade !== ATTACH_PROTOCOL || !(session instanceof ChatSession))
      return void socket.destroy()
    const { serveTerminal } = await import('../../tui/attach/serve.ts')
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${ATTACH_PROTOCOL}\r\n\r\n`)
    serveTerminal(session, socket, () => this.underWay)
  }

  /** The session itself goes on, so only someone who has shared it needs to know. */
  private giveUp(error: unknown): void {
    if (this.isShared) this.session.notify('warning', `No gateway can see this session: ${messageOf(error)}`)
    this.end()
  }

  private end(): void {
    this.hasEnded = true
    presences.remove(this.id)
    if (!this.listening) return
    const { server, socket } = this.listening
    server.close()
    // A moment for the last events to leave.
    setImmediate(() => server.closeAllConnections())
    rmSync(dirname(socket) === liveDir() ? socket : dirname(socket), { recursive: true, force: true })
  }
}
