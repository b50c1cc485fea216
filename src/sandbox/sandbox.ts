import { isDeepStrictEqual } from 'node:util'
import { abortable, eitherSignal, oneAtATime } from '../core/async.ts'
import { messageOf } from '../core/errors.ts'
import { listed } from '../core/text.ts'
import { type Checkout, homeOf } from '../project/checkout.ts'
import { isInside, shortPath } from '../system/paths.ts'
import type { Exit, OnOutput, RunOptions } from '../system/process.ts'
import type { Confiner } from './confinement.ts'
import { Deadline } from './deadline.ts'
import { gitFoldersDir } from './git/folder.ts'
import { PrivateGit } from './git/private-git.ts'
import { explainRefusal } from './hints.ts'
import { Inspector } from './inspector.ts'
import { type Instance, startInstance, Unavailable } from './instance.ts'
import { Planner } from './planner.ts'
import { Ports } from './ports.ts'
import type { Profile } from './profile.ts'
import { readOnlyWrapper } from './read-only-wrapper.ts'
import { Scratch } from './scratch.ts'
import type { Supervisor } from './supervisor.ts'

interface Running {
  instance: Instance
  supervisor: Supervisor
  signal: AbortSignal
  deadline: Deadline
  /** By host, so that each is asked about once, however many connections a command opens. */
  answers: Map<string, Promise<void>>
  notes: Set<string>
}

/** One agent's sandbox. Each command runs in an instance whose mounts are right when it starts, and an older instance lasts as long as its jobs. */
export class Sandbox {
  readonly ports = new Ports()
  readonly scratch: Scratch
  readonly planner: Planner
  private readonly inspector: Inspector
  private readonly git?: PrivateGit
  /** The one that the last command got. */
  private latest?: Instance
  private readonly instances = new Set<Instance>()
  private readonly running = new Set<Running>()
  /** What the user has been told that each older instance no longer hides. */
  private readonly exposed = new WeakMap<Instance, Set<string>>()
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
      const [first, ...others] = [...this.instances]
        .map(({ plan }) => plan.confinement)
        .filter(({ writable }) => writable.length > 0)
      return first?.readOnly.filter((path) => others.every(({ readOnly }) => readOnly.includes(path))) ?? []
    }
    this.inspector = new Inspector(checkout.cwd, [this.scratch.dir, this.scratch.caches, gitFoldersDir()], closed)
    this.git = PrivateGit.of(checkout)
    this.planner = new Planner(checkout, this.scratch, this.inspector, this.git)
  }

  /** Gives an instance that is right for now. Throws `Unavailable` if it cannot be started or fails its proof. */
  prepare(profile: Profile): Promise<Instance> {
    return this.exclusive(async () => (await this.instanceFor(profile)).instance)
  }

  /** Runs a program inside. Its notes tell the model what was refused on the way. */
  async run(
    { profile, supervisor }: { profile: Profile; supervisor: Supervisor },
    argv: readonly string[],
    { cwd, env, input, stdin, isJob, onPorts, timeoutMs, signal = new AbortController().signal }: RunOptions,
    onOutput: OnOutput,
  ): Promise<Exit & { notes: string[] }> {
    const earlier = await this.inspect()
    const ended = new AbortController()
    const begun = this.exclusive(() => this.begin(profile, supervisor, ended.signal, timeoutMs))
    const command = await abortable(begun, signal).catch((error) => {
      void begun.then((unwanted) => this.finish(unwanted, ended)).catch(() => {})
      throw error instanceof Unavailable
        ? new Error(`Not run, because the sandbox does not work: ${error.message}`)
        : error
    })
    const { instance, deadline, notes } = command
    let exit: Exit
    try {
      const mark = onPorts && this.ports.follow({ supervisor, onPorts }, ended.signal)
      const options = { cwd, input, stdin, isJob, env: { ...instance.env, ...env, ...mark } }
      exit = await eitherSignal(signal, deadline.signal, (either) =>
        instance.runner.run(argv, { ...options, signal: either }, onOutput),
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
        isReadOnly: confiner.profile.isReadOnly === true,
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
  works(profile: Profile): Promise<boolean> {
    this.proof ??= this.prepare(profile).then(
      () => true,
      () => false,
    )
    return this.proof
  }

  /** Shell words that run one program that can only read the checkout. Undefined where the sandbox fails its proof. */
  async readOnlyWrapper(profile: Profile, program: string, files: string[]): Promise<string | undefined> {
    const wasRunning = this.latest !== undefined
    if (!(await this.works(profile))) return undefined
    // No runner is needed for it, so one that was started only for the proof is ended again.
    if (!wasRunning) await this.exclusive(() => this.endIdle(true))
    const { hidden } = this.planner.planFor(profile).plan.confinement
    return readOnlyWrapper(this.checkout, this.scratch, hidden, program, files)
  }

  async end(): Promise<void> {
    this.hasEnded = true
    await this.exclusive(() => Promise.all([...this.instances].map(({ runner }) => runner.end('its agent has ended'))))
    await this.git?.end()
    this.scratch.remove()
  }

  private async begin(
    profile: Profile,
    supervisor: Supervisor,
    signal: AbortSignal,
    timeoutMs?: number,
  ): Promise<Running> {
    const { instance, confiner, found } = await this.instanceFor(profile)
    await this.ports.update()
    if (this.running.size === 0) this.inspector.accept(confiner, found)
    const notes = new Set(await this.git?.synchronize(instance, supervisor, this.running.size === 0))
    for (const dir of instance.widened.splice(0)) {
      const text = `The rules hide so many files in ${shortPath(dir, this.checkout.cwd)} that commands see none of that folder.`
      supervisor.warn(text)
      notes.add(text)
    }
    this.warnOfExposure(instance, confiner, supervisor)
    const command: Running = {
      instance,
      supervisor,
      signal,
      deadline: new Deadline(timeoutMs),
      answers: new Map(),
      notes,
    }
    this.running.add(command)
    return command
  }

  /** A running instance cannot be given a mount, and loses the one on a file that is replaced. */
  private warnOfExposure(latest: Instance, confiner: Confiner, supervisor: Supervisor): void {
    for (const instance of [...this.instances].filter((each) => each !== latest)) {
      const known = this.exposed.get(instance) ?? new Set()
      const paths = instance
        .exposes(latest.plan.confinement.hidden)
        .filter((path) => !known.has(path) && confiner.isHidden(path))
      this.exposed.set(instance, new Set([...known, ...paths]))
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
        if (this.running.size === 0) this.inspector.onIdle()
        await this.endIdle()
        await this.ports.update()
      })
    }
  }

  /** Carries out what commands did in git, and deals with what they planted. Gives what to tell the model. */
  private async review({ supervisor }: Running, ended?: Running): Promise<string[]> {
    const [carried, ask] = await this.exclusive(async () => {
      const writer = ended ?? [...this.running].findLast(({ instance }) => this.git?.isIn(instance))
      const notes = writer ? await this.carryGit(writer, ended !== undefined && this.running.size === 1) : []
      const confiner = this.running.size > 0 ? this.planner.confiner : undefined
      return [notes, confiner && (await this.inspector.inspect(confiner, ended !== undefined))] as const
    })
    // Asking may run a hook in this very sandbox, so others must be able to go on meanwhile.
    return [...carried, ...(ask ? await ask(supervisor) : [])]
  }

  /** That takes a runner, so a new one is started if the command's own has ended. */
  private async carryGit({ instance, supervisor }: Running, isIdle: boolean): Promise<string[]> {
    if (!this.git?.isIn(instance) || !this.planner.confiner) return []
    const live = instance.runner.hasEnded
      ? await this.instanceFor(this.planner.confiner.profile).catch(() => undefined)
      : { instance }
    return live ? this.git.carryOut(live.instance, supervisor, isIdle) : []
  }

  private async instanceFor(profile: Profile): Promise<{ instance: Instance; confiner: Confiner; found: string[] }> {
    if (this.hasEnded) throw new Error('Its agent has ended.')
    await this.git?.refresh()
    const { plan: bare, ...rest } = this.planner.planFor(profile)
    const plan = (await this.git?.addTo(bare, rest.confiner)) ?? bare
    if (!this.latest?.isIntact() || !isDeepStrictEqual(this.latest.plan, plan)) {
      await this.endIdle(true)
      this.latest = await startInstance(plan, this.checkout.root, this.scratch, (host) => this.authorizeHost(host))
      this.instances.add(this.latest)
      await this.ports.add(this.latest)
      // What the user has made during the start is not the doing of the command that waited for it.
      rest.found = rest.confiner.find()
    }
    return { instance: this.latest, ...rest }
  }

  private async endIdle(evenLatest = false): Promise<void> {
    const needed = new Set([...[...this.running].map(({ instance }) => instance), ...(evenLatest ? [] : [this.latest])])
    for (const instance of [...this.instances].filter((each) => !needed.has(each))) {
      this.instances.delete(instance)
      await instance.runner.end('it was no longer needed')
    }
  }

  /** No connection says which command made it, so it is put down to the newest. */
  private authorizeHost(host: string): Promise<void> {
    const commands = [...this.running].filter(({ signal, instance }) => !signal.aborted && instance.plan.forwarded)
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
