import { oneLine, plural } from '../../core/text.ts'
import type { Action } from '../../settings/screen.ts'
import type { KeyFunction } from '../../settings/settings.ts'
import { attempt } from '../../system/attempt.ts'
import { Attachments } from './attachments.ts'
import { copy, editText } from './desktop.ts'
import type { Display, Point } from './display.ts'
import { EDITING, editorWidth, isEditing } from './editing.ts'
import type { Button } from './footer.ts'
import { History } from './history.ts'
import type { InputEvent } from './input.ts'
import { type Binding, Keyboard } from './keyboard.ts'
import { marginFor } from './layout.ts'
import type { ChatState } from './state.ts'

const WHEEL_ROWS = 3
const DOUBLE_PRESS_MS = 500

/** Turns keys and the mouse into changes to the chat and input for the session. */
export class Controls {
  /** The footer's buttons, as last drawn. */
  buttons: Button[] = []
  readonly keyboard: Keyboard
  private readonly history = new History()
  private readonly attachments: Attachments
  private pressedAt?: Point
  private idleStopAt = 0
  private savedInEditor?: () => string

  constructor(
    private readonly state: ChatState,
    private readonly display: Display,
    private readonly quit: () => void,
  ) {
    this.attachments = new Attachments(state.editor, state.images)
    this.keyboard = new Keyboard(state, {
      toDialog: (event, bound) => this.toDialog(event, bound),
      toChat: (event, bound) => this.toChat(event, bound),
    })
  }

  handle(event: InputEvent): void {
    if (event.type !== 'mouse') this.state.selection = undefined
    this.keyboard.push(event)
  }

  /** An editor that is quit with a failure cancels the edit, but not one whose terminal goes away. */
  onHangUp(): void {
    const saved = this.savedInEditor && attempt(this.savedInEditor)
    if (saved !== undefined) this.setDraft(saved)
  }

  private toDialog(event: InputEvent, bound: Binding): unknown {
    const isForChat =
      event.type === 'mouse'
        ? !event.action.startsWith('wheel')
        : bound === 'suspend' && !this.state.dialog?.isExclusive
    return isForChat ? this.toChat(event, bound) : this.state.dialog?.handle(event, bound)
  }

  private toChat(event: InputEvent, bound: Binding): unknown {
    const { state } = this
    const { session, editor, completion } = state
    if (event.type === 'mouse') return this.mouse(event)
    const before = `${editor.cursor} ${editor.text}`
    const refreshCompletion = (): unknown => before === `${editor.cursor} ${editor.text}` || completion.update()
    if (typeof bound === 'function') return this.callLua(bound)
    if (bound?.startsWith('/')) return session.submit({ text: bound, generated: true })
    if (bound === 'left_or_background' && editor.text === '' && state.commandSince !== undefined)
      return session.call('background_command', {})
    if (bound && !isEditing(bound)) return this.actions[bound as keyof Controls['actions']]()
    if (isEditing(bound)) EDITING[bound](editor)
    else if (event.type === 'text') editor.type(event.text)
    else if (event.type === 'paste') this.attachments.paste(event.text)
    state.typedAt = Date.now()
    return refreshCompletion()
  }

  private readonly actions: Record<Exclude<Action, keyof typeof EDITING>, () => unknown> = {
    submit: () => this.submit(true),
    queue: () => this.submit(false),
    newline: () => this.state.editor.type('\n'),
    stop: () => this.stop(),
    interrupt: () => this.interrupt(),
    delete_or_quit: () =>
      this.state.editor.text === '' && !this.state.session.isBusy
        ? this.quit()
        : EDITING.delete_forward(this.state.editor),
    suspend: () => this.display.lend((tty) => tty.suspend()),
    complete: () => (this.state.completion.list ? this.state.completion.accept() : this.state.completion.update()),
    up: () => this.vertical(-1),
    down: () => this.vertical(1),
    search_history: () => this.searchHistory(),
    external_editor: () => this.editDraft(),
    paste: async () => {
      await this.attachments.pasteClipboard(await this.display.tty?.paste())
      this.state.typedAt = Date.now()
      this.state.completion.close()
    },
    toggle_details: () => {
      this.state.viewport.unfolded = !this.state.viewport.unfolded
    },
    page_up: () => this.state.viewport.page(-1),
    page_down: () => this.state.viewport.page(1),
    scroll_top: () => this.state.viewport.toStart(),
    scroll_bottom: () => this.state.viewport.toEnd(),
    redraw: () => this.display.clear(),
  }

  private async editDraft(): Promise<void> {
    const { display, state } = this
    const edited = editText(display, state.editor.value, (saved) => {
      this.savedInEditor = saved
    })
    this.setDraft(await edited.finally(() => delete this.savedInEditor))
  }

  private setDraft(text: string): void {
    this.state.editor.set(text)
    this.state.completion.close()
  }

  private async callLua(fn: KeyFunction): Promise<void> {
    const { session, editor } = this.state
    const before = editor.value
    const draft = await session.runBinding(fn, before)
    if (typeof draft !== 'string') return
    if (editor.value === before) this.setDraft(draft)
    else
      session.notify(
        'warning',
        `The draft changed while a key's function ran, so it was not replaced with this:\n${draft}`,
      )
  }

  /** @param steer whether a message joins the turn that is running, or waits for its end */
  private submit(steer: boolean): void {
    const { session, editor, completion, viewport } = this.state
    if (!completion.enter()) return
    // For terminals that cannot tell Shift+Enter from Enter.
    if (editor.text[editor.cursor - 1] === '\\') return editor.replace(editor.cursor - 1, editor.cursor, '\n')
    const text = editor.value.trimEnd()
    if (text === '') return void session.call('send_queue', {})
    this.setDraft('')
    viewport.toEnd()
    viewport.prepare()
    const images = Object.values(this.state.images.namedIn(text))
    for (const label of this.state.images.missingFrom(text))
      this.state.show({ type: 'notice', level: 'warning', text: `${label} is sent as text, since its image is gone.` })
    session.submit({ text, ...(images.length > 0 && { images }) }, { steer })
    this.history.add(text)
  }

  /** Pressed twice with nothing to stop, it opens /rewind. */
  private stop(): void {
    const { session, completion, editor, view } = this.state
    if (completion.list) return completion.close()
    const isIdle = !session.isBusy && view.queue.length === 0 && editor.text === ''
    const isSecond = isIdle && Date.now() - this.idleStopAt < DOUBLE_PRESS_MS
    this.idleStopAt = isIdle && !isSecond ? Date.now() : 0
    // The config may have removed the command.
    if (isSecond && session.log.isSaved && session.settings.commands.has('rewind'))
      session.submit({ text: '/rewind', generated: true })
    else session.stop()
  }

  private interrupt(): void {
    const { state } = this
    if (state.editor.text !== '') this.setDraft('')
    else if (state.session.isBusy || state.view.isHeld) state.session.stop()
    else this.quit()
  }

  private vertical(by: -1 | 1): void {
    const { session, editor, completion } = this.state
    if (completion.list) {
      completion.hasMoved = true
      return completion.list.move(by)
    }
    if (editor.moveRow(by, editorWidth(this.display.width - 2 * marginFor(this.display.width)))) return
    const last = by < 0 && editor.text === '' && session.waiting.items.findLast(({ client }) => !client)
    if (last) return void session.call('drop_queue', { turn: last.turn, hand_back: true })
    const text = this.history.step(by < 0 ? 'earlier' : 'later', editor.value)
    if (text !== undefined) this.setDraft(text)
  }

  private searchHistory(): void {
    const options = this.history.all().map((value) => ({ value, label: oneLine(value, 300) }))
    this.state.open(
      { id: 'history', kind: 'select', title: 'History', options },
      ({ value }) => value === null || this.setDraft(value),
    )
  }

  /** The wheel scrolls, a drag selects and copies, and a click presses a button or folds what is under it. */
  private mouse({ action, row, column }: Extract<InputEvent, { type: 'mouse' }>): void {
    const { state, pressedAt } = this
    const { viewport } = state
    const here = { row, column }
    if (action === 'drag' && pressedAt) {
      viewport.hold()
      const isForward = row > pressedAt.row || (row === pressedAt.row && column >= pressedAt.column)
      state.selection = isForward ? [pressedAt, here] : [here, pressedAt]
    } else if (action === 'release') {
      if (state.selection) this.copySelection(state.selection)
      else if (pressedAt) this.click(here)
      this.pressedAt = undefined
    } else {
      state.selection = undefined
      if (action === 'press') this.pressedAt = here
      else viewport.scroll(action === 'wheel-up' ? -WHEEL_ROWS : WHEEL_ROWS)
    }
  }

  private copySelection(selection: [Point, Point]): void {
    const { state, display } = this
    const text = display.textIn(selection)
    state.selection = undefined
    state.viewport.scroll(0)
    if (!text) return
    copy(display, text)
    state.showFlash(`Copied ${plural(text.length, 'character')}.`)
  }

  private click({ row, column }: Point): void {
    const { session } = this.state
    const x = column - marginFor(this.display.width)
    const button = row === this.display.height - 1 && this.buttons.find(({ from, to }) => from <= x && x < to)
    const block = this.state.viewport.blockAtRow[row]
    if (button) session.call('run_command', { name: button.command }).catch((error) => session.noteFailure(error))
    else if (block) block.isToggled = !block.isToggled
  }
}
