// Reaches a user who is looking elsewhere. While there is a terminal it uses only its sequences, which pass through tmux and SSH.

import { inert, oneLine } from '../../core/text.ts'
import type { TerminalAccess } from '../../settings/terminal.ts'
import { notifyDesktop } from '../../system/desktop-notification.ts'
import { copy, editFile, editText } from './desktop.ts'
import type { Display } from './display.ts'
import type { ChatState } from './state.ts'

/** One terminal's chat. */
interface Shown {
  display: Display
  state: ChatState
  focused?: boolean
  seenAt: number
  noteFocus(isFocused: boolean): void
  draw(): void
}

const BELL = '\x07'
const osc = (content: string): string => `\x1b]${content}\x1b\\`

/** No control character is left to end the sequence that carries it, and none that turns the text around. */
const plain = (text: string, max: number): string =>
  oneLine(inert(text).replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' '), max)

/** One protocol only, since a terminal that knows two would notify twice. */
function notification(title: string, body: string, env: NodeJS.ProcessEnv = {}): string {
  const { TERM = '', TERM_PROGRAM, LC_TERMINAL, KITTY_WINDOW_ID, TMUX } = env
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
  title?: string

  constructor(private readonly chats: { all: Shown[]; attached: Shown[]; current: Shown }) {}

  presence(): ReturnType<TerminalAccess['presence']> {
    const { focused, seenAt, display } = this.chats.attached.find((chat) => chat.focused) ?? this.chats.current
    return { focused: display.tty ? focused : false, idle_ms: Date.now() - seenAt }
  }

  setTitle(title: string | undefined): void {
    this.title = title && plain(title, 100)
    for (const { display } of this.chats.all) display.useTitle(this.title)
  }

  copy(text: string): Promise<void> {
    return copy(this.chats.current.display, text)
  }

  notify(given: string, text: string): void {
    const { attached } = this.chats
    const [title, body] = [plain(given, 100), plain(text, 200)]
    if (attached.length === 0) notifyDesktop(title, body)
    // It could land in the middle of another program's sequence.
    for (const { display } of attached)
      if (display.isHeld) display.write(notification(title, body, display.tty?.env) + BELL)
  }

  edit(text: string): Promise<string> {
    return this.away((display) => editText(display, text))
  }

  editFile(path: string): Promise<void> {
    return this.away((display) => editFile(display, path))
  }

  async showAgent(id: string): Promise<void> {
    const { openAgentViewer } = await import('./agent-viewer.ts')
    openAgentViewer(this.chats.current.state, id)
  }

  async showJob(id: string): Promise<void> {
    const { openJobViewer } = await import('./job-viewer.ts')
    await openJobViewer(this.chats.current.state, id)
  }

  /** For work that takes the user away from the chat, and then brings them back. */
  away<T>(work: (display: Display) => Promise<T>): Promise<T> {
    const chat = this.chats.current
    return work(chat.display).finally(() => {
      chat.noteFocus(true)
      chat.draw()
    })
  }
}
