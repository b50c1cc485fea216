import type { FrontEnd, SessionOptions } from '../../config/options.ts'
import type { Stopped } from '../../core/errors.ts'
import type { Input } from '../../core/types.ts'
import { noModelOffer } from '../../models/resolve.ts'
import { ChatSession } from '../../session/chat-session.ts'
import type { Session } from '../../session/session.ts'
import type { Command } from '../../settings/settings.ts'
import { shortPath } from '../../system/paths.ts'
import { Controls } from './controls.ts'
import { copy, handOver } from './desktop.ts'
import { Display } from './display.ts'
import { type InputEvent, InputParser } from './input.ts'
import { layOut } from './layout.ts'
import { Palette } from './palette.ts'
import { ChatState } from './state.ts'
import { Terminal } from './terminal.ts'

interface Launch {
  prompt: Input
  /** Commands that belong to other front ends. */
  commands(session: () => Session): Command[]
  onStart(session: Session): void
  onEnd(windDown: (cause?: Stopped) => Promise<unknown>): void
}

const FRAME_MS = 25
const SPINNER_MS = 100

/** Ties the terminal to a session: input in, frames out. */
class Chat {
  readonly session: ChatSession
  readonly display: Display
  readonly quitting: Promise<void>
  private readonly state: ChatState
  private readonly controls: Controls
  private readonly terminal: Terminal
  private palette = new Palette({})
  private timer?: NodeJS.Timeout
  private isDue = false
  /** Keys typed before the config has said what they mean. */
  private early?: InputEvent[] = []

  constructor(options: SessionOptions, commands: Launch['commands']) {
    let quit = (): void => {}
    this.quitting = new Promise((resolve) => {
      quit = resolve
    })
    const screen: FrontEnd['screen'] = {
      quit,
      copy: (text) => copy(this.display, text),
      review: async (review) => (await import('./review/viewer.ts')).openViewer(this.state, review),
      showHere: (text) => this.state.show({ type: 'notice', level: 'info', text }),
      handOver: (argv, options) => handOver(this.display, argv, options).finally(() => this.draw()),
      editor: () => this.state.luaEditor,
      terminal: () => this.terminal,
    }
    const frontEnd = { attended: true, interactive: true, draws: true, screen, commands: commands(() => this.session) }
    this.session = new ChatSession(options, frontEnd)
    this.state = new ChatState(this.session, () => this.drawSoon())
    this.display = new Display(() => this.draw())
    this.terminal = new Terminal(this.display, this.state, () => this.draw())
    this.controls = new Controls(this.state, this.display, quit)
    this.listen(quit)
  }

  async start({ prompt, onStart }: Launch): Promise<void> {
    const { session, state } = this
    // Only for a config that is slow to load; otherwise the first frame is the finished one.
    this.timer = setTimeout(() => this.draw(), 400)
    this.isDue = true
    await session.start()
    onStart(session)
    if (session.options.resume === '') session.submit({ text: '/resume', generated: true })
    if (!session.settings.model && !session.configProblem) session.notify('warning', noModelOffer())
    if (prompt.text) session.submit(prompt)
    await state.statuses.start()
    const early = this.early ?? []
    this.early = undefined
    this.receive(early)
  }

  private listen(quit: () => void): void {
    const parser = new InputParser((isFocused) => this.terminal.noteFocus(isFocused))
    let reads = 0
    let flushTimer: NodeJS.Timeout | undefined
    process.stdin.setEncoding('utf8').on('end', quit).on('error', quit)
    process.stdin.on('data', (chunk: string) => {
      clearTimeout(flushTimer)
      const read = ++reads
      // After a busy spell the timer is due before the rest of the sequence has been read.
      const giveUp = (): unknown => setImmediate(() => read === reads && this.receive(parser.flush()))
      const events = parser.read(chunk)
      if (parser.patienceMs) flushTimer = setTimeout(giveUp, parser.patienceMs)
      if (this.early && events.some((event) => event.type === 'key' && event.name === 'ctrl+c')) quit()
      this.receive(events)
    })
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
    if (this.isDue) return
    this.isDue = true
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.draw(), FRAME_MS)
  }

  private draw(): void {
    const { display, state, session } = this
    clearTimeout(this.timer)
    this.isDue = false
    const { theme, options } = session.settings
    if (this.palette.theme !== theme || this.early) this.palette = new Palette(theme)
    display.useMouse(options.mouse)
    display.useCursor(state.dialog ? undefined : state.luaEditor.appearance.shape)
    const frame = layOut(state, display.width, display.height)
    this.controls.buttons = frame.buttons
    display.paint(frame, this.palette)
    // Nothing ticks while Rille is idle.
    if (state.busySince !== undefined && (!state.dialog || state.dialog.content.id === 'agent'))
      this.timer = setTimeout(() => this.draw(), SPINNER_MS)
  }
}

export async function chat(options: SessionOptions, launch: Launch): Promise<number> {
  const app = new Chat(options, launch.commands)
  const { session, display } = app
  launch.onEnd(async (cause) => {
    await session.close(cause).finally(() => display.release())
    const opened = session.isLoaded ? session.log : undefined
    const { worktree, cwd } = options
    if (worktree)
      process.stdout.write(
        `The work is in ${shortPath(cwd)}. Commit it there before you merge the branch ${worktree}.\n`,
      )
    const flags = `${worktree ? `--worktree ${worktree} ` : ''}--resume ${opened?.id}`
    if (opened?.isSaved) process.stdout.write(`To resume this session: rille ${flags}\n`)
  })
  process.on('exit', () => display.release())
  await Promise.race([app.start(launch), app.quitting])
  await app.quitting
  return 0
}
