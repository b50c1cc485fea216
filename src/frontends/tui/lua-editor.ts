import { inert, oneLine } from '../../core/text.ts'
import type { CursorShape, EditorAccess, EditorChange, EditorState } from '../../settings/editor.ts'
import type { Editor } from './editor.ts'

/** Where the character that holds a byte starts, in the text as the editor will keep it. */
function offsetOf(bytes: Buffer, position: number): number {
  let at = position - 1
  while (((bytes[at] ?? 0) & 0xc0) === 0x80) at--
  return inert(bytes.toString('utf8', 0, at)).length
}

/** The editor as Lua sees it, in bytes. */
export class LuaEditor implements EditorAccess {
  private shared: { chosen?: { shape?: CursorShape; label?: string; owner: AbortSignal } } = {}

  constructor(
    private readonly editor: Editor,
    private readonly onChange: () => void,
  ) {}

  /** What the config in force has asked for. */
  get appearance(): { shape?: CursorShape; label?: string } {
    const { chosen } = this.shared
    return chosen?.owner.aborted === false ? chosen : {}
  }

  /** Lua knows of one editor, so its mode is the same in every terminal. */
  shareAppearance(other: LuaEditor): void {
    this.shared = other.shared
  }

  get({ unfold }: { unfold?: boolean }): EditorState {
    const { editor } = this
    const { text, cursor, selection } = editor
    const shown = (part: string): string => (unfold ? editor.unfold(part) : part)
    const before = (offset: number): number => Buffer.byteLength(shown(text.slice(0, offset)))
    return {
      text: shown(text),
      cursor: before(cursor) + 1,
      selection: selection && { from: before(selection.start) + 1, to: before(selection.end) },
    }
  }

  set({ text, cursor, selection, cursor_shape, label }: EditorChange, owner: AbortSignal): void {
    const { editor, appearance } = this
    const bytes = Buffer.from(text ?? editor.text)
    const offset = (position: number): number => Math.min(offsetOf(bytes, position), editor.text.length)
    if (text !== undefined && text !== editor.text) {
      // Positions are those of the text as given, so it is folded only when there are none.
      if (cursor === undefined && !selection) editor.set(text)
      else editor.replace(0, editor.text.length, inert(text))
    }
    if (cursor !== undefined) editor.moveTo(offset(cursor))
    editor.selection = selection && { start: offset(selection.from), end: offset(selection.to + 1) }
    this.shared.chosen = {
      shape: cursor_shape ?? appearance.shape,
      label: oneLine(label ?? appearance.label ?? '', 30),
      owner,
    }
    this.onChange()
  }
}
