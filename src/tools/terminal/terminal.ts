// Rille's end of a job's terminal.
import { PassThrough } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { z } from 'zod'
import { UsageError } from '../../core/errors.ts'
import { masked } from '../../core/masking.ts'
import { lines } from '../../core/schemas.ts'
import { formatBytes, inert } from '../../core/text.ts'
import { attempt } from '../../system/attempt.ts'
import { lineAfter, typedText } from './keys.ts'
import { DEFAULT_SIZE, type Frame, MAX_SIZE, type Size, type TerminalRequest } from './protocol.ts'

const MAX_WAITING_BYTES = 100_000
const MAX_FRAME_CHARS = 8_000_000
const MAX_PASSWORDS = 20
/** Hiding a shorter one would garble the screen, and give it away by the gaps. */
const MIN_PASSWORD_CHARS = 4

/** A confined command could make frames up. */
const frameSchema = z.object({
  columns: z.int().min(1).max(MAX_SIZE.columns),
  rows: z.int().min(1).max(MAX_SIZE.rows),
  lines,
  cursor: z.object({ row: z.int().min(0), column: z.int().min(0) }),
  text: z.string(),
  scrolled: z.string(),
  isHidden: z.boolean(),
  taken: z.number(),
})

export class JobTerminal {
  readonly requests = new PassThrough()
  frame: Frame = {
    ...DEFAULT_SIZE,
    ...{ lines: [], cursor: { row: 0, column: 0 }, text: '', scrolled: '', isHidden: false, taken: 0 },
  }
  /** What the model has typed since its last Enter. It is judged again with what follows. */
  begunLine = ''
  private sent = 0
  private received = ''
  private readonly decoder = new StringDecoder()
  private hiddenKeys = ''
  private passwords: string[] = []

  /** Gives the text that has left the screen for good. */
  receive(chunk: Buffer): string {
    const parts = this.decoder.write(chunk).split('\n')
    parts[0] = this.received + parts[0]
    this.received = parts.pop() ?? ''
    if (this.received.length > MAX_FRAME_CHARS) this.received = ''
    return parts.map((line) => this.show(line)).join('')
  }

  typeForModel(keys: string): void {
    this.type(keys)
    // This may enter what the user has typed so far.
    this.noteHidden('\r')
    this.begunLine = lineAfter(this.begunLine, keys).slice(-MAX_WAITING_BYTES)
  }

  typeForUser(keys: string): void {
    this.type(keys)
    if (this.frame.isHidden) this.noteHidden(keys)
  }

  /** The program may print it later, as in an error message. */
  private noteHidden(keys: string): void {
    const typed = typedText(this.hiddenKeys + keys).split('\n')
    this.hiddenKeys = typed.pop()?.slice(-MAX_WAITING_BYTES) ?? ''
    const entered = typed.filter(({ length }) => length >= MIN_PASSWORD_CHARS)
    this.passwords = [...this.passwords, ...entered].slice(-MAX_PASSWORDS)
  }

  resize({ columns, rows }: Size): void {
    this.send({ columns: Math.min(columns, MAX_SIZE.columns), rows: Math.min(rows, MAX_SIZE.rows) })
  }

  private type(input: string): void {
    const bytes = Buffer.byteLength(input)
    if (this.sent - this.frame.taken + bytes > MAX_WAITING_BYTES)
      throw new UsageError(
        `Not sent: at most ${formatBytes(MAX_WAITING_BYTES)} of input can wait for a job to read it.`,
      )
    this.sent += bytes
    this.send({ input })
  }

  private send(request: TerminalRequest): void {
    this.requests.write(`${JSON.stringify(request)}\n`)
  }

  private readonly clean = (text: string): string =>
    this.passwords.reduce((rest, password) => rest.replaceAll(password, '[hidden]'), masked(inert(text)))

  private show(line: string): string {
    const frame = attempt(() => frameSchema.parse(JSON.parse(line)))
    // Anything else is the host's complaint that it cannot start.
    if (!frame) return line.startsWith('{') ? '' : `${this.clean(line)}\n`
    const lines = frame.lines.map((spans) => spans.map((span) => ({ ...span, text: this.clean(span.text) })))
    this.frame = { ...frame, lines, text: this.clean(frame.text), scrolled: '' }
    return this.clean(frame.scrolled)
  }
}
