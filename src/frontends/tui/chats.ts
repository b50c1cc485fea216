// The chats of one session: one for each terminal that is attached, and one to come back to when none is.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Screen } from '../../config/options.ts'
import type { ChatSession } from '../../session/chat-session.ts'
import type { Session } from '../../session/session.ts'
import { shipped } from '../../system/paths.ts'
import type { View } from '../../view/items.ts'
import { Chat, type Owner } from './chat.ts'
import { copy, handOver } from './desktop.ts'
import { keepDrafts, takeDrafts } from './drafts.ts'
import { PastedImages } from './pasted-images.ts'
import type { ChatState } from './state.ts'
import { Terminal } from './terminal.ts'
import type { Tty } from './tty.ts'

export type Leaving = 'quit' | 'detach' | 'hang-up'

/** Whoever runs the session. */
interface Host {
  session(): ChatSession
  onAttach(): void
  /** Gives whether the session goes on. If not, the host has to end it. */
  onLastLeave(how: Leaving): boolean
}

/** A terminal that has stalled takes no farewell. */
const FAREWELL_MS = 1000

const bySession = new WeakMap<Session, Chats>()

export class Chats implements Owner {
  /** The one that was used last comes last. */
  all: Chat[] = []
  readonly images = new PastedImages()
  private hasBegun = false
  private readonly terminal = new Terminal(this)

  readonly screen: Screen = {
    isAttached: () => this.attached.length > 0,
    quit: () => this.leave(this.current, 'quit'),
    detach: () => this.leave(this.current, 'detach'),
    attachTo: async (id) => {
      await this.screen.handOver([process.execPath, shipped('dist', 'rille.cjs'), 'attach', id], { cwd: '/' })
    },
    copy: (text) => copy(this.current.display, text),
    review: async (review) => (await import('./review/viewer.ts')).openViewer(this.current.state, review),
    showHere: (text) => this.current.state.show({ type: 'notice', level: 'info', text }),
    handOver: (argv, options) => this.terminal.away((display) => handOver(display, argv, options)),
    editor: () => this.current.state.luaEditor,
    terminal: () => this.terminal,
  }

  constructor(private readonly host: Host) {}

  static of = (session: Session): Chats | undefined => bySession.get(session)

  get attached(): Chat[] {
    return this.all.filter(({ display }) => display.tty)
  }

  /** Where what is meant for one person goes. */
  get current(): Chat {
    return this.attached.at(-1) ?? this.all.at(-1) ?? this.add()
  }

  /** Starts to follow the session. @param view what has happened so far */
  add(view?: View): Chat {
    const session = this.host.session()
    const chat = new Chat(session, this)
    const [other] = this.all
    bySession.set(session, this)
    this.all.unshift(chat)
    chat.display.useTitle(this.terminal.title)
    if (other) chat.state.luaEditor.shareAppearance(other.state.luaEditor)
    if (view) chat.state.catchUp(view)
    if (this.hasBegun) void chat.begin()
    return chat
  }

  /** The session has started. */
  async begin(): Promise<void> {
    this.hasBegun = true
    takeDrafts(this.host.session().log, this.current.state)
    await Promise.all(this.all.map((chat) => chat.begin()))
  }

  attach(tty: Tty): void {
    const left = this.all.filter(({ display }) => !display.tty)
    const chat = left.pop() ?? this.add(this.all.at(-1)?.state.view)
    for (const { state } of left) {
      chat.state.giveBack(state.editor.value)
      state.editor.set('')
    }
    this.onUse(chat)
    this.host.onAttach()
    chat.connect(tty)
    this.noteChange()
  }

  /** As the session closes. */
  keepDrafts(): void {
    const session = this.host.session()
    keepDrafts(session.isLoaded ? session.log : undefined, this.all, true)
  }

  /** Once the session has closed. */
  async dismiss(words: string): Promise<void> {
    const leaving = this.attached.map(({ display }) => display.disconnect()?.leave(words, false))
    await Promise.race([Promise.all(leaving), sleep(FAREWELL_MS, undefined, { ref: false })])
  }

  onUse(chat: Chat): void {
    this.all = [...this.all.filter((other) => other !== chat), chat]
  }

  onQuit = (chat: Chat): void => this.leave(chat, 'quit')
  onHangUp = (chat: Chat): void => this.leave(chat, 'hang-up')
  isCurrent = (state: ChatState): boolean => this.current.state === state

  private leave(chat: Chat, how: Leaving): void {
    const session = this.host.session()
    if (session.isClosing || (!chat.display.tty && how !== 'quit')) return
    if (this.attached.every((each) => each === chat) && !this.host.onLastLeave(how)) return
    const { id } = session.log
    chat.state.overlays.find('job')?.close({ value: null })
    chat.display.disconnect()?.leave(`Session ${id} goes on. To come back to it: rille attach ${id}\n`, true)
    this.noteChange()
  }

  private noteChange(): void {
    const session = this.host.session()
    if (!this.hasBegun) return
    const left = this.all.filter(({ display }) => !display.tty)
    keepDrafts(session.log, left, false)
    session.noteAttachment()
  }
}
