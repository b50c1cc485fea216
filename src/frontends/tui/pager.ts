import type { Line } from './styled.ts'

/** A row of a long list: an item, and a row within it. */
export interface Position {
  index: number
  row: number
}

/** A list whose items may each take several rows, and are drawn only when asked for. */
export interface Paged {
  count: number
  rowsOf(index: number): Line[]
}

/** The position `by` rows further on, or back when negative. */
export function moved({ count, rowsOf }: Paged, from: Position, by: number): Position {
  let { index } = from
  let row = from.row + by
  while (row < 0 && index > 0) row += rowsOf(--index).length
  while (index < count && row >= rowsOf(index).length) row -= rowsOf(index++).length
  return { index, row: Math.max(0, row) }
}

export const isBefore = (a: Position, b: Position): boolean =>
  a.index < b.index || (a.index === b.index && a.row < b.row)

/** Up to `height` rows from a position on, each with the item that it belongs to. */
export function rowsFrom({ count, rowsOf }: Paged, top: Position, height: number): { line: Line; index: number }[] {
  const rows: { line: Line; index: number }[] = []
  for (let { index, row } = top; index < count && rows.length < height; index++, row = 0)
    for (const line of rowsOf(index).slice(row, row + height - rows.length)) rows.push({ line, index })
  return rows
}

const STEPS: Record<string, number> = { up: -1, k: -1, 'ctrl+p': -1, down: 1, j: 1, 'ctrl+n': 1 }
const PAGES: Record<string, number> = {
  pageup: -1,
  'ctrl+b': -1,
  'ctrl+u': -0.5,
  pagedown: 1,
  space: 1,
  'ctrl+f': 1,
  'ctrl+d': 0.5,
}
const WHEEL: Record<string, number> = { 'wheel-up': -3, 'wheel-down': 3 }

/** Scrolls such a list, with or without a cursor. A frame costs the same at any length. */
export class Pager {
  /** The item that the cursor is on. */
  cursor = 0
  private top: Position = { index: 0, row: 0 }
  private height = 1
  /** The cursor has moved, and the next frame has to bring it into view. */
  private follows = true

  constructor(
    private readonly list: () => Paged,
    private readonly hasCursor: boolean,
  ) {}

  /** Says whether the key, or the turn of the wheel, is one that moves. */
  press(key: string): boolean {
    const [step, page, wheel] = [STEPS[key], PAGES[key], WHEEL[key]]
    if (key === 'home' || key === 'g') this.moveTo(0)
    else if (key === 'end' || key === 'G') this.moveTo(this.list().count - 1)
    else if (step && this.hasCursor) this.moveTo(this.cursor + step)
    else if (step || page || wheel) this.scroll(step ?? wheel ?? Math.trunc((page ?? 0) * Math.max(2, this.height - 1)))
    else return false
    return true
  }

  /** @param atTop scrolls it to the top, not just into view */
  moveTo(index: number, atTop = false): void {
    this.cursor = Math.max(0, Math.min(index, this.list().count - 1))
    this.follows = true
    if (atTop) this.top = { index: this.cursor, row: 0 }
  }

  draw(height: number): { line: Line; index: number }[] {
    const list = this.list()
    this.height = height
    this.cursor = Math.max(0, Math.min(this.cursor, list.count - 1))
    const end = this.topToShow(list, list.count)
    if (this.follows && list.count > 0) {
      const [start, least] = [{ index: this.cursor, row: 0 }, this.topToShow(list, this.cursor + 1)]
      if (isBefore(this.top, least)) this.top = least
      if (isBefore(start, this.top)) this.top = start
    }
    this.follows = false
    if (isBefore(end, this.top)) this.top = end
    return rowsFrom(list, this.top, height)
  }

  /** The top row at which the last row in view is the one before an item. */
  private topToShow(list: Paged, index: number): Position {
    return moved(list, { index, row: 0 }, -this.height)
  }

  /** The cursor goes along, so that a key never acts on an item that is out of sight. */
  private scroll(by: number): void {
    const { top } = this
    this.top = moved(this.list(), top, by)
    const rows = this.draw(this.height)
    const [first = 0, last = 0] = [rows[0]?.index, rows.at(-1)?.index]
    const isAtEdge = !isBefore(top, this.top) && !isBefore(this.top, top)
    this.cursor = isAtEdge ? (by < 0 ? first : last) : Math.max(first, Math.min(last, this.cursor + first - top.index))
  }
}
