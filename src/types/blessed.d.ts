declare module 'blessed/lib/widgets/screen.js' {
  /** Packed attributes, and the text of one cell. */
  export type Cell = [number, string]

  export default class Screen {
    /** Whether blessed has installed its process handlers. */
    static _bound: boolean
    constructor(options: object)
    /** The cells as they should be, and as they were last drawn. */
    lines: (Cell[] & { dirty: boolean })[]
    olines: Cell[][]
    cols: number
    rows: number
    tput: { brokenACS: boolean }
    program: {
      cols: number
      rows: number
      cup(row: number, column: number): void
      showCursor(): void
      hideCursor(): void
      flush(): void
      _write(text: string): void
    }
    enter(): void
    leave(): void
    realloc(): void
    render(): void
  }
}

declare module 'blessed/lib/tput.js' {
  export default class Tput {
    /** Finds the terminfo file. */
    _prefix(): string
    /** Turns one capability into its value, or for a string, into a function of its parameters. */
    _compile(info: object, key: string, capability: unknown): unknown
  }
}

declare module 'blessed/lib/unicode.js' {
  const unicode: { charWidth(cell: string): number }
  export default unicode
}

declare module 'blessed/lib/colors.js' {
  /** The nearest of the 256 colours to `#rrggbb`. */
  export function match(hex: string): number
}
