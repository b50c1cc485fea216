// What Lua has drawn, as rows for the screen.
import { plural } from '../../core/text.ts'
import type { EventOf, Lines } from '../../core/types.ts'
import { type Line, type Style, span, wrap } from './styled.ts'

/** The host has checked each word of a style. */
export const styledLine = (line: Lines[number]): Line =>
  line.map(({ text, style }) => span(text, ...((style?.split(' ') ?? []) as Style[])))

export const moreLines = (count: number): Line => [span(`… ${plural(count, 'more line')}`, 'dim')]

/** At most `max` rows, the last of which says how much was left out. It wraps no more than it shows. */
export function drawLines(lines: Lines, width: number, max: number): Line[] {
  const rows: Line[] = []
  for (const [index, line] of lines.entries()) {
    for (const row of wrap(styledLine(line), width)) rows.push(row)
    const left = lines.length - index - 1
    if (rows.length > max || (rows.length === max && left > 0))
      return max < 1 ? [] : [...rows.slice(0, max - 1), moreLines(left + rows.length - max + 1)]
  }
  return rows
}

/** Widgets, one below the other. Those that need little room leave the rest to the others. */
export function drawWidgets(widgets: readonly EventOf<'widget'>[], width: number, height: number, gap = false): Line[] {
  const sizes = widgets.map(({ lines }) => drawLines(lines, width, height).length)
  const room = height - (gap ? widgets.length - 1 : 0)
  let share = height
  while (share > 1 && sizes.reduce((sum, size) => sum + Math.min(size, share), 0) > room) share--
  return widgets
    .flatMap(({ lines }, index) => [...(gap && index > 0 ? [[]] : []), ...drawLines(lines, width, share)])
    .slice(0, height)
}
