import type { Lines } from '../../core/types.ts'
import { drawLines } from './drawn.ts'
import { type Line, padRows, withBar } from './styled.ts'

const MAX_ROWS = 12

/** What a list shows of the option under its cursor. One is fetched at a time, so moving fast skips those in between. */
export class Preview {
  private shown?: { value: string; lines: Lines }
  private isFetching = false

  constructor(private readonly fetch: (value: string) => Promise<Lines>) {}

  /** Always as many rows, so that the list above it holds still. */
  draw(value: string | undefined, width: number, room: number): Line[] {
    if (value !== undefined && value !== this.shown?.value && !this.isFetching) void this.load(value)
    const height = Math.min(MAX_ROWS, room - 2)
    if (height < 1) return []
    const rows = drawLines(this.shown && this.shown.value === value ? this.shown.lines : [], width - 2, height)
    return [[], ...withBar(padRows(rows, height)), []]
  }

  private async load(value: string): Promise<void> {
    this.isFetching = true
    this.shown = { value, lines: await this.fetch(value).catch((error) => [[{ text: error.message, style: 'error' }]]) }
    this.isFetching = false
  }
}
