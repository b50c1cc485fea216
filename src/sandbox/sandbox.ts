import { isDeepStrictEqual } from 'node:util'
import { abortable, eitherSignal, oneAtATime } from '../core/async.ts'
import { messageOf } from '../core/errors.ts'
import { listed } from '../core/text.ts'
import { type Checkout, homeOf } from '../project/checkout.ts'
import { isInside, shortPath } from '../system/paths.ts'
import type { Exit, OnOutput, RunOptions } from '../system/process.ts'
import { type Cell, startCell, Unavailable } from './cell.ts'
import type { Confiner } from './confinement.ts'
import { Deadline } from './deadline.ts'
import { gitFoldersDir } from './git/folder.ts'
import { PrivateGit } from './git/private-git.ts'
import { explainRefusal } from './hints.ts'
import { Inspector } from './inspector.ts'
import { Planner } from './planner.ts'
import { Ports } from './ports.ts'
import { readOnlyWrapper } from './read-only-wrapper.ts'
import { Scratch } from './scratch.ts'
import type { Supervisor } from './supervisor.ts'
import type { Terms } from './terms.ts'

interface Running {
  cell: Cell
  supervisor: Supervisor
  signal: AbortSignal
  deadline: Deadline
  /** By host, so that each is asked about once, however many connections a command opens. */
  answers: Map<string, Promise<void>>
  notes: Set<string>
}

/** One agent's sandbox. Each command runs in a cell whose mounts are right when it starts, and an older cell lasts as long as its jobs. */
export class Sandbox {
  readonly ports = new Ports()
  readonly scratch: Scratch
  readonly planner: Planner
  private readonly inspector: Inspector
  private readonly git?: PrivateGit
  /** The one that the last command got. */
  private latest?: Cell
  private readonly cells = new Set<Cell>()
  private readonly running = new Set<Running>()
  /** What the user has been told that each older cell no longer hides. */
  private readonly exposed = new WeakMap<Cell, Set<string>>()
  private proof?: Promise<boolean>
  private hasEnded = false
  /** Starting a command, ending one and inspecting all change what the others go by. */
  private readonly exclusive = oneAtATime((work: () => Promise<unknown>) => work()) as <T>(
    work: () => Promise<T>,
  ) => Promise<T>

  /** @param checkout as it was at the start, since a command could make git name another folder */
  constructor(private readonly checkout: Checkout) {
    this.scratch = new Scratch(homeOf(checkout).root)
    const closed = (): string[] => {
      const [first, ...others] = [...this.cells]
        .map(({ plan }) => plan.confinement)
        .filter(({ writable }) => writable.length > 0)
      return first?.readOnly.filter((path) => others.every(({ readOnly }) => readOnly.includes(path))) ?? []
    }
    this.inspector = new Inspector(checkout.cwd, [this.scratch.dir, this.scratch.caches, gitFoldersDir()], closed)
    this.git = PrivateGit.of(checkout)
    this.planner = new Planner(checkout, this.scratch, this.inspector, this.git)
  }

  /** Gives a cell that is right for now. Throws `Unavailable` if it cannot be started or fails its proof. */
  prepare(terms: Terms): Promise<Cell> {
    return this.exclusive(async () => (await this.cellFor(terms)).cell)
  }

  /** Runs a program inside. Its notes tell the model what was refused on the way. */
  async run(
    { terms, supervisor }: { terms: Terms; supervisor: Supervisor },
    argv: readonly string[],
    { cwd, env, input, isJob, onPorts, timeoutMs, signal = new AbortController().signal }: RunOptions,
    onOutput: OnOutput,
  ): Promise<Exit & { notes: string[] }> {
    const earlier = await this.inspect()
    const ended = new AbortController()
    const begun = this.exclusive(() => this.begin(terms, supervisor, ended.signal, timeoutMs))
    const command = await abortable(begun, signal).catch((error) => {
      void begun.then((unwanted) => this.finish(unwanted, ended)).catch(() => {})
      throw error instanceof Unavailable
        ? new Error(`Not run, because the sandbox does not work: ${error.message}`)
        : error
    })
    const { cell, deadline, notes } = command
    let exit: Exit
    try {
      const mark = onPorts && this.ports.follow({ supervisor, onPorts }, ended.signal)
      const options = { cwd, input, isJob, env: { ...cell.env, ...env, ...mark } }
      exit = await eitherSignal(signal, deadline.signal, (either) =>
        cell.runner.run(argv, { ...options, signal: either }, onOutput),
      )
    } catch (error) {
      exit = { code: 137, timedOut: false, leftOrphans: false }
      notes.add(messageOf(error))
    }
    await this.finish(command, ended)
    return { ...exit, timedOut: deadline.signal.aborted, notes: [...earlier, ...notes] }
  }

  /** Sets aside what a job has planted, and asks whether to keep it. Gives what to tell the model. */
  async inspect(): Promise<string[]> {
    const newest = [...this.running].at(-1)
    return newest ? this.review(newest) : []
  }

  /** Takes the protected paths as they are now, after a call that was allowed to change them. */
  accept(): void {
    if (this.planner.confiner && this.running.size > 0) this.inspector.accept(this.planner.confiner)
  }

  /** A hint for the model, if the output of the last command shows that the sandbox was in its way. */
  explain(command: string, output: string, ok: boolean): string | undefined {
    const { latest, checkout } = this
    const { confiner } = this.planner
    if (!confiner || !latest) return undefined
    return explainRefusal(
      {
        ...{ command, output, cwd: checkout.cwd, confinement: latest.plan.confinement },
        isReadOnly: confiner.terms.isReadOnly === true,
        isMounted: (path) =>
          process.platform !== 'linux' || confiner.isMounted(path) || isInside(this.scratch.caches, path),
        isHidden: (path) => confiner.isHidden(path),
      },
      ok,
    )
  }

  asSeenInside(text: string): string {
    const { tmp } = this.scratch
    return text.replaceAll(tmp, '/tmp').replaceAll(shortPath(tmp), '/tmp')
  }

  holds(real: string): boolean {
    return isInside(this.scratch.tmp, real)
  }

  /** Whether it can be started and passes its proof. That is found out once. */
  works(terms: Terms): Promise<boolean> {
    this.proof ??= this.prepare(terms).then(
      () => true,
      () => false,
    )
    return this.proof
  }

  /** Shell words that run one program that can only read the checkout. Undefined where the sandbox fails its proof. */
  async readOnlyWrapper(terms: Terms, program: string, files: string[]): Promise<string | undefined> {
    const wasRunning = this.latest !== undefined
    if (!(await this.works(terms))) return undefined
    // No runner is needed for it, so one that was started only for the proof is ended again.
    if (!wasRunning) await this.exclusive(() => this.endIdle(true))
    const { hidden } = this.planner.planFor(terms).plan.confinement
    return readOnlyWrapper(this.checkout, this.scratch, hidden, program, files)
  }

  async end(): Promise<void> {
    this.hasEnded = true
    await this.exclusive(() => Promise.all([...this.cells].map(({ runner }) => runner.end('its agent has ended'))))
    await this.git?.end()
    this.scratch.remove()
  }

  private async begin(terms: Terms, supervisor: Supervisor, signal: AbortSignal, timeoutMs?: number): Promise<Running> {
    const { cell, confiner, found } = await this.cellFor(terms)
    await this.ports.update()
    if (this.running.size === 0) this.inspector.accept(confiner, found)
    const notes = new Set(await this.git?.synchronize(cell, supervisor, this.running.size === 0))
    for (const dir of cell.widened.splice(0)) {
      const text = `The rules hide so many files in ${shortPath(dir, this.checkout.cwd)} that commands see none of that folder.`
      supervisor.warn(text)
      notes.add(text)
    }
    this.warnOfExposure(cell, confiner, supervisor)
    const command: Running = { cell, supervisor, signal, deadline: new Deadline(timeoutMs), answers: new Map(), notes }
    this.running.add(command)
    return command
  }

  /** A running cell cannot be given a mount, and loses the one on a file that is replaced. */
  private warnOfExposure(latest: Cell, confiner: Confiner, supervisor: Supervisor): void {
    for (const cell of [...this.cells].filter((each) => each !== latest)) {
      const known = this.exposed.get(cell) ?? new Set()
      const paths = cell
        .exposes(latest.plan.confinement.hidden)
        .filter((path) => !known.has(path) && confiner.isHidden(path))
      this.exposed.set(cell, new Set([...known, ...paths]))
      const names = listed(paths.map((path) => shortPath(path, this.checkout.cwd)))
      if (names)
        supervisor.warn(
          `A job that began before ${names} was saved can now read it. Restart the job to hide it again. See /jobs.`,
        )
    }
  }

  private async finish(command: Running, ended: AbortController): Promise<void> {
    command.deadline.cancel()
    ended.abort(new Error('The command had ended.'))
    try {
      for (const note of await this.review(command, command)) command.notes.add(note)
    } finally {
      await this.exclusive(async () => {
        this.running.delete(command)
        if (this.running.size === 0) this.inspector.rest()
        await this.endIdle()
        await this.ports.update()
      })
    }
  }

  /** Carries out what commands did in git, and deals with what they planted. Gives what to tell the model. */
  private async review({ supervisor }: Running, ended?: Running): Promise<string[]> {
    const [carried, ask] = await this.exclusive(async () => {
      const writer = ended ?? [...this.running].findLast(({ cell }) => this.git?.isIn(cell))
      const notes = writer ? await this.carryGit(writer, ended !== undefined && this.running.size === 1) : []
      const confiner = this.running.size > 0 ? this.planner.confiner : undefined
      return [notes, confiner && (await this.inspector.inspect(confiner, ended !== undefined))] as const
    })
    // Asking may run a hook in this very sandbox, so others must be able to go on meanwhile.
    return [...carried, ...(ask ? await ask(supervisor) : [])]
  }

  /** That takes a runner, so a new one is started if the command's own has ended. */
  private async carryGit({ cell, supervisor }: Running, isIdle: boolean): Promise<string[]> {
    if (!this.git?.isIn(cell) || !this.planner.confiner) return []
    const live = cell.runner.hasEnded
      ? await this.cellFor(this.planner.confiner.terms).catch(() => undefined)
      : { cell }
    return live ? this.git.carryOut(live.cell, supervisor, isIdle) : []
  }

  private async cellFor(terms: Terms): Promise<{ cell: Cell; confiner: Confiner; found: string[] }> {
    if (this.hasEnded) throw new Error('Its agent has ended.')
    await this.git?.look()
    const { plan: bare, ...rest } = this.planner.planFor(terms)
    const plan = (await this.git?.addTo(bare, rest.confiner)) ?? bare
    if (!this.latest?.isIntact() || !isDeepStrictEqual(this.latest.plan, plan)) {
      await this.endIdle(true)
      this.latest = await startCell(plan, this.checkout.root, this.scratch, (host) => this.admit(host))
      this.cells.add(this.latest)
      await this.ports.add(this.latest)
    }
    return { cell: this.latest, ...rest }
  }

  private async endIdle(evenLatest = false): Promise<void> {
    const needed = new Set([...[...this.running].map(({ cell }) => cell), ...(evenLatest ? [] : [this.latest])])
    for (const cell of [...this.cells].filter((each) => !needed.has(each))) {
      this.cells.delete(cell)
      await cell.runner.end('it was no longer needed')
    }
  }

  /** No connection says which command made it, so it is put down to the newest. */
  private admit(host: string): Promise<void> {
    const commands = [...this.running].filter(({ signal, cell }) => !signal.aborted && cell.plan.forwarded)
    const newest = commands.at(-1)
    if (!newest) return Promise.reject(new Error('No command is running.'))
    const known = commands.find(({ answers }) => answers.has(host))?.answers.get(host)
    // The time that a person takes to answer is not the command's.
    const answer = known ?? newest.deadline.pausedFor(newest.supervisor.mayReach(host, newest.signal))
    if (!known) newest.answers.set(host, answer)
    answer.catch((error) => newest.notes.add(`The sandbox refused a connection to ${host}. ${messageOf(error)}`))
    return answer
  }
}
