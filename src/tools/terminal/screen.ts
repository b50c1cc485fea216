// A terminal's screen, as text and as styled lines.
import { type IBufferCell, type IBufferLine, type IMarker, Terminal } from '@xterm/headless'
import type { Lines } from '../../core/types.ts'
import { DEFAULT_SIZE, type Frame } from './protocol.ts'

const SCROLLBACK = 2000
const COLOURS = ['', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', '']

const styleOf = (cell: IBufferCell): string =>
  [
    cell.isFgPalette() && cell.getFgColor() < 16 && COLOURS[cell.getFgColor() % 8],
    cell.isBold() && 'bold',
    cell.isUnderline() && 'underline',
    cell.isInverse() && 'inverse',
  ]
    .filter(Boolean)
    .join(' ')

function spansOf(line: IBufferLine | undefined, columns: number): Lines[number] {
  const spans: Lines[number] = []
  for (let column = 0; column < columns; column++) {
    const cell = line?.getCell(column)
    if (!cell?.getWidth()) continue
    const [text, style, last] = [cell.getChars() || ' ', styleOf(cell) || undefined, spans.at(-1)]
    if (last && last.style === style) last.text += text
    else spans.push({ text, style })
  }
  const last = spans.at(-1)
  if (last && !last.style) last.text = last.text.trimEnd()
  return spans.filter(({ text }) => text)
}

export class Screen {
  readonly terminal = new Terminal({
    cols: DEFAULT_SIZE.columns,
    rows: DEFAULT_SIZE.rows,
    scrollback: SCROLLBACK,
    allowProposedApi: true,
    logLevel: 'off',
  })
  /** The last line that was given out as scrolled. It follows that line as older ones are dropped. */
  private given?: IMarker

  take(): Omit<Frame, 'isHidden' | 'taken'> {
    const { cols: columns, rows, buffer } = this.terminal
    const { active } = buffer
    // A line that is half off the screen stays whole, so that a secret in it can still be masked.
    let top = active.baseY
    while (top > Math.max(0, active.baseY - rows) && active.getLine(top)?.isWrapped) top--
    return {
      ...{ columns, rows },
      lines: Array.from({ length: rows }, (_, row) => spansOf(active.getLine(active.baseY + row), columns)),
      cursor: { row: active.cursorY, column: Math.min(active.cursorX, columns - 1) },
      text: this.textOf(top, active.baseY + rows).trimEnd(),
      scrolled: active.type === 'normal' ? this.takeScrolled(top) : '',
    }
  }

  private takeScrolled(top: number): string {
    const { baseY, cursorY } = this.terminal.buffer.active
    const from = (this.given?.line ?? -1) + 1
    if (top <= from) return ''
    const gap = from === 0 && baseY >= SCROLLBACK ? '[… lines left out …]\n' : ''
    this.given?.dispose()
    this.given = this.terminal.registerMarker(top - 1 - baseY - cursorY)
    return gap + this.textOf(from, top)
  }

  private textOf(from: number, to: number): string {
    const { active } = this.terminal.buffer
    let text = ''
    for (let row = from; row < to; row++) {
      const line = active.getLine(row)?.translateToString(true) ?? ''
      text += active.getLine(row + 1)?.isWrapped ? line : `${line.trimEnd()}\n`
    }
    return text
  }
}
