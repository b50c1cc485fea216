// What the chat and the Companion share to show a job's terminal and type into it.
import type { Lines } from '../core/types.ts'

export interface JobScreen {
  lines: Lines
  cursor: { row: number; column: number }
  columns: number
  rows: number
  running: boolean
  hidden_input: boolean
}

type Size = Pick<JobScreen, 'columns' | 'rows'>

const POLL_MS = 100
/** The least that a program can be expected to draw in. */
const MIN_SIZE = { columns: 20, rows: 5 }
const ESC = '\x1b'
const CHARACTERS = new Map(Object.entries({ enter: '\r', tab: '\t', escape: ESC, backspace: '\x7f', space: ' ' }))
const LETTERS = new Map(
  Object.entries({
    up: 'A',
    down: 'B',
    right: 'C',
    left: 'D',
    home: 'H',
    end: 'F',
    f1: 'P',
    f2: 'Q',
    f3: 'R',
    f4: 'S',
  }),
)
const NUMBERS = new Map([
  ...Object.entries({ insert: 2, delete: 3, pageup: 5, pagedown: 6 }),
  ...[15, 17, 18, 19, 20, 21, 23, 24].map((code, index) => [`f${index + 5}`, code] as const),
])

function withControl(char: string): string {
  if (char === '-' || char === '/') return '\x1f'
  return /^[ @-_a-z]$/.test(char) ? String.fromCharCode(char.charCodeAt(0) & 31) : char
}

/** What xterm sends for a key that has its keymap's name, such as `ctrl+c` or `up`. */
export function keySequence(name: string): string {
  if (name === 'shift+tab') return `${ESC}[Z`
  const [, ctrl, alt, shift, base = ''] = /^(ctrl\+)?(alt\+)?(shift\+)?(.+)$/.exec(name) ?? []
  const held = 1 + (shift ? 1 : 0) + (alt ? 2 : 0) + (ctrl ? 4 : 0)
  const [letter, number] = [LETTERS.get(base), NUMBERS.get(base)]
  if (letter) return ESC + (held > 1 ? `[1;${held}` : /^f\d/.test(base) ? 'O' : '[') + letter
  if (number) return `${ESC}[${number}${held > 1 ? `;${held}` : ''}~`
  const char = CHARACTERS.get(base) ?? ([...base].length === 1 ? base : '')
  return char && (alt ? ESC : '') + (ctrl ? withControl(char) : shift ? char.toUpperCase() : char)
}

/** A terminal sends a pasted line's end as Enter. */
export const pasteSequence = (text: string): string => text.replace(/\r?\n/g, '\r')

interface Ends {
  read(): Promise<JobScreen>
  write(input: string): Promise<unknown>
  resize(size: Size): Promise<unknown>
  /** Hears only of a screen that has changed. */
  onScreen(screen: JobScreen): void
  /** The screen could not be read, and is tried again. */
  onReadError(error: unknown): void
  onWriteError(error: unknown): void
}

/** Keeps a job's screen up to date, and sends it keys in the order they were typed. */
export class TerminalLink {
  /** The size that closing gives back. */
  sizeBefore?: Size
  private unsent = ''
  private isSending = false
  private isOpen = true
  private size?: Size
  private resized: Promise<unknown> = Promise.resolve()

  constructor(private readonly ends: Ends) {
    void this.watch()
  }

  close(): void {
    // The model reads the whole screen, so it should not pay for the size of the user's window.
    if (this.sizeBefore) this.resize(this.sizeBefore)
    this.isOpen = false
  }

  /** Gives the terminal the size of the room that it is shown in, until it is closed. */
  fit(room: Size, { columns, rows, running }: JobScreen): void {
    this.sizeBefore ??= { columns, rows }
    if (running && this.isOpen)
      this.resize({ columns: Math.max(MIN_SIZE.columns, room.columns), rows: Math.max(MIN_SIZE.rows, room.rows) })
  }

  private resize(size: Size): void {
    if (size.columns === this.size?.columns && size.rows === this.size.rows) return
    this.size = size
    // In order, and only the latest. A terminal that keeps its old size can still be used.
    this.resized = this.resized.then(() => this.size === size && this.ends.resize(size)).catch(() => {})
  }

  type(input: string): void {
    this.unsent += input
    if (!this.isSending) void this.send()
  }

  /** One request at a time, since two could overtake each other. */
  private async send(): Promise<void> {
    this.isSending = true
    while (this.unsent !== '') {
      const input = this.unsent
      this.unsent = ''
      await this.ends.write(input).catch((error) => {
        // The rest of a line means something else without its start.
        this.unsent = ''
        this.ends.onWriteError(error)
      })
    }
    this.isSending = false
  }

  private async watch(): Promise<void> {
    for (let shown = ''; this.isOpen; ) {
      const screen = await this.ends.read().catch((error) => void this.ends.onReadError(error))
      const now = screen ? JSON.stringify(screen) : ''
      if (screen && now !== shown) this.ends.onScreen(screen)
      if (screen && !screen.running) return
      shown = now
      await new Promise((resolve) => setTimeout(resolve, screen ? POLL_MS : 10 * POLL_MS))
    }
  }
}
