import { formatBytes, inert, plural } from '../../core/text.ts'
import { fitting, graphemes, rowStarts, textWidth } from './cells.ts'

const FOLD_LINES = 12
export const FOLD_CHARS = 2000
const MAX_UNDO = 200
const GRAPHEME_WINDOW = 64

/** A row on the screen, as a range of the text. */
interface EditorRow {
  start: number
  end: number
}

/** A tab takes one column here, so that the text and its rows keep the same offsets. */
export const asShown = (text: string): string => text.replaceAll('\t', ' ')

/** A draft and its cursor. It knows nothing of keys or of the screen. */
export class Editor {
  text = ''
  cursor = 0
  /** A range that a plugin has highlighted. An edit ends it. */
  selection?: EditorRow
  /** Long pastes, by the label that stands for each in the text. */
  private readonly folded = new Map<string, string>()
  private readonly past: { text: string; cursor: number }[] = []
  /** Edits of one kind in a row are undone together, and cuts in a row are pasted together. */
  private lastEdit?: 'type' | 'delete' | 'kill'
  private killed = ''
  /** Where the rows of each line started when last laid out, so that a key measures only the line it changed. */
  private wrapped = { width: 0, starts: new Map<string, number[]>() }

  /** The draft with its long pastes in full. */
  get value(): string {
    return this.unfold(this.text)
  }

  unfold(text: string): string {
    return text.replace(/\[paste \d+: [^\]]+\]/g, (label) => this.folded.get(label) ?? label)
  }

  set(text: string): void {
    const clean = inert(text)
    this.replace(0, this.text.length, clean.length > FOLD_CHARS * 10 ? this.fold(clean) : clean)
  }

  type(text: string): void {
    if (text.length > FOLD_CHARS) this.paste(text)
    else this.replace(this.cursor, this.cursor, inert(text), /\s/.test(text) ? undefined : 'type')
  }

  paste(text: string): void {
    const clean = inert(text)
    const isLong = clean.length > FOLD_CHARS || clean.split('\n').length > FOLD_LINES
    this.replace(this.cursor, this.cursor, isLong ? this.fold(clean) : clean)
  }

  replace(start: number, end: number, text: string, kind?: Editor['lastEdit']): void {
    if (!kind || kind !== this.lastEdit) this.past.push({ text: this.text, cursor: this.cursor })
    if (this.past.length > MAX_UNDO) this.past.shift()
    this.lastEdit = kind
    this.selection = undefined
    this.text = this.text.slice(0, start) + text + this.text.slice(end)
    this.cursor = start + text.length
  }

  moveTo(offset: number): void {
    this.cursor = offset
    this.lastEdit = undefined
  }

  deleteTo(offset: number): void {
    if (offset !== this.cursor) this.replace(Math.min(offset, this.cursor), Math.max(offset, this.cursor), '', 'delete')
  }

  killTo(offset: number): void {
    const [start, end] = [Math.min(offset, this.cursor), Math.max(offset, this.cursor)]
    if (start === end) return
    const [earlier, cut] = [this.lastEdit === 'kill' ? this.killed : '', this.text.slice(start, end)]
    this.killed = offset < this.cursor ? cut + earlier : earlier + cut
    this.replace(start, end, '', 'kill')
  }

  yank(): void {
    this.replace(this.cursor, this.cursor, this.killed)
  }

  undo(): void {
    Object.assign(this, this.past.pop())
    this.selection = undefined
    this.lastEdit = undefined
  }

  /** One grapheme back, or one folded paste. */
  get left(): number {
    const before = this.text.slice(0, this.cursor)
    const label = [...this.folded.keys()].find((candidate) => before.endsWith(candidate))
    return this.cursor - (label ?? graphemes(before.slice(-GRAPHEME_WINDOW)).at(-1) ?? '').length
  }

  get right(): number {
    const after = this.text.slice(this.cursor)
    const label = [...this.folded.keys()].find((candidate) => after.startsWith(candidate))
    return this.cursor + (label ?? graphemes(after.slice(0, GRAPHEME_WINDOW))[0] ?? '').length
  }

  get wordLeft(): number {
    return this.backOver(/[\p{L}\p{N}\p{M}_]*[^\p{L}\p{N}\p{M}_]*$/u)
  }

  get spaceLeft(): number {
    return this.backOver(/\S*\s*$/)
  }

  get wordRight(): number {
    return (
      this.cursor + (/^[^\p{L}\p{N}\p{M}_]*[\p{L}\p{N}\p{M}_]*/u.exec(this.text.slice(this.cursor))?.[0].length ?? 0)
    )
  }

  get lineStart(): number {
    return this.text.slice(0, this.cursor).lastIndexOf('\n') + 1
  }

  get lineEnd(): number {
    const end = this.text.indexOf('\n', this.cursor)
    return end < 0 ? this.text.length : end
  }

  layout(width: number): { rows: EditorRow[]; row: number; column: number } {
    let offset = 0
    const known = this.wrapped.width === width ? this.wrapped.starts : undefined
    this.wrapped = { width, starts: new Map() }
    const rows = this.text.split('\n').flatMap((line) => {
      const base = offset
      offset += line.length + 1
      const starts = known?.get(line) ?? rowStarts(asShown(line), Math.max(1, width))
      this.wrapped.starts.set(line, starts)
      return starts.map((start, index) => ({ start: base + start, end: base + (starts[index + 1] ?? line.length) }))
    })
    const row = rows.findLastIndex(({ start }) => start <= this.cursor)
    return { rows, row, column: textWidth(asShown(this.text.slice(rows[row]?.start, this.cursor))) }
  }

  /** Moves up or down a row on the screen. False when there is none. */
  moveRow(by: -1 | 1, width: number): boolean {
    const { rows, row, column } = this.layout(width)
    const target = rows[row + by]
    if (!target) return false
    this.moveTo(target.start + fitting(asShown(this.text.slice(target.start, target.end)), column))
    // The end of a wrapped row is the start of the next.
    if (this.cursor === rows[row + by + 1]?.start) this.moveTo(this.left)
    return true
  }

  private backOver(pattern: RegExp): number {
    return this.cursor - (pattern.exec(this.text.slice(Math.max(0, this.cursor - 300), this.cursor))?.[0].length ?? 0)
  }

  private fold(text: string): string {
    const lines = text.split('\n').length
    const label = `[paste ${this.folded.size + 1}: ${lines > 1 ? plural(lines, 'line') : formatBytes(text.length)}]`
    this.folded.set(label, text)
    return label
  }
}
