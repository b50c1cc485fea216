import { withCommas } from '../../core/text.ts'
import type { PluginWindow } from '../../core/types.ts'
import { styledLine } from './drawn.ts'
import type { Panel } from './editing.ts'
import type { InputEvent } from './input.ts'
import { drawHints, keysIn, type Overlay } from './overlay.ts'
import { Pager } from './pager.ts'
import { type Line, restyle, span, spread, truncate, wrap } from './styled.ts'

const CURSOR_WIDTH = 2

/** A window that Lua has opened. */
export class Window implements Overlay {
  readonly content: Overlay['content']
  private readonly pager: Pager
  private wrapped = new Map<number, Line[]>()
  /** The rows of a window of Markdown, at the present width. */
  private rendered?: Line[]
  private renderMarkdown?: typeof import('./markdown.ts').renderMarkdown
  private width = 80
  private acting = 0

  /** @param press runs the function of a key, given the cursor's line */
  constructor(
    private window: PluginWindow,
    private readonly press: (key: string, line: number) => Promise<unknown>,
    readonly close: () => void,
    redraw: () => void,
  ) {
    this.content = { id: window.id, kind: 'window' }
    const rowsOf = (index: number): Line[] => this.rowsOf(index)
    this.pager = new Pager(() => ({ count: this.lineCount, rowsOf }), this.hasCursor)
    this.update(window)
    if (window.markdown)
      void import('./markdown.ts').then(({ renderMarkdown }) => {
        this.renderMarkdown = renderMarkdown
        redraw()
      })
  }

  get isActing(): boolean {
    return this.acting > 0
  }

  get isPassive(): boolean {
    return this.window.passive ?? false
  }

  private get markdownRows(): Line[] | undefined {
    this.rendered ??= this.renderMarkdown?.(
      this.window.lines.map((line) => line.map(({ text }) => text).join('')).join('\n'),
      this.width,
      (code) => [span(code, 'code')],
    )
    return this.rendered
  }

  private get lineCount(): number {
    return (this.markdownRows ?? this.window.lines).length
  }

  private get hasCursor(): boolean {
    return this.window.keys.length > 0
  }

  update(window: PluginWindow): void {
    const moved = window.ids?.indexOf(this.window.ids?.[this.pager.cursor] ?? '') ?? -1
    this.window = window
    this.forgetRows()
    if (moved >= 0 && moved !== this.pager.cursor) this.pager.moveTo(moved)
    if (window.line !== undefined) this.pager.moveTo(window.line - 1)
  }

  handle(event: InputEvent): void {
    for (const key of keysIn(event)) {
      if (this.window.keys.some((bound) => bound.key === key)) this.act(key)
      else if (['escape', 'ctrl+c', 'q'].includes(key)) return this.close()
      else this.pager.press(key)
    }
  }

  draw(width: number, maxHeight: number): Panel {
    const { title, keys } = this.window
    const inner = width - (this.hasCursor ? CURSOR_WIDTH : 0)
    if (inner !== this.width) this.forgetRows()
    this.width = inner
    const hints = keys.map(({ key, description }) => `${key} ${description ?? ''}`.trim())
    const hintRows = drawHints([...hints, 'esc close'], width).slice(0, 3)
    const shown = this.pager.draw(Math.max(1, maxHeight - 3 - hintRows.length))
    const { cursor } = this.pager
    const body = shown.map(({ line, index }, row) => {
      if (!this.hasCursor) return line
      const mark = index === cursor && shown[row - 1]?.index !== index ? '› ' : '  '
      return [span(mark, 'accent'), ...(index === cursor ? restyle(line, 'bold') : line)]
    })
    const isWhole = shown[0]?.index === 0 && shown.at(-1)?.index === this.lineCount - 1
    const at = this.hasCursor ? cursor : (shown.at(-1)?.index ?? 0)
    const position = isWhole || shown.length === 0 ? '' : `${withCommas(at + 1)} of ${withCommas(this.lineCount)}`
    const heading = truncate([span(title.replaceAll('\n', ' '), 'heading')], width - position.length - 2)
    return { rows: [spread(heading, [span(position, 'dim')], width), [], ...body, [], ...hintRows] }
  }

  private act(key: string): void {
    this.acting++
    void this.press(key, this.pager.cursor + 1).finally(() => this.acting--)
  }

  private forgetRows(): void {
    this.wrapped = new Map()
    this.rendered = undefined
  }

  private rowsOf(index: number): Line[] {
    if (this.markdownRows) return this.markdownRows.slice(index, index + 1)
    const rows = this.wrapped.get(index) ?? wrap(styledLine(this.window.lines[index] ?? []), this.width)
    this.wrapped.set(index, rows)
    return rows
  }
}
