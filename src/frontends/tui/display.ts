import { EventEmitter } from 'node:events'
import Tput from 'blessed/lib/tput.js'
import unicode from 'blessed/lib/unicode.js'
import Screen, { type Cell } from 'blessed/lib/widgets/screen.js'
import { lazy } from '../../core/async.ts'
import { CURSOR_SHAPES, type CursorShape } from '../../settings/editor.ts'
import { shipped } from '../../system/paths.ts'
import { cellWidth, graphemes, isSimple } from './cells.ts'
import { MODES_OFF, MODES_ON, mouseMode } from './modes.ts'
import { INVERSE, type Palette, PLAIN } from './palette.ts'
import { type Line, lineWidth, plainText } from './styled.ts'
import type { Tty } from './tty.ts'

export interface Point {
  row: number
  column: number
}

export interface Frame {
  rows: Line[]
  cursor?: Point
  /** The cells to show as selected, both ends included. */
  selection?: [Point, Point]
}

const SAVE_TITLE = '\x1b[22;2t'
const titled = (title: string): string => `\x1b]2;${title}\x1b\\`
// Emptied first, for terminals that keep no stack of titles.
const RESTORE_TITLE = `${titled('')}\x1b[23;2t`

/** blessed compiles all of a terminal's few hundred capabilities at the start, and then uses a dozen. */
const compileCapabilitiesLazily = lazy(() => {
  const compile = Tput.prototype._compile
  Tput.prototype._compile = function (info, key, capability) {
    const compiled = lazy(() => compile.call(this, info, key, capability))
    if (typeof capability !== 'string') return compiled()
    return (parameters: unknown) => (compiled() as (parameters: unknown) => string).call(this, parameters)
  }
  return true
})

function openScreen(write: (text: string) => void): Screen {
  compileCapabilitiesLazily()
  // blessed cannot read today's terminfo files, and falls back to 8 colours. The entry it ships suits them all.
  Tput.prototype._prefix = () => shipped('dist', 'xterm-256color')
  // Its own measure takes an emoji for one column.
  unicode.charWidth = cellWidth
  // Its handlers would exit with status 0 and hide the cause.
  Screen._bound = true
  // It would start tmux just to ask its version.
  const { TMUX } = process.env
  delete process.env.TMUX
  // Its key parser cannot serve, so it is given an input that never speaks.
  const screen = new Screen({
    input: new EventEmitter(),
    output: Object.assign(new EventEmitter(), { writable: true, write }),
    terminal: 'xterm-256color',
    forceUnicode: true,
    fullUnicode: true,
  })
  if (TMUX) process.env.TMUX = TMUX
  screen.tput.brokenACS = true
  // It has just drawn on a terminal that is not there yet.
  screen.leave()
  return screen
}

function toCells(line: Line, width: number, palette: Palette): Cell[] {
  const cells: Cell[] = []
  for (const { text, styles } of line) {
    const attribute = palette.attribute(styles)
    for (const grapheme of graphemes(text)) {
      const size = cellWidth(grapheme)
      if (size === 0 || cells.length + size > width) continue
      cells.push([attribute, grapheme === '\n' ? ' ' : grapheme])
      if (size === 2) cells.push([attribute, ''])
    }
  }
  while (cells.length < width) cells.push([PLAIN, ' '])
  return cells
}

const selectedColumns = (row: number, [from, to]: [Point, Point]): [number, number] =>
  row < from.row || row > to.row
    ? [0, 0]
    : [row === from.row ? from.column : 0, row === to.row ? to.column + 1 : Number.POSITIVE_INFINITY]

/** The terminal's screen. blessed holds its cells and writes what changed; it is given only the visible rows. */
export class Display {
  /** Absent while no terminal is attached. */
  tty?: Tty
  private readonly screen = openScreen((text) => this.tty?.write(text))
  private readonly hadWideText: boolean[] = []
  /** False while another program has the terminal. */
  isHeld = false
  private wantsMouse = false
  private cursorShape: CursorShape = 'default'
  private title?: string
  private rows: Line[] = []

  get width(): number {
    return this.screen.cols
  }

  get height(): number {
    return this.screen.rows
  }

  connect(tty: Tty): void {
    this.tty = tty
    this.take()
  }

  disconnect(): Tty | undefined {
    const { tty } = this
    this.release()
    this.tty = undefined
    return tty
  }

  /** Leaves the terminal as it was found, for as long as `use` takes. */
  async lend<T>(use: (tty: Tty) => Promise<T>): Promise<T> {
    const { tty } = this
    if (!tty || !this.isHeld) throw new Error(tty ? 'Another program has the terminal.' : 'No terminal is attached.')
    this.release()
    try {
      return await use(tty)
    } finally {
      this.take()
    }
  }

  /** Follows the terminal's size. */
  fit(): void {
    const { program } = this.screen
    const [columns, rows] = this.tty?.size ?? []
    if (!this.isHeld || !columns || !rows || (columns === program.cols && rows === program.rows)) return
    ;[program.cols, program.rows] = [columns, rows]
    this.screen.realloc()
  }

  useMouse(wanted: boolean): void {
    if (wanted !== this.wantsMouse && this.isHeld) this.write(mouseMode(wanted))
    this.wantsMouse = wanted
  }

  useCursor(shape: CursorShape = 'default'): void {
    if (shape === this.cursorShape || !this.isHeld) return
    this.cursorShape = shape
    // The steady forms have the even numbers.
    this.write(`\x1b[${2 * CURSOR_SHAPES.indexOf(shape)} q`)
  }

  /** @param title free of control characters. Without one, the terminal has its own again. */
  useTitle(title: string | undefined): void {
    const before = this.title
    this.title = title || undefined
    if (this.title === before || !this.isHeld) return
    this.write(title ? (before ? '' : SAVE_TITLE) + titled(title) : RESTORE_TITLE)
  }

  clear(): void {
    this.screen.realloc()
  }

  write(sequence: string): void {
    this.screen.program._write(sequence)
    this.screen.program.flush()
  }

  paint({ rows, cursor, selection }: Frame, palette: Palette): void {
    if (!this.isHeld) return
    const { screen } = this
    const { program } = screen
    this.rows = rows
    program.hideCursor()
    for (const [y, old] of screen.lines.entries()) {
      const cells = toCells(rows[y] ?? [], old.length, palette)
      for (const cell of selection ? cells.slice(...selectedColumns(y, selection)) : []) cell[0] ^= INVERSE
      if (cells.every(([attribute, text], x) => attribute === old[x]?.[0] && text === old[x]?.[1])) continue
      screen.lines[y] = Object.assign(cells, { dirty: true })
      // Terminals differ on how wide some characters are, so a row with any is cleared and drawn whole.
      const hasWideText = !isSimple(plainText(rows[y] ?? []))
      if (hasWideText || this.hadWideText[y]) {
        program._write(`\x1b[${y + 1}H\x1b[K`)
        screen.olines[y] = cells.map(() => [PLAIN, ' '])
      }
      this.hadWideText[y] = hasWideText
    }
    screen.render()
    if (cursor) {
      program.cup(cursor.row, cursor.column)
      program.showCursor()
    }
    program.flush()
  }

  /** The text now shown in a selection, with wrapped lines whole and without the margin that its lines share. */
  textIn(selection: [Point, Point]): string {
    const [from, to] = selection
    const lines: string[] = []
    for (let y = from.row; y <= to.row; y++) {
      const [start, end] = selectedColumns(y, selection)
      const textFrom = (column: number): string =>
        (this.screen.lines[y] ?? [])
          .slice(column, end)
          .map(([, text]) => text)
          .join('')
          .trimEnd()
      const row = this.rows[y] ?? []
      const at = y > from.row ? row.findIndex(({ separator }) => separator !== undefined) : -1
      if (at < 0) lines.push((' '.repeat(start) + textFrom(start)).trimEnd())
      else lines.push(`${lines.pop()}${row[at]?.separator}${textFrom(lineWidth(row.slice(0, at)))}`)
    }
    const margin = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)))
    return lines
      .map((line) => line.slice(margin))
      .join('\n')
      .trim()
  }

  private take(): void {
    const { tty, screen } = this
    if (this.isHeld || !tty) return
    this.isHeld = true
    ;[screen.program.cols, screen.program.rows] = tty.size
    screen.enter()
    screen.realloc()
    tty.setRaw(true)
    this.write(MODES_ON + (this.wantsMouse ? mouseMode(true) : ''))
    if (this.title) this.write(SAVE_TITLE + titled(this.title))
  }

  private release(): void {
    if (!this.isHeld) return
    this.useCursor('default')
    this.isHeld = false
    this.write(MODES_OFF + mouseMode(false) + (this.title ? RESTORE_TITLE : ''))
    this.screen.leave()
    this.tty?.setRaw(false)
  }
}
