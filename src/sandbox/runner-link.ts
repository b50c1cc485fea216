import type { ChildProcess } from 'node:child_process'
import { Server, Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { whenAborted } from '../core/async.ts'
import { causeOf } from '../core/errors.ts'
import { oneLine } from '../core/text.ts'
import { shipped } from '../system/paths.ts'
import { childProcess, type Exit, type OnOutput, type RunOptions } from '../system/process.ts'
import type { Seed } from './home/seeding.ts'
import type { RunnerRequest, RunnerResponse, Targets } from './protocol.ts'

type Answer = Extract<RunnerResponse, { type: 'done' }> & { server?: Server; socket?: Socket }
type WithoutId<T> = T extends unknown ? Omit<T, 'id'> : never

interface Pending {
  resolve(answer: Answer): void
  reject(error: Error): void
  onOutput?: OnOutput
}

/** How long the runner gets to stop a command before the whole sandbox is ended. */
const STOP_MS = 3000

export const runnerFiles = (): string[] => [process.execPath, shipped('dist', 'sandbox-runner.cjs')]

/** Rille's end of a runner. Whatever comes from there may have been made up by a command. */
export class RunnerLink {
  readonly ended: Promise<void>
  /** Under bubblewrap, the id that the first process inside has outside. */
  readonly pid: Promise<number | undefined>
  hasEnded = false
  /** Why it was ended, for the commands that were still running. */
  private reason?: string
  private readonly child: ChildProcess
  private readonly pending = new Map<number, Pending>()
  private lastId = 0

  /** @param confiner the command that the runner is started through */
  constructor([program = '', ...args]: string[], env: NodeJS.ProcessEnv) {
    const asksPid = process.platform === 'linux'
    this.child = childProcess().spawn(program, [...(asksPid ? ['--info-fd', '4'] : []), ...args, ...runnerFiles()], {
      cwd: '/',
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', asksPid ? 'pipe' : 'ignore'],
    })
    this.pid = new Promise((resolve) => {
      let info = ''
      this.child.stdio[4]?.on('data', (chunk) => {
        info += chunk
        const pid = /"child-pid": (\d+)\D/.exec(info)?.[1]
        if (pid) resolve(Number(pid))
      })
      this.child.on('close', () => resolve(undefined))
    })
    let complaint = ''
    this.child.stderr?.on('data', (chunk) => {
      complaint = (complaint + chunk).slice(0, 1000)
    })
    createInterface({ input: this.child.stdout as Readable }).on('line', (line) => this.receive(line))
    this.child.on('message', (message, handle) => {
      const { id } = Object(message)
      if (handle instanceof Server) this.pending.get(id)?.resolve({ type: 'done', id, server: handle })
      if (handle instanceof Socket) this.pending.get(id)?.resolve({ type: 'done', id, socket: handle })
    })
    this.ended = new Promise((resolve) => {
      const end = (cause: string): void => {
        this.hasEnded = true
        this.reason ??= oneLine(cause, 400) || 'the sandbox ended'
        for (const { reject } of this.pending.values()) reject(new Error(this.reason))
        resolve()
      }
      this.child.on('error', (error) => end(causeOf(error))).on('close', () => end(complaint))
    })
  }

  async seed(root: string, seeds: Seed[]): Promise<void> {
    await this.request({ type: 'seed', root, seeds })
  }

  /** Which of the targets the runner could reach. */
  async prove(targets: Targets): Promise<string[]> {
    return (await this.request({ type: 'prove', targets })).reached ?? Object.keys(targets)
  }

  /** A server here whose socket listens in there. */
  async listen(host: string, port: number): Promise<Server> {
    const { server } = await this.request({ type: 'listen', host, port })
    if (!server) throw new Error('the sandbox did not open a port')
    return server
  }

  /** A socket here that is connected in there. */
  async connect(host: string, port: number): Promise<Socket> {
    const { socket } = await this.request({ type: 'connect', host, port })
    if (!socket) throw new Error('the sandbox did not connect')
    socket.allowHalfOpen = true
    return socket
  }

  /** As `runProcess`, but inside. A command could stop the runner's clock, so a time limit has to come as the signal. */
  readonly run = async (argv: readonly string[], options: RunOptions, onOutput: OnOutput): Promise<Exit> => {
    const { cwd, env, input, stdin, isJob, signal = new AbortController().signal } = options
    const running = this.request(
      { type: 'run', argv, options: { cwd, env, input, isJob }, hasStdin: !!stdin },
      onOutput,
    )
    const id = this.lastId
    stdin?.on('data', (chunk: Buffer) =>
      this.child.send({ type: 'input', id, base64: chunk.toString('base64') }, () => {}),
    )
    let overdue: NodeJS.Timeout | undefined
    const stopListening = whenAborted(signal, () => {
      this.child.send({ type: 'stop', id }, () => {})
      overdue = setTimeout(() => this.end('the command would not stop, so its sandbox was ended'), STOP_MS)
    })
    try {
      const { exit } = await running
      return { code: Number(exit?.code), timedOut: false, leftOrphans: exit?.leftOrphans === true }
    } finally {
      stopListening()
      clearTimeout(overdue)
    }
  }

  end(reason: string): Promise<void> {
    this.reason ??= reason
    this.child.kill('SIGKILL')
    return this.ended
  }

  private request(request: WithoutId<RunnerRequest>, onOutput?: Pending['onOutput']): Promise<Answer> {
    const id = ++this.lastId
    return new Promise<Answer>((resolve, reject) => {
      if (this.hasEnded) throw new Error(this.reason)
      this.pending.set(id, { resolve, reject, onOutput })
      // A failure to send means that the runner has ended, which is reported when it closes.
      this.child.send({ ...request, id }, () => {})
    }).finally(() => this.pending.delete(id))
  }

  private receive(line: string): void {
    try {
      const response: RunnerResponse = JSON.parse(line)
      const pending = this.pending.get(response.id)
      if (response.type === 'output')
        pending?.onOutput?.(Buffer.from(response.base64, 'base64'), response.stream === 'stderr' ? 'stderr' : 'stdout')
      else if (response.type === 'done') pending?.resolve({ ...response, server: undefined, socket: undefined })
      else pending?.reject(new Error(String(response.message)))
    } catch {
      // Not the runner's own words.
    }
  }
}
