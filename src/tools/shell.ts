import { StringDecoder } from 'node:string_decoder'
import { describeStop } from '../core/errors.ts'
import { Masker, masked } from '../core/masking.ts'
import { formatDuration } from '../core/text.ts'
import { type Exit, type OnOutput, type RunOptions, runProcess } from '../system/process.ts'
import { terminalHost } from '../system/terminal-files.ts'
import { BoundedOutput, plainOutput } from './output.ts'

const LIVE_EVERY_MS = 80
const LIVE_BYTES = 4000

/** Nothing may wait for a terminal, and `git status` may not run a program that the repository names. */
function shellEnvironment(index: number): NodeJS.ProcessEnv {
  return {
    TERM: 'dumb',
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    EDITOR: 'false',
    VISUAL: 'false',
    // Git goes on with the message that it has ready, and still stops at an empty one.
    GIT_EDITOR: 'true',
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: 'core.fsmonitor',
    [`GIT_CONFIG_VALUE_${index}`]: 'false',
    RILLE_TOKEN: undefined,
  }
}

/** With a terminal, an editor and a question can be answered. A pager would only cost steps. */
const WITH_TERMINAL = {
  TERM: 'xterm-256color',
  EDITOR: 'vi',
  VISUAL: 'vi',
  GIT_EDITOR: 'vi',
  GIT_TERMINAL_PROMPT: '1',
  // These describe the user's terminal.
  ...{ COLUMNS: undefined, LINES: undefined, TMUX: undefined, STY: undefined, GPG_TTY: undefined },
}

export type ShellExit = Exit & { notes?: string[] }

export interface ShellOptions extends RunOptions {
  /** The shell, if not bash. */
  program?: string
  /** It gets a terminal, whose host reads `stdin` and puts out frames. */
  tty?: boolean
  /** Starts the program somewhere else, as in a sandbox. */
  launch?(argv: readonly string[], options: RunOptions, onChunk: OnOutput): Promise<ShellExit>
}

/** Runs a command line with its two outputs merged in the order they were written, and with secrets masked. */
export function streamShell(
  command: string,
  { launch, program = 'bash', tty, ...options }: ShellOptions,
  onChunk: (chunk: Buffer) => void,
): Promise<ShellExit> {
  const argv = [
    'sh',
    '-c',
    'exec "$@" 2>&1',
    'rille',
    ...(tty ? [process.execPath, terminalHost()] : []),
    program,
    '-c',
    command,
  ]
  // A sandbox lets in none of the git settings that Rille's own environment has.
  const env = shellEnvironment(launch ? 0 : Number(process.env.GIT_CONFIG_COUNT) || 0)
  // As latin1, each byte is one character and comes out as it went in.
  const masker = new Masker((text) => onChunk(Buffer.from(text, 'latin1')))
  const write = (chunk: Buffer): void => masker.write(chunk.toString('latin1'))
  return (launch ?? runProcess)(
    argv,
    { ...options, env: { ...options.env, ...env, ...(tty && WITH_TERMINAL) } },
    write,
  ).finally(() => masker.end())
}

export interface ShellResult {
  /** The output, then a line on anything but a clean end. */
  text: string
  ok: boolean
  code: number
}

export const noteLines = ({ notes = [] }: ShellExit): string[] => notes.map((note) => `[${note}]`)

function howItEnded({ code, timedOut, leftOrphans }: Exit, { signal, timeoutMs = 0 }: RunOptions): string {
  if (signal?.aborted) return `[${describeStop(signal)}]`
  if (timedOut) return `[Timed out after ${formatDuration(timeoutMs)}.]`
  return [code !== 0 && `[Exit status ${code}.]`, leftOrphans && '[Processes that it left running were ended.]']
    .filter(Boolean)
    .join('\n')
}

type RunSettings = ShellOptions & { headBytes?: number }

/** A command that somebody waits for. `onLive` gets its newest output a few times a second. */
export class ShellRun {
  readonly ended: Promise<ShellExit>
  private readonly output: BoundedOutput
  private timer?: NodeJS.Timeout
  private onChunk: (chunk: Buffer) => void

  constructor(
    command: string,
    private readonly options: RunSettings,
    onLive?: (text: string) => void,
  ) {
    this.output = new BoundedOutput(options.headBytes)
    const decoder = new StringDecoder()
    let unshown = Buffer.alloc(0)
    const show = (): void => {
      onLive?.(masked(plainOutput(decoder.write(unshown))))
      unshown = Buffer.alloc(0)
      this.timer = undefined
    }
    this.onChunk = (chunk) => {
      this.output.add(chunk)
      unshown = Buffer.concat([unshown, chunk.subarray(-LIVE_BYTES)]).subarray(-LIVE_BYTES)
      this.timer ??= setTimeout(show, LIVE_EVERY_MS)
    }
    this.ended = streamShell(command, options, (chunk) => this.onChunk(chunk)).finally(() => clearTimeout(this.timer))
  }

  /** Gives its output, so far and from now on, to another reader. */
  handOver(onChunk: (chunk: Buffer) => void): Promise<ShellExit> {
    clearTimeout(this.timer)
    this.onChunk = onChunk
    onChunk(Buffer.from(this.output.raw))
    return this.ended
  }

  async result(): Promise<ShellResult> {
    const { output, options } = this
    const exit = await this.ended
    const text =
      `${output}\n${[howItEnded(exit, options), ...noteLines(exit)].filter(Boolean).join('\n')}`.replace(
        /^\n|\n$/g,
        '',
      ) || '(no output)'
    // Colour codes, which are gone by now, may have stood in the middle of a secret.
    return { text: masked(text), code: exit.code, ok: exit.code === 0 && !exit.timedOut && !options.signal?.aborted }
  }
}

/** Runs a command to its end. */
export const runShell = (
  command: string,
  options: RunSettings,
  onLive?: (text: string) => void,
): Promise<ShellResult> => new ShellRun(command, options, onLive).result()
