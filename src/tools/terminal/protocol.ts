// What Rille and a terminal's host say to each other, as one line of JSON each.
import type { Lines } from '../../core/types.ts'

export type Size = { columns: number; rows: number }

export const DEFAULT_SIZE: Size = { columns: 100, rows: 30 }
export const MAX_SIZE: Size = { columns: 400, rows: 200 }

export type TerminalRequest = { input: string } | Size

export interface Frame extends Size {
  lines: Lines
  /** Counted from 0. */
  cursor: { row: number; column: number }
  /** The screen, with wrapped lines joined. */
  text: string
  /** The lines that have left the screen since the last frame. */
  scrolled: string
  /** The program reads a line and does not echo it. */
  isHidden: boolean
  /** How many bytes of input the terminal has taken in all. */
  taken: number
}
