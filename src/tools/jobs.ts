import type { Confinement } from '../core/effects.ts'
import { messageOf, UsageError } from '../core/errors.ts'
import type { JobPort } from '../system/process.ts'
import { BoundedOutput, KEPT_BYTES } from './output.ts'
import { noteLines, type ShellOptions, type ShellRun, streamShell } from './shell.ts'
import type { JobTerminal } from './terminal/terminal.ts'

interface JobOptions extends Pick<ShellOptions, 'timeoutMs' | 'launch' | 'env' | 'program'> {
  /** What is really run, where that differs from the command that is shown. */
  script?: string
  cwd: string
  confinement?: Confinement
  terminal?: JobTerminal
}

/** A command that began in the foreground, with what stops it and what lets go of it. */
interface Begun {
  run: ShellRun
  stop: AbortController
  release: AbortController
}

export const describePort = ({ port, refusal }: JobPort): string =>
  refusal
    ? `port ${port} is not published outside the sandbox, because ${refusal}`
    : `port ${port} is published at http://localhost:${port}`

/** A job such as a test runner may open new ports without end. */
const MAX_ANNOUNCED = 8

const joined = (...texts: string[]): string => texts.filter(Boolean).join('\n')

const FEWEST_LINES_LEFT_OUT = 5

/** A program that only adds to its screen, as a debugger does, would otherwise have it all sent at every step. */
function withoutKnown(text: string, known = ''): string {
  const above = known.slice(0, known.lastIndexOf('\n') + 1)
  const count = above.split('\n').length - 1
  return count >= FEWEST_LINES_LEFT_OUT && text.startsWith(above)
    ? `[${count} lines as before]\n${text.slice(above.length)}`
    : text
}

function withoutRepeats(text: string): string {
  const runs: { line: string; count: number }[] = []
  for (const line of text.split('\n')) {
    const last = runs.at(-1)
    if (last?.line === line) last.count++
    else runs.push({ line, count: 1 })
  }
  return runs
    .flatMap(({ line, count }) =>
      count > FEWEST_LINES_LEFT_OUT ? [line, `[${count - 1} more of that line]`] : Array(count).fill(line),
    )
    .join('\n')
}

/** A shell command that runs in the background. */
export class Job {
  state = 'running'
  /** Those that it listens on now, if it is confined. */
  ports: JobPort[] = []
  /** It began in the foreground, and nobody has waited for its end since. */
  isUnfinishedCommand: boolean
  /** When it last put out something new. */
  changedAt = 0
  readonly cwd: string
  readonly confinement?: Confinement
  readonly terminal?: JobTerminal
  readonly ended: Promise<void>
  private readonly printed = new BoundedOutput()
  private reportedScreen = ''
  private unread = new BoundedOutput(KEPT_BYTES.reviewed)
  private reportedState = 'running'
  private reportedPorts: string[] = []
  private readonly announced = new Set<string>()
  private readonly abort: AbortController
  private readonly release: AbortController

  constructor(
    readonly id: string,
    readonly command: string,
    { script = command, confinement, terminal, ...options }: JobOptions,
    announce: (text: string) => void,
    begun?: Begun,
  ) {
    this.cwd = options.cwd
    this.confinement = confinement
    this.terminal = terminal
    this.isUnfinishedCommand = begun !== undefined
    this.abort = begun?.stop ?? new AbortController()
    this.release = begun?.release ?? new AbortController()
    const [{ signal }, { signal: release }] = [this.abort, this.release]
    const add = (chunk: Buffer): void => {
      this.printed.add(chunk)
      this.unread.add(chunk)
    }
    const receive = (chunk: Buffer): void => {
      const { screen } = this
      const lasting = terminal ? Buffer.from(terminal.receive(chunk)) : chunk
      add(lasting)
      if (lasting.length > 0 || screen !== this.screen) this.changedAt = Date.now()
    }
    const onPorts = (ports: JobPort[]): void => {
      this.ports = ports
      for (const text of ports.map(describePort)) {
        if (this.announced.has(text) || this.announced.size >= MAX_ANNOUNCED) continue
        this.announced.add(text)
        announce(text)
      }
    }
    const input = terminal && { tty: true, stdin: terminal.requests }
    const running =
      begun?.run.handOver(receive) ??
      streamShell(script, { ...options, ...input, signal, release, isJob: true, onPorts }, receive)
    this.ended = running
      .then((exit) => {
        for (const line of noteLines(exit)) add(Buffer.from(`\n${line}`))
        return signal.aborted ? 'stopped' : exit.timedOut ? 'timed out' : `exited with status ${exit.code}`
      }, messageOf)
      .then((state) => {
        this.state = state
        this.ports = []
      })
  }

  get isRunning(): boolean {
    return this.state === 'running'
  }

  /** All that it has put out, within bounds. */
  get output(): string {
    return joined(String(this.printed), this.screen)
  }

  private get screen(): string {
    return this.terminal?.frame.text ?? ''
  }

  /** Its terminal, or else throws why it takes no input. */
  openTerminal(): JobTerminal {
    if (!this.terminal) throw new UsageError(`Job ${this.id} takes no input, because it was not started with tty.`)
    if (!this.isRunning) throw new UsageError(`Job ${this.id} takes no more input: ${this.state}.`)
    return this.terminal
  }

  /** Lets it outlive Rille, unless it is in a sandbox, which cannot. */
  leave(): Promise<void> {
    if (this.confinement) return this.stop()
    this.release.abort()
    return this.ended
  }

  get hasNewScreen(): boolean {
    return this.screen !== this.reportedScreen
  }

  stop(): Promise<void> {
    this.abort.abort()
    return this.ended
  }

  /** Makes all of its output and its state news again. */
  retell(): void {
    this.unread = new BoundedOutput(KEPT_BYTES.reviewed)
    this.unread.add(Buffer.from(String(this.printed)))
    this.reportedScreen = ''
    this.reportedState = 'running'
    this.reportedPorts = []
  }

  /** A line for each port that is new since the last call, or has a new fate. */
  takePortNews(): string[] {
    const known = this.reportedPorts
    this.reportedPorts = this.ports.map(describePort)
    return this.reportedPorts.filter((text) => !known.includes(text))
  }

  /**
   * The output since the last call and any screen, or undefined when neither they nor the state is new.
   * @param wholeWords a word that is still being printed waits for the next call
   */
  takeNews(wholeWords: boolean): string | undefined {
    const unfinished = wholeWords && this.isRunning && !this.terminal ? this.unread.lastWord : ''
    const all = String(this.unread)
    const output = all.endsWith(unfinished) ? all.slice(0, all.length - unfinished.length).trimEnd() : all
    if (output === '' && this.reportedState === this.state && this.reportedScreen === this.screen) return undefined
    this.unread = new BoundedOutput(KEPT_BYTES.reviewed)
    if (output !== all) this.unread.add(Buffer.from(unfinished))
    this.reportedState = this.state
    const known = this.reportedScreen
    this.reportedScreen = this.screen
    return withoutKnown(joined(this.terminal ? withoutRepeats(output) : output, this.screen), known)
  }
}

export class Jobs {
  readonly all: Job[] = []
  /** For each command that is being waited for, what turns it into a job. */
  readonly foreground = new Set<() => void>()
  /** Jobs whose output is kept from the model. */
  private readonly hidden = new WeakSet<Job>()

  constructor(
    private readonly onChange: (job: Job) => void,
    private readonly onPort: (job: Job, text: string) => void,
  ) {}

  get forModel(): Job[] {
    return this.all.filter((job) => !this.hidden.has(job))
  }

  /** One that the model may know of. */
  find(id: string): Job {
    const found = this.forModel.find((job) => job.id === id)
    if (found) return found
    const ids = this.forModel.map((job) => job.id).join(', ')
    throw new Error(`There is no job ${id}. ${ids ? `The jobs are: ${ids}.` : 'Start one with bash and background.'}`)
  }

  /** With `begun`, the command is running already. */
  start(command: string, { hidden, ...options }: JobOptions & { hidden?: boolean }, begun?: Begun): Job {
    const job: Job = new Job(String(this.all.length + 1), command, options, (text) => this.onPort(job, text), begun)
    this.all.push(job)
    if (hidden) this.hidden.add(job)
    this.onChange(job)
    void job.ended.then(() => this.onChange(job))
    return job
  }

  async leaveAll(): Promise<void> {
    await Promise.all(this.all.map((job) => job.leave()))
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.all.map((job) => job.stop()))
  }
}
