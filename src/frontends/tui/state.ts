import { SLASH } from '../../core/messages.ts'
import { oneLine } from '../../core/text.ts'
import type { Answer, EventOf, Question, SessionEvent } from '../../core/types.ts'
import type { ChatSession } from '../../session/chat-session.ts'
import { eventsOf } from '../../store/replay.ts'
import { describeGoal } from '../../view/goal.ts'
import type { View } from '../../view/items.ts'
import { EMPTY_VIEW, reduce, replay } from '../../view/view.ts'
import { Completion } from './completion.ts'
import { type Content, Dialog } from './dialog.ts'
import type { Frame } from './display.ts'
import { Editor } from './editor.ts'
import { LuaEditor } from './lua-editor.ts'
import type { Overlay } from './overlay.ts'
import { Overlays } from './overlays.ts'
import type { PastedImages } from './pasted-images.ts'
import { Statuses } from './status.ts'
import { Transcript } from './transcript.ts'
import { Viewport } from './viewport.ts'
import { drawWelcome } from './welcome.ts'
import { Window } from './window.ts'

/** A question waits for a pause this long in the typing, so that keys meant for the draft cannot answer it. */
const TYPING_PAUSE_MS = 700
const FLASH_MS = 2000

/** The chats of one session. */
export interface Peers {
  /** Shared, since a draft may move from one chat to another. */
  readonly images: PastedImages
  /** Whether this is the one that was used last. */
  isCurrent(state: ChatState): boolean
}

/** All that the chat shows, kept up to date from the session's events. */
export class ChatState {
  readonly editor = new Editor()
  readonly luaEditor = new LuaEditor(this.editor, () => {
    this.completion.close()
    this.redraw()
  })
  readonly transcript = new Transcript([
    { item: { kind: 'heading', draw: (width) => drawWelcome(this.session, this.view.messages === 0, width) } },
  ])
  readonly viewport: Viewport
  readonly completion: Completion
  readonly statuses: Statuses
  view = EMPTY_VIEW
  busySince?: number
  flash?: string
  selection?: Frame['selection']
  typedAt = 0
  readonly overlays = new Overlays()
  private flashTimer?: NodeJS.Timeout
  private model?: string | null

  constructor(
    readonly session: ChatSession,
    readonly redraw: () => void,
    private readonly peers: Peers,
  ) {
    this.viewport = new Viewport(this.transcript, redraw)
    this.completion = new Completion(session.completer, this.editor, redraw)
    this.statuses = new Statuses(session, redraw)
    session.subscribe((event) => this.show(event))
  }

  show(event: SessionEvent): void {
    this.view = reduce(this.view, [event])
    this.transcript.follow(this.view)
    this.apply(event)
    this.redraw()
  }

  /** For a terminal that joins late. */
  catchUp(view: View): void {
    this.view = view
    this.transcript.show(view.items)
    if (view.session) this.follow({ type: 'session.updated', session: view.session })
    for (const { id } of view.windows) this.showWindow(id)
    for (const question of this.session.openQuestions) this.showQuestion(question)
  }

  get images(): PastedImages {
    return this.peers.images
  }

  /** All that has been typed here and not sent. */
  get unsent(): string {
    return [this.editor.value, ...this.overlays.typed].filter(Boolean).join('\n\n')
  }

  /** Puts a text in front of the draft. */
  giveBack(text: string): void {
    if (text) this.editor.set([text, this.editor.value].filter(Boolean).join('\n\n'))
  }

  get dialog(): Overlay | undefined {
    return this.overlays.top
  }

  /** When the model's command began, while one runs. */
  get commandSince(): number | undefined {
    // Every frame asks. Running calls stand below the last reply's text, so the search ends there.
    return this.transcript.blocks.findLast(
      ({ item }) =>
        item.kind === 'segment' || (item.kind === 'call' && item.name === 'bash' && item.state === 'running'),
    )?.startedAt
  }

  open(content: Content, onClose?: (answer: Answer) => void): void {
    const search = this.session.searchOf(content.id)
    const dialog = new Dialog(
      content,
      (answer) => {
        this.dismiss(dialog, !answer.reason)
        onClose?.(answer)
      },
      content.deliberate || (content.kind === 'confirm' && this.editor.text !== '' && this.session.isBusy),
      (value) => this.session.preview(content.id, value).finally(this.redraw),
      search && ((text, signal) => search(text, signal).finally(this.redraw)),
      {
        hasDraft: () => this.editor.text !== '',
        isCommand: (line) => this.session.settings.commands.has(SLASH.exec(line)?.[1]?.toLowerCase() ?? ''),
        run: (text) => this.session.submit({ text }),
      },
    )
    this.overlays.add(dialog)
    this.redraw()
  }

  /** A word that goes away by itself. */
  showFlash(text: string): void {
    this.flash = text
    clearTimeout(this.flashTimer)
    this.flashTimer = setTimeout(() => {
      this.flash = undefined
      this.redraw()
    }, FLASH_MS)
  }

  /** @param keepsTyped what was typed at the dialog goes on in the draft */
  private dismiss(dialog: Overlay | undefined, keepsTyped: boolean): void {
    if (!dialog) return
    this.overlays.remove(dialog)
    if (keepsTyped && dialog.typed) this.editor.type(dialog.typed)
  }

  private apply(event: SessionEvent): void {
    switch (event.type) {
      case 'session.updated':
        return this.follow(event)
      case 'message':
        return void this.statuses.refresh()
      case 'agent.event':
        return void (event.event.type === 'message' && this.statuses.refreshLater())
      case 'input.returned':
        if (!event.client && this.peers.isCurrent(this)) this.giveBack(event.text)
        return
      case 'question':
        return this.showQuestion(event.question)
      case 'question.closed':
      case 'window.closed':
        return this.dismiss(this.overlays.find(event.id), true)
      case 'notice':
        // A window may cover the whole transcript.
        return this.dialog?.content.kind === 'window' ? this.showFlash(oneLine(event.text, 300)) : undefined
      case 'window':
        return this.showWindow(event.window.id)
      case 'report':
        if (event.title && this.peers.isCurrent(this))
          this.open({ id: event.title, kind: 'report', title: event.title, detail: event.text })
        return
      case 'goal.changed':
        if (this.dialog?.content.id === 'Goal' && event.goal) this.dialog.content.detail = describeGoal(event.goal)
        return
      case 'transcript.reset':
        return this.startOver()
    }
  }

  /** Shows the saved session. Notices from before there was one, such as the config's, stay. */
  private startOver(): void {
    const { items } = this.view
    const opening = items.flatMap((item) =>
      item.kind === 'notice' ? { type: item.kind, level: item.level, text: item.text } : [],
    )
    const saved = eventsOf(this.session.log)
    this.view = replay(this.view, opening.length === items.length ? [...saved, ...opening] : saved)
    this.transcript.clear()
    this.transcript.follow(this.view)
    this.viewport.toEnd()
  }

  private follow({ session: { status, model } }: EventOf<'session.updated'>): void {
    const isBusy = this.session.isBusy && status !== 'idle'
    this.busySince = isBusy ? (this.busySince ?? Date.now()) : undefined
    void this.statuses.refresh()
    if (model === this.model) return
    this.model = model
    // By a timer, so that the first frame does not wait for the price data.
    setTimeout(() => this.session.lookUpWindow().then(() => this.statuses.refresh()), 100)
  }

  private get untilPause(): number {
    return this.editor.text === '' ? 0 : this.typedAt + TYPING_PAUSE_MS - Date.now()
  }

  private showWindow(id: string): void {
    const window = this.view.windows.find((open) => open.id === id)
    const known = this.overlays.find(id)
    if (!window) return
    if (known instanceof Window) return known.update(window)
    if (this.untilPause > 0) return void setTimeout(() => this.showWindow(id), this.untilPause)
    const press = async (key: string, line?: number): Promise<unknown> => this.session.press(id, key, line)
    this.overlays.add(new Window(window, press, () => void press('escape'), this.redraw))
    this.redraw()
  }

  private showQuestion(question: Question): void {
    if (!this.session.openQuestions.includes(question)) return
    if (this.untilPause > 0) return void setTimeout(() => this.showQuestion(question), this.untilPause)
    this.open(question, (answer) => {
      if (question.kind === 'approval' && answer.value === null) this.session.stop()
      else this.session.answer(question.id, answer)
    })
  }
}
