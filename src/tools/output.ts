import { formatBytes, inert, withoutCutWord } from '../core/text.ts'

const HEAD_BYTES = 8000
const TAIL_BYTES = 22_000

/** How much of the start is kept for the model to search. A `tool_result` handler has to get through it all in Lua. */
export const KEPT_BYTES = { plain: 5_000_000, reviewed: 150_000 }

/** A progress bar redraws its line after a carriage return; only the last drawing matters. */
export function plainOutput(text: string): string {
  const lastDrawing = (line: string): string => line.slice(line.replace(/\r+$/, '').lastIndexOf('\r') + 1)
  return inert(text.includes('\r') ? text.split('\n').map(lastDrawing).join('\n') : text)
}

/** The start and the end of any amount of output, in fixed memory. */
export class BoundedOutput {
  private bytes = Buffer.alloc(HEAD_BYTES + TAIL_BYTES)
  private size = 0

  constructor(private readonly headBytes = HEAD_BYTES) {}

  add(chunk: Buffer): void {
    const capacity = this.headBytes + TAIL_BYTES
    // Most output is short, so the full room is taken only once it is needed.
    if (this.size + chunk.length > this.bytes.length && this.bytes.length < capacity)
      this.bytes = Buffer.concat([this.bytes], capacity)
    const fitting = this.size < this.bytes.length ? chunk.copy(this.bytes, this.size) : 0
    const overflow = chunk.subarray(Math.max(fitting, chunk.length - TAIL_BYTES))
    if (overflow.length > 0) this.bytes.copyWithin(this.headBytes, this.headBytes + overflow.length)
    overflow.copy(this.bytes, this.bytes.length - overflow.length)
    this.size += chunk.length
  }

  /** The word that the output so far ends in, which may be only the start of one. */
  get lastWord(): string {
    const end = Math.min(this.size, this.bytes.length)
    const text = this.bytes.toString('utf8', Math.max(0, end - 2000), end)
    return text.slice(withoutCutWord(text, 'end').length)
  }

  /** With its colours and redrawn lines. */
  get raw(): string {
    const leftOut = this.size - this.bytes.length
    if (leftOut <= 0) return this.bytes.toString('utf8', 0, this.size)
    const head = withoutCutWord(this.bytes.toString('utf8', 0, this.headBytes), 'end')
    const tail = withoutCutWord(this.bytes.toString('utf8', this.headBytes), 'start')
    return `${head}\n[… ${formatBytes(leftOut)} of output left out …]\n${tail}`
  }

  toString(): string {
    return plainOutput(this.raw).trimEnd()
  }
}
