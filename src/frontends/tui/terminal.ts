// Reaches a user who is looking elsewhere. It uses only terminal sequences, so it works through tmux and SSH.

import { inert, oneLine } from '../../core/text.ts'
import type { TerminalAccess } from '../../settings/terminal.ts'
import { copy, editFile, editText } from './desktop.ts'
import type { Display } from './display.ts'
import type { ChatState } from './state.ts'

const BELL = '\x07'
const osc = (content: string): string => `\x1b]${content}\x1b\\`

/** No control character is left to end the sequence that carries it, and none that turns the text around. */
const plain = (text: string, max: number): string =>
  oneLine(inert(text).replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' '), max)

/** One protocol only, since a terminal that knows two would notify twice. */
function notification(title: string, body: string): string {
  const { TERM = '', TERM_PROGRAM, LC_TERMINAL, KITTY_WINDOW_ID, TMUX } = process.env
  const isInTmux = Boolean(TMUX) || TERM.startsWith('tmux')
  // The Linux console may print what it does not know, and GNU screen passes none of these on.
  if (!isInTmux && /^(linux|screen)/.test(TERM)) return ''
  const sequence =
    TERM === 'xterm-kitty' || KITTY_WINDOW_ID
      ? osc(`99;i=rille:d=0;${title}`) + osc(`99;i=rille:p=body;${body}`)
      : TERM_PROGRAM === 'iTerm.app' || LC_TERMINAL === 'iTerm2'
        ? // A semicolon after a leading number would make it one of ConEmu's commands.
          osc(`9;${title.replaceAll(';', ',')}: ${body}`)
        : osc(`777;notify;${[title, body].map((text) => text.replaceAll(';', ',')).join(';')}`)
  return isInTmux ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : sequence
}

export class Terminal implements TerminalAccess {
  private focused?: boolean
  private seenAt = Date.now()

  constructor(
    private readonly display: Display,
    private readonly state: ChatState,
    private readonly redraw: () => void,
  ) {}

  /** A gain of focus proves little, since some multiplexers report one at the start and nothing after it. */
  noteFocus(isFocused: boolean): void {
    if (isFocused) this.seenAt = Date.now()
    if (!isFocused || this.focused !== undefined) this.focused = isFocused
  }

  presence(): ReturnType<TerminalAccess['presence']> {
    return { focused: this.focused, idle_ms: Date.now() - this.seenAt }
  }

  setTitle(title: string | undefined): void {
    this.display.useTitle(title && plain(title, 100))
  }

  copy(text: string): Promise<void> {
    return copy(this.display, text)
  }

  notify(title: string, body: string): void {
    // It could land in the middle of another program's sequence.
    if (this.display.isHeld) this.display.write(notification(plain(title, 100), plain(body, 200)) + BELL)
  }

  edit(text: string): Promise<string> {
    return editText(this.display, text).finally(() => this.comeBack())
  }

  editFile(path: string): Promise<void> {
    return editFile(this.display, path).finally(() => this.comeBack())
  }

  async showAgent(id: string): Promise<void> {
    const { openAgentViewer } = await import('./agent-viewer.ts')
    openAgentViewer(this.state, id)
  }

  async showJob(id: string): Promise<void> {
    const { openJobViewer } = await import('./job-viewer.ts')
    await openJobViewer(this.state, id)
  }

  private comeBack(): void {
    this.noteFocus(true)
    this.redraw()
  }
}
