import type { DiffScope, Review } from '../../../changes/review/diff.ts'
import { DIFF_SCOPES } from '../../../core/enums.ts'
import { messageOf } from '../../../core/errors.ts'
import { plural } from '../../../core/text.ts'
import { Comments } from '../../../view/comments.ts'
import { undoFor } from '../../../view/diff.ts'
import { firstAround } from '../cells.ts'
import { diffStats } from '../diff.ts'
import { drawEditor, EDITING, isEditing, type Panel } from '../editing.ts'
import { Editor } from '../editor.ts'
import type { InputEvent } from '../input.ts'
import { drawHints, keysIn, type Overlay } from '../overlay.ts'
import { Pager } from '../pager.ts'
import type { ChatState } from '../state.ts'
import { type Line, lineWidth, span, spread, truncate, withBar, wrap } from '../styled.ts'
import { Sheet, type SheetFile, type SheetItem, STATUS_MARKS } from './sheet.ts'

const TITLES: Record<DiffScope, string> = {
  turn: 'Changes in the last turn',
  session: 'Changes in this session',
  git: 'Uncommitted changes',
}
const LIST_BESIDE_FROM = 110
const LIST_COLUMNS = 36
const LIST_ROWS = 3
const CURSOR_WIDTH = 2

/** The viewer of `/diff`: a list of files, their changes, and keys to revert them or comment on them. */
class Viewer implements Overlay {
  readonly content = { id: 'review', kind: 'window' } as const
  private scope: DiffScope
  private sheet: Sheet
  private readonly comments = new Comments()
  private readonly pager = new Pager(
    () => ({ count: this.sheet.items.length, rowsOf: (index) => this.rowsOf(index) }),
    true,
  )
  private width = 80
  /** Set while a comment is being written. */
  private field?: Editor
  /** What `y` would revert. */
  private toRevert?: { file: SheetFile; hunk?: number }
  private isLoading = false

  constructor(
    private readonly state: ChatState,
    private readonly review: Review,
  ) {
    this.scope = review.scope
    this.sheet = new Sheet(review.changes)
  }

  private get item(): SheetItem | undefined {
    return this.sheet.items[this.pager.cursor]
  }

  private get fileIndex(): number {
    return this.item ? this.sheet.files.indexOf(this.item.file) : 0
  }

  get typed(): string {
    return [this.comments.size > 0 && String(this.comments), this.field?.value].filter(Boolean).join('\n\n')
  }

  /** Comments that were not sent go to the draft. */
  close(): void {
    const { editor, overlays } = this.state
    overlays.remove(this)
    if (this.typed) editor.set([editor.value, this.typed].filter(Boolean).join('\n\n'))
  }

  handle(event: InputEvent, action: unknown): void {
    if (this.field) return this.write(this.field, event, action)
    const keys = keysIn(event)
    for (const [index, key] of keys.entries()) {
      this.press(key)
      // Typed fast, the start of a comment comes with the key that opens it.
      if (this.field && event.type === 'text')
        return this.handle({ type: 'text', text: [...event.text].slice(index + 1).join('') }, undefined)
    }
  }

  draw(width: number, height: number): Panel {
    const { files } = this.sheet
    const isBeside = width >= LIST_BESIDE_FROM && files.length > 1
    const list = files.length > 1 && !isBeside && height > 16 ? [...this.fileList(width, LIST_ROWS), []] : []
    const foot = this.foot(width)
    const room = Math.max(1, height - 3 - list.length - foot.rows.length)
    this.width = width - CURSOR_WIDTH - (isBeside ? LIST_COLUMNS + 2 : 0)
    const shown = this.pager.draw(room)
    const marked = shown.findIndex(({ index, line }) => index === this.pager.cursor && line.length > 0)
    const beside = isBeside ? this.fileList(LIST_COLUMNS - 1, room) : []
    const body = Array.from({ length: room }, (_, y): Line => {
      const row = [span(y === marked ? '› ' : '  ', 'accent', 'bold'), ...(shown[y]?.line ?? [])]
      const name = beside[y] ?? []
      return isBeside ? [...name, span(`${' '.repeat(LIST_COLUMNS - lineWidth(name))}│ `, 'border'), ...row] : row
    })
    if (files.length === 0) body[0] = [span('Nothing has changed here.', 'dim')]
    const above = [this.heading(width), [], ...list, ...body, []]
    return {
      rows: [...above, ...foot.rows],
      cursor: foot.cursor && { ...foot.cursor, row: above.length + foot.cursor.row },
    }
  }

  private heading(width: number): Line {
    const { files, ignored } = this.sheet
    const sum = (side: 'added' | 'removed'): number => files.reduce((total, { counts }) => total + counts[side], 0)
    const left = [
      span(TITLES[this.scope], 'heading'),
      span(`  ${plural(files.length, 'file')} `, 'dim'),
      ...diffStats({ added: sum('added'), removed: sum('removed') }),
      span(ignored > 0 ? `  and ${ignored} that git ignores` : '', 'dim'),
    ]
    const at = this.fileIndex + 1
    return spread(left, [span(files.length > 1 ? `file ${at} of ${files.length}` : '', 'dim')], width)
  }

  private fileList(width: number, height: number): Line[] {
    const { files } = this.sheet
    const current = this.item?.file
    const first = firstAround(this.fileIndex, files.length, height)
    return files.slice(first, first + height).map((file) => {
      const stats = diffStats(file.counts)
      const room = Math.max(2, width - lineWidth(stats) - 4)
      const name = file.name.length > room ? `…${file.name.slice(1 - room)}` : file.name
      const label = file === current ? span(` ${name}`, 'accent', 'bold') : span(` ${name}`, 'dim')
      const hasCounts = file.counts.added + file.counts.removed > 0
      return spread([STATUS_MARKS[file.diff.status], label], hasCounts ? stats : [], width)
    })
  }

  private foot(width: number): Panel {
    const { field, toRevert, comments } = this
    if (field) {
      const { rows, cursor } = drawEditor(field, width, 3)
      return { rows: [...rows, truncate([span('enter keep the comment · esc cancel', 'dim')], width)], cursor }
    }
    if (toRevert) {
      const question = `Revert ${toRevert.hunk === undefined ? 'all of' : 'this hunk of'} ${toRevert.file.name}?`
      return { rows: wrap([span(question, 'warning'), span('  y yes · any other key no', 'dim')], width) }
    }
    const lost = comments.list.filter(({ isLost }) => isLost).length
    const unseen = lost > 0 ? ` (${lost} on a change not shown here)` : ''
    const send = comments.size > 0 ? [span(`s send ${plural(comments.size, 'comment')}${unseen}`, 'accent')] : []
    const hints = ['n/p change', 'tab file', 'c comment', 'r/R revert hunk/file', 't scope', 'esc close']
    return {
      rows: drawHints([...send, ...hints.filter((hint) => this.sheet.files.length > 1 || hint !== 'tab file')], width),
    }
  }

  private rowsOf(index: number): Line[] {
    const item = this.sheet.items[index] as SheetItem
    const comment = this.comments.on(item)
    const bar = span('     ┃ ', 'accent')
    return [
      ...(!item.line && index > 0 ? [[]] : []),
      ...this.sheet.draw(index, this.width),
      ...(comment ? withBar(wrap([span(comment, 'user')], this.width - bar.text.length), bar) : []),
    ]
  }

  private press(key: string): void {
    const { item, toRevert, pager } = this
    this.toRevert = undefined
    if (toRevert && key === 'y') {
      const { file, hunk } = toRevert
      return void this.reload(this.scope, async () => {
        await this.review.revert(file.diff, hunk, this.scope)
        const wayBack = undoFor(this.state.session.waiting.items)
        this.state.showFlash(
          `Reverted ${hunk === undefined ? '' : 'a hunk of '}${file.name}. ${wayBack} brings it back.`,
        )
      })
    }
    if (toRevert || pager.press(key)) return
    if (['escape', 'ctrl+c', 'q'].includes(key)) this.close()
    else if (key === 's') this.send()
    else if (this.isLoading) return
    else if (key === 't')
      void this.reload(DIFF_SCOPES[(DIFF_SCOPES.indexOf(this.scope) + 1) % DIFF_SCOPES.length] ?? 'session')
    else if (item) this.pressOn(item, key)
  }

  private pressOn(item: SheetItem, key: string): void {
    const { files } = this.sheet
    const toFile = (by: number): void =>
      this.pager.moveTo(files.at((this.fileIndex + by) % files.length)?.start ?? 0, true)
    if (key === 'n' || key === ']') this.toChange(1)
    else if (key === 'p' || key === '[' || key === 'N') this.toChange(-1)
    else if (key === 'tab' || key === 'right') toFile(1)
    else if (key === 'shift+tab' || key === 'left') toFile(-1)
    else if (key === 'r' || key === 'R')
      this.toRevert = { file: item.file, hunk: key === 'r' ? item.line?.hunk : undefined }
    else if (key === 'c' || key === 'enter') {
      this.field = new Editor()
      this.field.set(this.comments.on(item) ?? '')
    }
  }

  private toChange(by: 1 | -1): void {
    const { pager, sheet } = this
    let index = pager.cursor + by
    while (sheet.items[index] && !sheet.startsChange(index)) index += by
    if (!sheet.items[index]) return
    // With the lines that lead up to it.
    pager.moveTo(Math.max(sheet.items[index]?.file.start ?? 0, index - 4), true)
    pager.moveTo(index)
  }

  private write(field: Editor, event: InputEvent, action: unknown): void {
    const name = event.type === 'key' ? event.name : undefined
    if (name === 'enter' && this.item) this.comments.set(this.item, field.value.trim(), this.sheet.items)
    if (name === 'enter' || name === 'escape' || name === 'ctrl+c') this.field = undefined
    else if (action === 'newline') field.type('\n')
    else if (event.type === 'text' || event.type === 'paste') field.type(event.text)
    else if (isEditing(action)) EDITING[action](field)
    this.pager.moveTo(this.pager.cursor)
  }

  private send(): void {
    if (this.comments.size === 0)
      return this.state.showFlash('There is no comment to send. Press c on a line to write one.')
    this.state.overlays.remove(this)
    this.state.session.submit({ text: String(this.comments), literal: true }, { steer: true })
  }

  /** Reads the changes again, after doing something that may change them. */
  private async reload(scope: DiffScope, first?: () => Promise<void>): Promise<void> {
    const report = (error: unknown): void => this.state.session.notify('error', messageOf(error))
    this.isLoading = true
    await first?.().catch(report)
    const changes = await this.review.load(scope).catch((error) => void report(error))
    if (scope !== this.scope) this.pager.moveTo(0)
    this.scope = scope
    this.sheet = new Sheet(changes ?? { files: [], ignored: 0 })
    this.comments.follow(this.sheet.items)
    this.isLoading = false
    this.state.redraw()
  }
}

export function openViewer(state: ChatState, review: Review): void {
  if (!state.overlays.find('review')) state.overlays.add(new Viewer(state, review))
  state.redraw()
}
