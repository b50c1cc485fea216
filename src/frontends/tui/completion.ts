import { inert } from '../../core/text.ts'
import type { ChatSession } from '../../session/chat-session.ts'
import type { Editor } from './editor.ts'
import { List } from './list.ts'

/** The list above the editor. */
export class Completion {
  list?: List
  /** The user has moved in the list, so Enter means its choice. */
  hasMoved = false

  constructor(
    private readonly completer: ChatSession['completer'],
    private readonly editor: Editor,
    private readonly redraw: () => void,
  ) {}

  close(): void {
    this.completer.close()
    this.list = undefined
  }

  /** After the draft or the cursor has changed. */
  update(): void {
    this.completer.update(this.editor.text, this.editor.cursor, {
      show: (items, isLate) => {
        if (isLate && this.hasMoved) return
        this.list = items.length > 0 ? new List(items) : undefined
        this.hasMoved = false
        this.redraw()
      },
      onNews: () => this.hasMoved || this.update(),
    })
  }

  accept(): void {
    const [{ target }, { editor }, chosen] = [this.completer, this, this.list?.chosen]
    if (!target || !chosen) return
    editor.replace(target.start, editor.cursor, inert(chosen.value))
    if (target.kind === 'source') this.close()
    else this.update()
  }

  /** Deals with Enter. True when the draft should now be sent. */
  enter(): boolean {
    const { completer, editor, list, hasMoved } = this
    const [{ target }, chosen] = [completer, list?.chosen]
    if (!target || !list || !chosen) return true
    const typed = editor.text.slice(target.start, editor.cursor)
    const isWhole =
      target.kind === 'path' ? completer.isWholePath : list.items.some(({ value }) => value.trim() === typed)
    if (!hasMoved && (isWhole || target.kind === 'argument' || target.kind === 'source')) return true
    this.accept()
    if (target.kind === 'source') return false
    // A loose match is only filled in, so a slip of the finger runs nothing.
    return target.kind !== 'path' && (hasMoved || chosen.value.startsWith(typed)) && !/^\/\S+ [^[]/.test(chosen.label)
  }
}
