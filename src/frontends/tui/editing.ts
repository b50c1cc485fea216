import type { Action } from '../../settings/screen.ts'
import { firstAround } from './cells.ts'
import type { Point } from './display.ts'
import { asShown, type Editor } from './editor.ts'
import { continuation, indent, type Line, type Style, span } from './styled.ts'

/** The actions that only change a draft. They serve the main editor and a dialog's field alike. */
export const EDITING = {
  left: (editor) => editor.moveTo(editor.left),
  left_or_background: (editor) => editor.moveTo(editor.left),
  right: (editor) => editor.moveTo(editor.right),
  word_left: (editor) => editor.moveTo(editor.wordLeft),
  word_right: (editor) => editor.moveTo(editor.wordRight),
  line_start: (editor) => editor.moveTo(editor.lineStart),
  line_end: (editor) => editor.moveTo(editor.lineEnd),
  delete_back: (editor) => editor.deleteTo(editor.left),
  delete_forward: (editor) => editor.deleteTo(editor.right),
  kill_word_back: (editor) => editor.killTo(editor.wordLeft),
  kill_word_forward: (editor) => editor.killTo(editor.wordRight),
  kill_to_space: (editor) => editor.killTo(editor.spaceLeft),
  kill_to_start: (editor) => editor.killTo(editor.lineStart),
  kill_to_end: (editor) => editor.killTo(editor.lineEnd === editor.cursor ? editor.right : editor.lineEnd),
  yank: (editor) => editor.yank(),
  undo: (editor) => editor.undo(),
} satisfies Partial<Record<Action, (editor: Editor) => void>>

export const isEditing = (action: unknown): action is keyof typeof EDITING =>
  typeof action === 'string' && Object.hasOwn(EDITING, action)

/** Rows, and where the cursor is among them. */
export interface Panel {
  rows: Line[]
  cursor?: Point
}

/** The columns left for text beside the prompt mark, with one kept for the cursor. */
export const editorWidth = (width: number): number => width - 3

export function drawEditor(
  editor: Editor,
  width: number,
  maxRows: number,
  { style, secret }: { style?: Style; secret?: boolean } = {},
): Panel {
  const { rows, row, column } = editor.layout(editorWidth(width))
  const first = firstAround(row, rows.length, maxRows)
  const styles = style ? [style] : []
  const { text, selection = { start: 0, end: 0 } } = editor
  const shown = (start: number, end: number): string =>
    secret ? '•'.repeat(end - start) : asShown(text.slice(start, end))
  const lines = rows.slice(first, first + maxRows).map(({ start, end }): Line => {
    const within = (offset: number): number => Math.max(start, Math.min(end, offset))
    const [from, to] = [within(selection.start), within(Math.max(selection.start, selection.end))]
    const hasSelectedEnd = text[end] === '\n' && selection.start <= end && end < selection.end
    return [
      ...(start > 0 && text[start - 1] !== '\n' ? [continuation(text[start - 1])] : []),
      span(shown(start, from), ...styles),
      span(shown(from, to) + (hasSelectedEnd ? ' ' : ''), ...styles, 'inverse'),
      span(shown(to, end), ...styles),
    ]
  })
  return {
    rows: indent(lines, span(first > 0 ? '↑ ' : '> ', style ?? 'accent')),
    cursor: { row: row - first, column: column + 2 },
  }
}
