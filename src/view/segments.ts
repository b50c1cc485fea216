/** A piece of a reply that can be drawn without the others. */
export interface Segment {
  source: string
  /** It carries on from the piece before, with no blank row between. */
  continues: boolean
  /** It starts inside a numbered list, which has come to this number, whatever the item says. */
  firstNumber?: number
}

const FENCE = /^\s*(`{3,}|~{3,})(.*)/
const LIST_ITEM = /^([-*+]|\d+[.)]) /
const NUMBERED_ITEM = /^(\d{1,9})([.)])\s/
/** These end a list even with no blank line before them. */
const BLOCK_START = /^([-*+] |#+ |>|```|~~~|---)/
const SOFT_LIMIT = 2000
const HARD_LIMIT = 6000

/**
 * Cuts Markdown into small pieces as it streams. Only the last piece is ever parsed again,
 * so a reply costs time in proportion to its length, and only the pieces on screen cost any.
 */
export class Segmenter {
  readonly segments: Segment[] = [{ source: '', continues: false }]
  /** The last piece's finished lines, and the line that is still arriving. */
  private settled = ''
  private partial = ''
  /** The line that opened the code block we are in. */
  private fence?: string
  private afterBlank = false
  /** The latest item of the numbered list we are in. */
  private item?: { number: number; delimiter: string }

  add(text: string): void {
    const [first = '', ...rest] = text.split('\n')
    let line = this.partial + first
    for (const next of rest) {
      this.addLine(this.breakLongLine(line))
      line = next
    }
    this.partial = this.breakLongLine(line)
    this.last.source = this.settled + this.partial
  }

  private get last(): Segment {
    return this.segments.at(-1) as Segment
  }

  private cut(continues: boolean, opening = ''): void {
    this.last.source = this.settled
    this.segments.push({ source: '', continues })
    this.settled = opening
  }

  private breakLongLine(line: string): string {
    let rest = line
    while (rest.length > HARD_LIMIT) {
      const at = rest.lastIndexOf(' ', HARD_LIMIT) + 1 || HARD_LIMIT
      this.addLine(rest.slice(0, at))
      this.cut(true, this.fence ? `${this.fence}\n` : '')
      rest = rest.slice(at)
    }
    return rest
  }

  private countItem(line: string): void {
    const [, written, delimiter] = NUMBERED_ITEM.exec(line) ?? []
    if (delimiter) {
      const number = this.item?.delimiter === delimiter ? this.item.number + 1 : Number(written)
      this.item = { number, delimiter }
      if (this.settled === '') this.last.firstNumber = number
    } else if (this.afterBlank ? /^\S/.test(line) : BLOCK_START.test(line)) this.item = undefined
  }

  private addLine(line: string): void {
    const [, marks, info] = FENCE.exec(line) ?? []
    if (this.fence) {
      const closes = marks?.startsWith(FENCE.exec(this.fence)?.[1] ?? '') && !info?.trim()
      const limit = this.afterBlank ? HARD_LIMIT : SOFT_LIMIT
      if (!closes && this.settled.length > limit) this.cut(true, `${this.fence}\n`)
      if (closes) this.fence = undefined
    } else {
      const size = this.settled.length
      if (this.afterBlank && /^\S/.test(line) && this.settled.trim()) this.cut(false)
      else if (size > SOFT_LIMIT && LIST_ITEM.test(line)) this.cut(true)
      // The rest of a long table needs its heading to be one.
      else if (size > HARD_LIMIT)
        this.cut(true, line.startsWith('|') ? (/^\|.*\n\|[ :|-]+\n/m.exec(this.settled)?.[0] ?? '') : '')
      this.countItem(line)
      if (marks && !info?.includes('`')) this.fence = line
    }
    this.afterBlank = line.trim() === ''
    this.settled += `${line}\n`
  }
}
