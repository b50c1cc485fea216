import { messageOf } from '../core/errors.ts'
import type { JobPort } from '../system/process.ts'
import { BoundedOutput, KEPT_BYTES } from './output.ts'
import { noteLines, type ShellOptions, streamShell } from './shell.ts'

interface JobOptions extends Pick<ShellOptions, 'timeoutMs' | 'launch' | 'env'> {
  /** What is really run, where that differs from the command that is shown. */
  script?: string
  cwd: string
}

export const describePort = ({ port, refusal }: JobPort): string =>
  refusal
    ? `port ${port} is not published outside the sandbox, because ${refusal}`
    : `port ${port} is published at http://localhost:${port}`

/** A job such as a test runner may open new ports without end. */
const MAX_ANNOUNCED = 8

/** A shell command that runs in the background. */
export class Job {
  state = 'running'
  /** Those that it listens on now, if it is confined. */
  ports: JobPort[] = []
  readonly output = new BoundedOutput()
  readonly ended: Promise<void>
  private unread = new BoundedOutput(KEPT_BYTES.reviewed)
  private reportedState = 'running'
  private reportedPorts: string[] = []
  private readonly announced = new Set<string>()
  private readonly abort = new AbortController()

  constructor(
    readonly id: string,
    readonly command: string,
    { script = command, ...options }: JobOptions,
    announce: (text: string) => void,
  ) {
    const { signal } = this.abort
    const add = (chunk: Buffer): void => {
      this.output.add(chunk)
      this.unread.add(chunk)
    }
    const onPorts = (ports: JobPort[]): void => {
      this.ports = ports
      for (const text of ports.map(describePort)) {
        if (this.announced.has(text) || this.announced.size >= MAX_ANNOUNCED) continue
        this.announced.add(text)
        announce(text)
      }
    }
    this.ended = streamShell(script, { ...options, signal, isJob: true, onPorts }, add)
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

  stop(): Promise<void> {
    this.abort.abort()
    return this.ended
  }

  /** Makes all of its output and its state news again. */
  retell(): void {
    this.unread = new BoundedOutput(KEPT_BYTES.reviewed)
    this.unread.add(Buffer.from(String(this.output)))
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
   * The output since the last call, or undefined when neither it nor the state is new.
   * @param wholeWords a word that is still being printed waits for the next call
   */
  takeNews(wholeWords: boolean): string | undefined {
    const unfinished = wholeWords && this.isRunning ? this.unread.lastWord : ''
    const all = String(this.unread)
    const output = all.endsWith(unfinished) ? all.slice(0, all.length - unfinished.length).trimEnd() : all
    if (output === '' && this.reportedState === this.state) return undefined
    this.unread = new BoundedOutput(KEPT_BYTES.reviewed)
    if (output !== all) this.unread.add(Buffer.from(unfinished))
    this.reportedState = this.state
    return output
  }
}

export class Jobs {
  readonly all: Job[] = []
  /** Jobs whose output is kept from the model. */
  private readonly hidden = new WeakSet<Job>()

  constructor(
    private readonly onChange: (job: Job) => void,
    private readonly onPort: (job: Job, text: string) => void,
  ) {}

  get forModel(): Job[] {
    return this.all.filter((job) => !this.hidden.has(job))
  }

  start(command: string, { hidden, ...options }: JobOptions & { hidden?: boolean }): Job {
    const job: Job = new Job(String(this.all.length + 1), command, options, (text) => this.onPort(job, text))
    this.all.push(job)
    if (hidden) this.hidden.add(job)
    this.onChange(job)
    void job.ended.then(() => this.onChange(job))
    return job
  }

  async stopAll(): Promise<void> {
    await Promise.all(this.all.map((job) => job.stop()))
  }
}
