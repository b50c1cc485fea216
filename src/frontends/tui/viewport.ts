import { lazy } from '../../core/async.ts'
import { type Block, drawBlock, hasGap } from './blocks.ts'
import type { Highlight } from './markdown.ts'
import { isBefore, moved, type Paged, type Position, rowsFrom } from './pager.ts'
import { type Line, span, wrap } from './styled.ts'
import type { Transcript } from './transcript.ts'

const MAX_CACHED = 500

/** What a block's rows depend on besides the width. Undefined while it changes by itself. */
function versionOf({ item }: Block): unknown {
  if (item.kind === 'segment') return `${item.segment.firstNumber} ${item.segment.source}`
  if (item.kind === 'heading') return undefined
  const isRunning = item.kind === 'call' ? item.state === 'running' : item.kind === 'agent' && item.status === 'running'
  return isRunning ? undefined : item
}

/** The visible part of a transcript. It draws only the blocks that are in view, so a frame costs the same at any length. */
export class Viewport {
  unfolded = false
  /** The block behind each row of the last frame. */
  blockAtRow: Block[] = []
  /** The top row, while the user has scrolled away from the end. */
  private anchor?: Position
  private size = { width: 0, height: 0 }
  private readonly cache = new Map<Block, { version: unknown; unfolded: boolean; rows: Line[] }>()
  private renderMarkdown?: typeof import('./markdown.ts').renderMarkdown
  private highlighter?: Highlight

  /** @param redraw called when a renderer has loaded */
  constructor(
    private readonly transcript: Transcript,
    private readonly redraw: () => void,
  ) {}

  get isScrolled(): boolean {
    return this.anchor !== undefined
  }

  draw(width: number, height: number): Line[] {
    if (width !== this.size.width || this.cache.size > MAX_CACHED) this.cache.clear()
    this.size = { width, height }
    const { blocks } = this.transcript
    if (this.anchor && this.anchor.index >= blocks.length) this.anchor = undefined
    const rows = rowsFrom(this.paged, this.anchor ?? this.endTop(), height)
    this.blockAtRow = rows.map(({ index }) => blocks[index] as Block)
    return rows.map(({ line }) => line)
  }

  /** Moves by rows, up when negative. Reaching the end follows it again. */
  scroll(by: number): void {
    const end = this.endTop()
    const top = moved(this.paged, this.anchor ?? end, by)
    this.anchor = isBefore(top, end) ? top : undefined
  }

  page(direction: -1 | 1): void {
    this.scroll(direction * Math.max(1, this.size.height - 2))
  }

  /** Holds the rows still, even at the end, until the next scroll. */
  hold(): void {
    this.anchor ??= this.endTop()
  }

  toStart(): void {
    this.anchor = { index: 0, row: 0 }
    this.scroll(0)
  }

  toEnd(): void {
    this.anchor = undefined
  }

  /** Loads the Markdown renderer ahead of the first reply. */
  readonly prepare = this.loader(async () => {
    this.renderMarkdown = (await import('./markdown.ts')).renderMarkdown
  })

  private readonly loadHighlighter = this.loader(async () => {
    this.highlighter = (await import('./highlight.ts')).highlight
  })

  private get paged(): Paged {
    return { count: this.transcript.blocks.length, rowsOf: (index) => this.rowsOf(index) }
  }

  private endTop(): Position {
    return moved(this.paged, { index: this.transcript.blocks.length, row: 0 }, -this.size.height)
  }

  private rowsOf(index: number): Line[] {
    const { blocks } = this.transcript
    const block = blocks[index] as Block
    const version = versionOf(block)
    const unfolded = this.unfolded !== (block.isToggled ?? false)
    const cached = this.cache.get(block)
    if (cached && version !== undefined && cached.version === version && cached.unfolded === unfolded)
      return cached.rows
    const drawn = drawBlock(block, {
      width: this.size.width,
      unfolded,
      markdown: (source, width, firstNumber) => this.markdown(source, width, firstNumber),
    })
    const rows = drawn.length > 0 && hasGap(block, blocks[index - 1]) ? [[], ...drawn] : drawn
    this.cache.set(block, { version, unfolded, rows })
    return rows
  }

  private markdown(source: string, width: number, firstNumber?: number): Line[] {
    this.prepare()
    const highlight: Highlight = (code, language) => {
      if (language) this.loadHighlighter()
      return this.highlighter?.(code, language) ?? [span(code)]
    }
    return this.renderMarkdown?.(source, width, highlight, firstNumber) ?? wrap([span(source.trimEnd())], width)
  }

  /** Text is drawn plain until its renderer has loaded. */
  private loader(load: () => Promise<void>): () => void {
    return lazy(async () => {
      await load()
      this.cache.clear()
      this.redraw()
    })
  }
}
