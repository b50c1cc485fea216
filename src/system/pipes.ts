// Node gives a child sockets, and Linux cannot open /dev/stdin, /dev/stdout or /dev/stderr where they are sockets.
// Node cannot make a pipe either. So the shell that starts the program makes them, and Node opens their ends in /proc.
import type { ChildProcess } from 'node:child_process'
import { closeSync, constants, fstatSync, openSync, readlinkSync } from 'node:fs'
import { type Duplex, PassThrough, pipeline, type Readable, type Writable } from 'node:stream'
import { lazy } from '../core/async.ts'
import { attempt } from './attempt.ts'

export interface Stdio {
  stdin?: Writable
  stdout: Readable
  stderr: Readable
}

/** A /proc from another namespace has other processes under our numbers. macOS has none, and can open its sockets. */
const hasOwnProc = lazy(() => attempt(() => readlinkSync('/proc/self')) === String(process.pid))

/**
 * Makes pipes on descriptors 4 to 6, says so on descriptor 3, and takes those that the answer names.
 * A here-document is a pipe that costs no process, except in bash before 5.1.
 */
const OFFER_PIPES = `{ case $BASH_VERSION in
[1-4].*|5.0.*) command set +o posix; command eval 'exec 4< <(echo) 5< <(echo) 6< <(echo)' ;;
*) command exec 4<<. 5<<. 6<<.

.

.

.
esac; read _ <&4; read _ <&5; read _ <&6; command exec 5>/proc/self/fd/5 6>/proc/self/fd/6; } 2>/dev/null
echo >&3; read RILLE_PIPES <&3 || exit
case $RILLE_PIPES in all) exec <&4 >&5 2>&6 ;; outputs) exec >&5 2>&6 ;; esac; exec 4<&- 5>&- 6>&-
`

/** What the shell has to run first, with a socket to Rille on descriptor 3. */
export const pipesScript = (): string => (hasOwnProc() ? OFFER_PIPES : '')

/** Undefined if any cannot be had, as when descriptors have run out. The sockets then still serve. */
function openPipes({ pid, stdin }: ChildProcess): Stdio | undefined {
  const opened: number[] = []
  const open = (descriptor: number, access: number): number => {
    const fd = openSync(`/proc/${pid}/fd/${descriptor}`, access | constants.O_NONBLOCK)
    opened.push(fd)
    if (!fstatSync(fd).isFIFO()) throw new Error('It is no pipe.')
    return fd
  }
  try {
    const { O_RDONLY, O_WRONLY } = constants
    const [input, output, errors] = [stdin && open(4, O_WRONLY), open(5, O_RDONLY), open(6, O_RDONLY)]
    const { Socket } = process.getBuiltinModule('node:net')
    const streamOf = (fd: number): Duplex => new Socket({ fd, readable: fd !== input, writable: fd === input })
    return { stdin: input === null ? undefined : streamOf(input), stdout: streamOf(output), stderr: streamOf(errors) }
  } catch {
    for (const fd of opened) closeSync(fd)
    return undefined
  }
}

/** The streams of a child that runs `pipesScript`. They can be used at once, and destroying one closes its pipe. */
export function connectPipes(child: ChildProcess): Stdio & { sources: Readable[] } {
  const sources: Readable[] = []
  const stdin = child.stdin ? new PassThrough() : undefined
  const [stdout, stderr] = [new PassThrough(), new PassThrough()]
  const connect = (ends: Pick<ChildProcess, keyof Stdio> | Stdio): void => {
    if (stdin && ends.stdin) pipeline(stdin, ends.stdin, () => ends.stdin?.destroy())
    for (const [from, to] of [[ends.stdout, stdout] as const, [ends.stderr, stderr] as const]) {
      if (from) {
        sources.push(from)
        pipeline(from, to, () => {})
      } else to.end()
    }
  }
  child.on('exit', () => stdin?.destroy())
  // A child that found no free descriptor has no stdio.
  const control = child.stdio?.[3] as Duplex | undefined
  if (!control || !child.pid || !hasOwnProc()) connect(child)
  else {
    const onEnd = (): void => connect(child)
    control.on('error', () => {}).once('close', onEnd)
    control.once('data', () => {
      control.off('close', onEnd)
      const pipes = openPipes(child)
      control.write(`${!pipes ? 'none' : pipes.stdin ? 'all' : 'outputs'}\n`)
      if (pipes) for (const socket of [child.stdin, child.stdout, child.stderr]) socket?.destroy()
      connect(pipes ?? child)
    })
  }
  return { stdin, stdout, stderr, sources }
}
