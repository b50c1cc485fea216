import { match } from 'blessed/lib/colors.js'
import { COLOR_NAMES, THEME_ROLES } from '../../settings/screen.ts'
import type { Style } from './styled.ts'

// blessed packs a cell's look as flags << 18 | foreground << 9 | background.
const DEFAULT_COLOR = 0x1ff
const FLAGS: Record<string, number> = { bold: 1, underline: 2, inverse: 8 }

export const PLAIN = (DEFAULT_COLOR << 9) | DEFAULT_COLOR
export const INVERSE = 8 << 18

function colorNumber(word: string): number {
  if (word === 'default') return DEFAULT_COLOR
  if (word.startsWith('#')) return match(word)
  const named = COLOR_NAMES.indexOf(word.replace('bright-', ''))
  return named < 0 ? Number(word) : named + (word.startsWith('bright-') ? 8 : 0)
}

/** Turns styles into cell attributes, by a theme. */
export class Palette {
  private readonly attributes = new Map<string, number>()

  constructor(
    readonly theme: Readonly<Record<string, string>>,
    private readonly hasColor = true,
  ) {}

  attribute(styles: readonly Style[]): number {
    const key = styles.join()
    const attribute = this.attributes.get(key) ?? this.compute(styles)
    this.attributes.set(key, attribute)
    return attribute
  }

  private compute(styles: readonly Style[]): number {
    const words = styles.flatMap(
      (style) =>
        (this.theme[style] ?? (THEME_ROLES.some((role) => role === style) ? '' : style)).toLowerCase().match(/\S+/g) ??
        [],
    )
    let [flags, foreground, background] = [0, DEFAULT_COLOR, DEFAULT_COLOR]
    for (const [index, word] of words.entries()) {
      if (word in FLAGS) flags |= FLAGS[word] ?? 0
      // A job's terminal has styles that this screen lacks, such as italic.
      else if (word === 'on' || !this.hasColor || Number.isNaN(colorNumber(word))) continue
      else if (words[index - 1] === 'on') background = colorNumber(word)
      else foreground = colorNumber(word)
    }
    return (flags << 18) | (foreground << 9) | background
  }
}
