// What the PDF reader's process and Rille agree on.

export const MAX_MEMORY_BYTES = 750_000_000
export const MAX_TEXT_BYTES = 10_000_000

/** One line of the reader's output. Pages come in order, so those before a failure are kept. */
export type Report =
  | { pages: number }
  | { text: string }
  | { damagedPage: string }
  | { failure: 'password' | 'memory' | 'length' }
  | { failure: 'damaged'; cause: string }
