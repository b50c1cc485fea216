import type { ChatSession } from '../../session/chat-session.ts'
import { Controls } from './controls.ts'
import { Display } from './display.ts'
import { type InputEvent, InputParser } from './input.ts'
import { layOut } from './layout.ts'
import { Palette } from './palette.ts'
import { ChatState, type Peers } from './state.ts'
import type { Tty } from './tty.ts'

const FRAME_MS = 25
const SPINNER_MS = 100
const SLOW_START_MS = 400

/** What a chat tells the one that keeps all of a session's. */
export interface Owner extends Peers {
  onUse(chat: Chat): void
  onQuit(chat: Chat): void
  onHangUp(chat: Chat): void
}

/** Ties a terminal to a session: input in, frames out. It outlasts the terminal, with its draft and its dialogs. */
export class Chat {
  readonly display = new Display()
  readonly state: ChatState
  /** Absent until the terminal has shown that it reports focus. */
  focused?: boolean
  seenAt = Date.now()
  private readonly controls: Controls
  private palette?: Palette
  private timer?: NodeJS.Timeout
  private isDue = false
  /** Keys typed before the config has said what they mean. */
  private early?: InputEvent[] = []

  constructor(
    private readonly session: ChatSession,
    private readonly owner: Owner,
  ) {
    this.state = new ChatState(session, () => this.drawSoon(), owner)
    this.controls = new Controls(this.state, this.display, () => owner.onQuit(this))
  }

  connect(tty: Tty): void {
    const parser = new InputParser((isFocused) => this.noteFocus(isFocused))
    let reads = 0
    let flushTimer: NodeJS.Timeout | undefined
    tty.listen({
      onChange: () => this.draw(),
      onHangUp: () => {
        this.controls.onHangUp()
        this.owner.onHangUp(this)
      },
      onInput: (chunk) => {
        clearTimeout(flushTimer)
        const read = ++reads
        // After a busy spell the timer is due before the rest of the sequence has been read.
        const giveUp = (): unknown => setImmediate(() => read === reads && this.receive(parser.flush()))
        const events = parser.read(chunk)
        if (parser.patienceMs) flushTimer = setTimeout(giveUp, parser.patienceMs)
        if (events.length > 0) this.owner.onUse(this)
        if (this.early && events.some((event) => event.type === 'key' && event.name === 'ctrl+c'))
          this.owner.onQuit(this)
        this.receive(events)
      },
    })
    this.display.connect(tty)
    this.palette = this.focused = undefined
    this.seenAt = Date.now()
    if (!this.early) return this.draw()
    // Only for a config that is slow to load; otherwise the first frame is the finished one.
    this.timer = setTimeout(() => this.draw(), SLOW_START_MS)
    this.isDue = true
  }

  /** The session has started. */
  async begin(): Promise<void> {
    await this.state.statuses.start()
    const early = this.early ?? []
    this.early = undefined
    this.receive(early)
  }

  /** A gain of focus proves little, since some multiplexers report one at the start and nothing after it. */
  noteFocus(isFocused: boolean): void {
    if (isFocused) this.seenAt = Date.now()
    if (!isFocused || this.focused !== undefined) this.focused = isFocused
  }

  draw(): void {
    const { display, state, session } = this
    const { tty } = display
    clearTimeout(this.timer)
    this.isDue = false
    // One that is behind asks for a frame once it has caught up.
    if (!tty || tty.isBehind) return
    const { theme, options } = session.settings
    if (this.palette?.theme !== theme || this.early) this.palette = new Palette(theme, !tty.env.NO_COLOR)
    display.fit()
    display.useMouse(options.mouse)
    display.useCursor(state.dialog ? undefined : state.luaEditor.appearance.shape)
    const frame = layOut(state, display.width, display.height)
    this.controls.buttons = frame.buttons
    tty.noteDraft?.(state.unsent)
    display.paint(frame, this.palette)
    // Nothing ticks while Rille is idle.
    if (state.busySince !== undefined && (!state.dialog || state.dialog.content.id === 'agent'))
      this.timer = setTimeout(() => this.draw(), SPINNER_MS)
  }

  private receive(events: InputEvent[]): void {
    for (const event of events) {
      const isEarly = this.early && !this.state.dialog
      // Fetching a plugin can hold up the start for long.
      if (isEarly && this.state.view.progress && event.type === 'key' && event.name === 'escape') this.session.stop()
      else if (isEarly) this.early?.push(event)
      else this.controls.handle(event)
    }
    // At once, not with the next frame, so that typing never lags behind a streaming reply.
    if (!this.early || this.state.dialog) void this.controls.keyboard.idle.then(() => this.draw())
  }

  private drawSoon(): void {
    if (this.isDue || !this.display.tty) return
    this.isDue = true
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.draw(), FRAME_MS)
  }
}
