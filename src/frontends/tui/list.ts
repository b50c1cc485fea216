import type { Suggestion } from '../../core/types.ts'
import { firstAround, textWidth } from './cells.ts'
import { type Line, span, truncate } from './styled.ts'

/** Items of which one is chosen. Dialogs and completion both show theirs with it. */
export class List<T extends Suggestion = Suggestion> {
  index = 0

  constructor(readonly items: readonly T[]) {}

  get chosen(): T | undefined {
    return this.items[this.index]
  }

  move(by: number): void {
    const { length } = this.items
    if (length > 0)
      this.index =
        Math.abs(by) === 1 ? (this.index + by + length) % length : Math.max(0, Math.min(length - 1, this.index + by))
  }

  /** @param marked the values that are ticked, in a list of which several may be */
  draw(width: number, maxRows: number, numbered = false, marked?: ReadonlySet<string>): Line[] {
    const first = firstAround(this.index, this.items.length, maxRows)
    const shown = this.items.slice(first, first + maxRows)
    const labelWidth = Math.min(
      Math.floor(width * 0.55),
      Math.max(0, ...shown.map(({ label, hint }) => (hint ? textWidth(label) : 0))),
    )
    return shown.map(({ value, label, hint, usage }, offset) => {
      const isChosen = first + offset === this.index
      const number = numbered ? `${first + offset + 1}. ` : ''
      const checkbox = marked ? `[${marked.has(value) ? 'x' : ' '}] ` : ''
      const mark = span(`${isChosen ? '›' : ' '} ${number}${checkbox}`, isChosen ? 'accent' : 'dim')
      const name = [isChosen ? span(label, 'accent', 'bold') : span(label)]
      if (!hint) return truncate([mark, ...name], width)
      const padding = ' '.repeat(Math.max(0, labelWidth - textWidth(label)) + 2)
      const between = span(padding + (isChosen && usage ? `${usage}  ` : ''))
      return truncate([mark, ...truncate(name, labelWidth), between, span(hint, 'dim')], width)
    })
  }
}
