// A person's terminal, and the desktop around it. The chat draws on this one or on one that is attached, alike.
import { closeSync, openSync } from 'node:fs'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Pasted, readPasted, writeClipboard } from '../../system/clipboard.ts'
import { childProcess, type HandOver } from '../../system/process.ts'
import { ignoreKeyboardSignals } from './keyboard-signals.ts'

export type Size = [columns: number, rows: number]

export interface TtyListener {
  onInput(text: string): void
  /** Its size has changed, or it has caught up. */
  onChange(): void
  onHangUp(): void
}

export interface Tty {
  readonly env: NodeJS.ProcessEnv
  readonly size: Size
  /** It has yet to take what was written, as over a connection that has stalled. */
  readonly isBehind: boolean
  listen(listener: TtyListener): void
  write(text: string): void
  /** Only a raw terminal passes keys on. */
  setRaw(isRaw: boolean): void
  /** Lends it to a program until that ends. */
  run: HandOver
  /** Resolves once the shell has resumed Rille. */
  suspend(): Promise<void>
  copy(text: string): Promise<unknown>
  paste(): Promise<Pasted>
  /** Keeps what is typed and not sent, in case the session's process is killed. */
  noteDraft?(text: string): void
  /** Gives it back to the shell. @param goesOn the session does */
  leave(words: string, goesOn: boolean): void | Promise<void>
}

/** What Node has behind a terminal's stream. */
type Handle = { setBlocking(isBlocking: boolean): void; close(): void }
const handleOf = (stream: NodeJS.WriteStream): Handle | undefined => (stream as { _handle?: Handle })._handle

/** The terminal of this process. */
export class LocalTty implements Tty {
  readonly env = process.env
  private listener?: TtyListener
  private isGone = false

  constructor() {
    const hangUp = (): void => this.hangUp()
    const change = (): void => this.listener?.onChange()
    process.stdin.setEncoding('utf8').on('end', hangUp).on('error', hangUp)
    process.stdin.on('data', (text: string) => this.listener?.onInput(text))
    process.stdout.on('resize', change).on('drain', change)
  }

  /** Asked afresh, since a resize goes unreported while another program has the terminal. A new one may have no size. */
  get size(): Size {
    const [columns, rows] = process.stdout.getWindowSize()
    return [columns || 80, rows || 24]
  }

  get isBehind(): boolean {
    return process.stdout.writableNeedDrain
  }

  listen(listener: TtyListener): void {
    this.listener = listener
    // It may have hung up while nobody was listening.
    if (this.isGone) setImmediate(() => this.listener?.onHangUp())
  }

  hangUp(): void {
    if (this.isGone) return
    this.isGone = true
    this.listener?.onHangUp()
  }

  write(text: string): void {
    process.stdout.write(text)
  }

  setRaw(isRaw: boolean): void {
    // A write that waits for a stalled connection would hold up the whole session.
    handleOf(process.stdout)?.setBlocking(!isRaw)
    process.stdin.setRawMode(isRaw)[isRaw ? 'resume' : 'pause']()
  }

  run: HandOver = async ([program = '', ...args], { cwd, env, input, capture, signal, timeoutMs }) => {
    const heedSignals = ignoreKeyboardSignals()
    try {
      await this.flushed()
      const child = childProcess().spawn(program, args, {
        ...{ cwd, signal, timeout: timeoutMs, env: { ...process.env, ...env } },
        stdio: [input === undefined ? 'inherit' : 'pipe', capture ? 'pipe' : 'inherit', 'inherit'],
      })
      child.stdin?.on('error', () => {}).end(input)
      const stdout = child.stdout
        ? process
            .getBuiltinModule('node:stream/consumers')
            .buffer(child.stdout)
            .catch(() => Buffer.alloc(0))
        : Buffer.alloc(0)
      const code = await new Promise<number>((resolve) => {
        child.on('exit', (status, killer) => resolve(status ?? 128 + constants.signals[killer ?? 'SIGKILL']))
        child.on('error', () => child.pid ?? resolve(127))
      })
      // The program may have noticed first, and ended because of it.
      if (!process.getBuiltinModule('node:tty').isatty(1)) this.hangUp()
      signal?.throwIfAborted()
      return { code, stdout: await stdout, stderr: Buffer.alloc(0), timedOut: child.killed, leftOrphans: false }
    } finally {
      heedSignals()
    }
  }

  async suspend(): Promise<void> {
    await this.flushed()
    // The whole group, as the terminal would, in case Rille was started through npm.
    process.kill(0, 'SIGTSTP')
    // Reached once the shell resumes it, or at once where there is no job control.
    await sleep(50)
  }

  copy = writeClipboard
  paste = readPasted

  leave(words: string, goesOn: boolean): void {
    const hasShell = !this.isGone
    this.listener = undefined
    const hint =
      goesOn && hasShell ? 'You can close this terminal. Its shell may call the job stopped, but it runs on.\n' : ''
    this.write(words + hint)
    if (goesOn) void this.letGo(hasShell ? words : undefined)
  }

  private flushed(): Promise<unknown> {
    return new Promise((resolve) => process.stdout.write('', resolve))
  }

  /** From here on nothing may touch the terminal, not even Node, which resets its modes as it exits. */
  private async letGo(wordsForShell?: string): Promise<void> {
    await this.flushed()
    process.stdin.destroy()
    for (const stream of [process.stdout, process.stderr]) {
      handleOf(stream)?.close()
      // These two cannot be destroyed, and a write to a closed handle would never end.
      stream._writev = undefined
      stream._write = (_text, _encoding, done) => done()
    }
    for (const fd of [0, 1, 2]) {
      closeSync(fd)
      openSync('/dev/null', 'r+')
    }
    if (wordsForShell) (await import('./job-control.ts')).returnToShell(wordsForShell)
  }
}
