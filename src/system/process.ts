import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import type { Readable, Writable } from 'node:stream'
import { MAX_TIMER_MS, randomId, whenAborted } from '../core/async.ts'
import { causeOf } from '../core/errors.ts'
import { attempt } from './attempt.ts'
import { inTurn } from './descriptors.ts'
import { connectPipes, pipesScript, type Stdio } from './pipes.ts'
import { findStrays } from './strays.ts'

export interface RunOptions {
  cwd: string
  /** Added to Rille's own environment; an undefined value removes the variable. */
  env?: NodeJS.ProcessEnv
  input?: string | Uint8Array
  /** For input that comes while it runs. */
  stdin?: Readable
  /** Counted from its start, not from when it began to wait for its turn. */
  timeoutMs?: number
  signal?: AbortSignal
  /** Lets go of it: it counts as ended, and outlives Rille. */
  release?: AbortSignal
  /** It may run for long with nobody waiting, so it gives way when file descriptors run short. */
  isJob?: boolean
  /** A sandbox then publishes the ports that it listens on, and keeps telling which those are. */
  onPorts?(ports: JobPort[]): void
}

/** A port that a confined job listens on. */
export interface JobPort {
  port: number
  /** The machine's addresses that it is published on. */
  hosts: string[]
  /** Why there are none. */
  refusal?: string
}

export interface Exit {
  /** The exit status, or 128 plus the number of the signal that ended it. */
  code: number
  timedOut: boolean
  /** The program left processes behind that held its output open. They have been ended. */
  leftOrphans: boolean
}

export type OnOutput = (chunk: Buffer, stream: 'stdout' | 'stderr') => void

/**
 * Starts the program, with the variable `$1` as its mark, beside a watcher. Once descriptor 3 closes, that kills the
 * process group and, where there is a /proc, whatever else bears the mark. The kernel closes it however Rille ends,
 * so this holds even after `kill -9`. Only the word `keep` calls it off.
 */
const WITH_WATCHER = `( (trap '' TERM; read RILLE_FATE <&3; [ "$RILLE_FATE" = keep ] && exit; PATH=$PATH:/usr/bin:/bin
for _ in 1 2 3; do for file in $(grep -lsF "$1=" /proc/[0-9]*/environ); do file=\${file%/*}; kill -KILL \${file##*/}; done; done
kill -KILL 0) >/dev/null 2>&1 & ); export "$1=1"; shift; exec "$@" 3<&-`
const MAX_SWEEPS = 10
const SIGTERM_STATUS = 143
const GRACE_MS = 500
const DRAIN_MS = 50
export const MAX_CAPTURE_BYTES = 16_000_000

/** Not imported, since most starts run no program. */
export const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process')

const marks = new WeakMap<ChildProcess, string>()

/** A running program. Its input and output are the streams here, and not those of `child`. */
export interface Group extends Stdio {
  child: ChildProcess
  /** The pipes that its outputs come from. */
  sources: Readable[]
}

/** Starts a program in a process group of its own, which cannot outlive Rille. */
export function spawnGroup(
  argv: readonly string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  stdin: 'ignore' | 'pipe',
): Group {
  // A name, not a value, so that a Rille inside a command adds its marks to the outer one's.
  const mark = `RILLE_PROCESS_${randomId()}`
  const child = childProcess().spawn('/bin/sh', ['-c', pipesScript() + WITH_WATCHER, 'rille', mark, ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [stdin, 'pipe', 'pipe', 'pipe'],
  })
  marks.set(child, mark)
  return { child, ...connectPipes(child) }
}

export function closeStreams({ child, stdin, stdout, stderr }: Group): void {
  // A child that found no free descriptor has no stdio.
  for (const stream of [stdin, stdout, stderr, ...(child.stdio ?? [])]) stream?.destroy()
}

/** Calls the watcher off, and gives each output a reader that lasts, since a write to a closed pipe would kill. */
async function letGo(group: Group): Promise<void> {
  if (group.sources.length === 0) await once(group.stdout, 'pipe')
  for (const source of group.sources.filter(({ destroyed }) => !destroyed))
    childProcess()
      .spawn('/bin/sh', ['-c', 'command -p cat'], { cwd: '/', stdio: [source, 'ignore', 'ignore'], detached: true })
      .on('error', () => {})
      .unref()
  await new Promise((sent) => (group.child.stdio[3] as Writable).write('keep\n', sent))
  group.child.removeAllListeners('exit').unref()
  closeStreams(group)
}

/** Waits until the program has ended and all its output has been given out. */
export async function whenClosed({ child, stdout, stderr }: Group): Promise<void> {
  // Output that nobody reads any more would never end.
  child.on('exit', () => stdout.resume())
  await Promise.allSettled([child, stdout, stderr].map((each) => once(each, 'close')))
}

/** It may have ended already. */
const send = (pid: number, signal: NodeJS.Signals): void => void attempt(() => process.kill(pid, signal))

export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  if (child.pid) send(-child.pid, signal)
}

/** Signals all that has left the group, adds it to `strays`, and says whether any of it was new. */
async function signalStrays(child: ChildProcess, signal: NodeJS.Signals, strays: Set<number>): Promise<boolean> {
  const mark = marks.get(child)
  const found = child.pid && mark ? await findStrays({ leader: child.pid, mark }, strays) : []
  const { size } = strays
  for (const pid of found) {
    strays.add(pid)
    send(pid, signal)
  }
  return strays.size > size
}

/** Kills whatever has this variable in its environment. It is for programs that a library starts, in Rille's own group. */
export async function killMarked(mark: string): Promise<void> {
  for (const pid of await findStrays({ leader: -1, mark }, new Set())) send(pid, 'SIGKILL')
}

async function killAll(child: ChildProcess, strays: Set<number>): Promise<void> {
  // One may start another between being found and being killed.
  for (let sweeps = 1; (await signalStrays(child, 'SIGKILL', strays)) && sweeps < MAX_SWEEPS; sweeps++);
  signalGroup(child, 'SIGKILL')
}

/**
 * Runs a program in a session of its own, with no terminal, and ends all that it started.
 * Only a daemon that it detached, output and all, outlives it, and only if it ends by itself.
 */
export async function runProcess(argv: readonly string[], options: RunOptions, onOutput: OnOutput): Promise<Exit> {
  options.signal?.throwIfAborted()
  const exit = await inTurn(options.isJob ? 'background' : 'foreground', options.signal, () =>
    run(argv, options, onOutput),
  )
  return exit ?? { code: SIGTERM_STATUS, timedOut: false, leftOrphans: false }
}

function run(argv: readonly string[], options: RunOptions, onOutput: OnOutput): Promise<Exit> {
  return new Promise((resolve, reject) => {
    const group = spawnGroup(
      argv,
      options.cwd,
      { ...process.env, ...options.env },
      (options.input ?? options.stdin) === undefined ? 'ignore' : 'pipe',
    )
    const { child, stdin } = group
    const timers: NodeJS.Timeout[] = []
    const exit: Exit = { code: 0, timedOut: false, leftOrphans: false }
    const strays = new Set<number>()
    let ending: Promise<void> | undefined
    const end = (): void => {
      // Strays come first, while their parents are still there to tell whose they are.
      ending ??= signalStrays(child, 'SIGTERM', strays).then(() => {
        signalGroup(child, 'SIGTERM')
        timers.push(setTimeout(killAll, GRACE_MS, child, strays))
      })
    }
    const stopListening = options.signal && whenAborted(options.signal, end)
    const stopHolding =
      options.release &&
      whenAborted(options.release, () => {
        if (ending || child.exitCode !== null) return
        stopListening?.()
        for (const timer of timers) clearTimeout(timer)
        letGo(group).then(() => resolve(exit), reject)
      })
    const cleanUp = async (): Promise<void> => {
      stopHolding?.()
      stopListening?.()
      if (ending) await ending
      for (const timer of timers) clearTimeout(timer)
      if (ending || exit.leftOrphans) await killAll(child, strays)
      else signalGroup(child, 'SIGKILL')
      closeStreams(group)
    }
    if (options.timeoutMs) {
      const timeOut = (): void => {
        exit.timedOut = true
        end()
      }
      timers.push(setTimeout(timeOut, Math.min(options.timeoutMs, MAX_TIMER_MS)))
    }

    // Done once the program has exited and both of its outputs have ended.
    let pending = 3
    const settle = (): void => {
      if (--pending === 0) void cleanUp().then(() => resolve(exit))
    }
    for (const stream of ['stdout', 'stderr'] as const) {
      group[stream].on('data', (chunk: Buffer) => onOutput(chunk, stream)).on('end', settle)
    }
    stdin?.on('error', () => {})
    if (stdin && options.stdin) options.stdin.pipe(stdin)
    else stdin?.end(options.input)
    child.on('error', (error) => {
      void cleanUp()
      reject(new Error(`Cannot run ${argv[0]} in ${options.cwd}: ${causeOf(error)}.`))
    })
    child.on('exit', (code, signal) => {
      exit.code = code ?? 128 + constants.signals[signal ?? 'SIGKILL']
      const abandonOutput = (): void => {
        if (pending <= 0) return
        exit.leftOrphans = true
        pending = 1
        settle()
      }
      // setImmediate lets output that is already in the pipe be read first.
      timers.push(setTimeout(() => setImmediate(abandonOutput), DRAIN_MS))
      settle()
    })
  })
}

export interface Captured extends Exit {
  stdout: Buffer
  stderr: Buffer
}

/** Runs a program in the terminal. With `capture`, its standard output is collected instead of shown. */
export type HandOver = (argv: readonly string[], options: RunOptions & { capture?: boolean }) => Promise<Captured>

/** Runs a program and collects its output. Throws if it prints more than `maxBytes`. */
export async function capture(
  argv: readonly string[],
  options: RunOptions,
  maxBytes = MAX_CAPTURE_BYTES,
  launch = runProcess,
): Promise<Captured> {
  options.signal?.throwIfAborted()
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] }
  const stop = new AbortController()
  const stopListening = options.signal && whenAborted(options.signal, () => stop.abort())
  let size = 0
  const exit = await launch(argv, { ...options, signal: stop.signal }, (chunk, stream) => {
    size += chunk.length
    if (size > maxBytes) stop.abort()
    else output[stream].push(chunk)
  }).finally(stopListening)
  options.signal?.throwIfAborted()
  if (size > maxBytes) throw new Error(`${argv[0]} printed more than ${maxBytes / 1e6} MB.`)
  return { ...exit, stdout: Buffer.concat(output.stdout), stderr: Buffer.concat(output.stderr) }
}
