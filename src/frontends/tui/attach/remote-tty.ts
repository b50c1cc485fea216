import type { Duplex } from 'node:stream'
import { CancellationTokenSource, type MessageConnection } from 'vscode-jsonrpc/node'
import { whenAborted } from '../../../core/async.ts'
import type { Pasted } from '../../../system/clipboard.ts'
import type { HandOver } from '../../../system/process.ts'
import type { Size, Tty, TtyListener } from '../tty.ts'
import { COPY, DRAFT, INPUT, LEAVE, PASTE, RAW, RESIZE, RUN, SUSPEND, WRITE } from './protocol.ts'

const MAX_UNSENT = 50
/** A longer one is not sent with every key. */
const LONG_DRAFT_CHARS = 10_000
const DRAFT_DELAY_MS = 500

/** The terminal of a `rille attach`, as the session's process has it. */
export class RemoteTty implements Tty {
  private listener?: TtyListener
  private unsent = 0
  private draft = ''
  private draftTimer?: NodeJS.Timeout

  constructor(
    private readonly socket: Duplex,
    private readonly link: MessageConnection,
    readonly env: NodeJS.ProcessEnv,
    public size: Size,
  ) {
    link.onNotification(INPUT, ({ text }) => this.listener?.onInput(text))
    link.onNotification(RESIZE, ({ size }) => {
      this.size = size
      this.listener?.onChange()
    })
    // The server keeps a socket open for writing after its end.
    socket.once('end', () => socket.destroy())
    socket.once('close', () => {
      this.listener?.onHangUp()
      link.dispose()
    })
  }

  get isBehind(): boolean {
    return this.unsent > MAX_UNSENT
  }

  listen(listener: TtyListener): void {
    this.listener = listener
  }

  write(text: string): void {
    void this.send(() => this.link.sendNotification(WRITE, { text }))
  }

  setRaw(isRaw: boolean): void {
    void this.send(() => this.link.sendNotification(RAW, { isRaw }))
  }

  run: HandOver = async (argv, { cwd, env, input, capture, timeoutMs, signal }) => {
    const cancel = new CancellationTokenSource()
    const stopListening = signal && whenAborted(signal, () => cancel.cancel())
    const program = {
      argv,
      cwd,
      env,
      capture,
      timeoutMs,
      input: input === undefined ? input : Buffer.from(input).toString('base64'),
    }
    try {
      const { stdout, ...exit } = await this.link.sendRequest(RUN, program, cancel.token)
      return { ...exit, stdout: Buffer.from(stdout, 'base64'), stderr: Buffer.alloc(0), leftOrphans: false }
    } catch (error) {
      signal?.throwIfAborted()
      throw this.socket.destroyed ? new Error(`The terminal went away while ${argv[0]} had it.`) : error
    } finally {
      stopListening?.()
    }
  }

  suspend(): Promise<void> {
    return this.link.sendRequest(SUSPEND, {}).catch(() => {})
  }

  copy(text: string): Promise<unknown> {
    return this.link.sendRequest(COPY, { text }).catch(() => {})
  }

  async paste(): Promise<Pasted> {
    const { mediaType, bytes } = await this.link.sendRequest(PASTE, {})
    return { mediaType, bytes: Buffer.from(bytes, 'base64') }
  }

  noteDraft(text: string): void {
    if (text === this.draft) return
    this.draft = text
    const tell = (): void => {
      clearTimeout(this.draftTimer)
      this.draftTimer = undefined
      void this.send(() => this.link.sendNotification(DRAFT, { text: this.draft }))
    }
    if (text.length < LONG_DRAFT_CHARS) tell()
    else this.draftTimer ??= setTimeout(tell, DRAFT_DELAY_MS)
  }

  leave(words: string): Promise<void> {
    this.listener = undefined
    return this.send(() => this.link.sendNotification(LEAVE, { words }))
  }

  /** A failure means that the socket has closed, which is dealt with there. */
  private async send(message: () => Promise<void>): Promise<void> {
    this.unsent++
    await (async () => message())().catch(() => {})
    if (this.unsent-- === MAX_UNSENT + 1) this.listener?.onChange()
  }
}
