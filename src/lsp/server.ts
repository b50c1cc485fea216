import { abortable, eitherSignal, oneAtATime, sharedController } from '../core/async.ts'
import { messageOf } from '../core/errors.ts'
import { formatDuration, oneLine } from '../core/text.ts'
import type { Checkout } from '../project/checkout.ts'
import type { Profile } from '../sandbox/profile.ts'
import { ServerSandbox } from '../sandbox/server-sandbox.ts'
import type { LanguageServer, Settings } from '../settings/settings.ts'
import { uptimeMs } from '../system/clock.ts'
import { type Change, type Checked, Checker } from './checker.ts'
import { Connection } from './connection.ts'
import { launch } from './launch.ts'

const DEFAULT_TIMEOUT_MS = 5000
/** A server that has missed its time so often in a row gets only a moment, until it is on time again. */
const MAX_MISSES = 2
const MOMENT_MS = 250

/** What confines a server in `sandbox` mode. */
export interface Confining {
  checkout: Checkout
  profile: Profile
}

/** One language server for one project in a checkout. Whatever it does, a check ends in time and does not throw. */
export class Server {
  /** Why it is of no more use. */
  problem?: string
  readonly isConfined: boolean
  private readonly timeout: number
  private readonly lifetime = sharedController()
  private readonly started: Promise<Checker>
  private readonly named = new Set<string>()
  private connection?: Connection
  private sandbox?: ServerSandbox
  private closing?: Promise<void>
  private misses = 0
  /** The checks that it is still at, and that nobody waits for any more. */
  private overdue = 0

  constructor(
    readonly config: LanguageServer,
    private readonly root: string,
    settings: Settings,
    readonly project: string,
    confining?: Confining,
  ) {
    this.isConfined = confining !== undefined
    this.timeout = config.timeout_ms ?? DEFAULT_TIMEOUT_MS
    this.started = this.start(settings, confining)
    this.started.catch((error) => this.fail(`could not start (${oneLine(messageOf(error), 300)})`))
  }

  /** Whether it is confined as a new one would be. */
  fits(confining?: Confining): boolean {
    if (!confining || !this.sandbox) return this.isConfined === (confining !== undefined)
    return this.problem !== undefined || this.sandbox.isCurrent(confining.profile)
  }

  /** What keeps it from serving, if anything does. */
  async probe(): Promise<string | undefined> {
    const answer = await this.within(this.timeout, this.started)
    return this.problem ?? (answer ? undefined : `did not answer within ${formatDuration(this.timeout)}`)
  }

  /** `trouble` is given only the first time that it arises. */
  async check(changes: Change[], stop: AbortSignal): Promise<{ checked: Checked[]; trouble?: string }> {
    let checked: Checked[] | undefined
    if (!this.problem && this.overdue === 0) {
      const work = this.run(changes, uptimeMs())
      checked = await this.within(
        this.misses < MAX_MISSES ? this.timeout : Math.min(MOMENT_MS, this.timeout),
        work,
        stop,
      )
      if (!checked) {
        this.overdue++
        void work.finally(() => this.overdue--)
      }
    }
    if (stop.aborted || (checked && answersAll(checked, changes))) return { checked: checked ?? [] }
    const trouble = this.problem ?? `gave no answer within ${formatDuration(this.timeout)}`
    const isNews = !this.named.has(trouble)
    this.named.add(trouble)
    return { checked: checked ?? [], trouble: isNews ? trouble : undefined }
  }

  async close(): Promise<void> {
    this.problem ??= 'was ended'
    this.lifetime.abort()
    this.closing ??= Promise.resolve(this.connection?.close()).then(() => this.sandbox?.end())
    await this.closing
  }

  private async start(settings: Settings, confining?: Confining): Promise<Checker> {
    const { config, root } = this
    const confine =
      confining &&
      ((files: string[]) => {
        this.sandbox = new ServerSandbox(confining.checkout)
        return this.sandbox.wrap(confining.profile, files)
      })
    this.connection = new Connection(launch(config, root, settings, confine), config, this.project, (problem) =>
      this.fail(problem),
    )
    await this.connection.initialize(this.isConfined)
    return new Checker(this.connection, config, root)
  }

  private readonly run = oneAtATime(async (changes: Change[], asked: number): Promise<Checked[]> => {
    try {
      const checker = await this.started
      const left = (): number => Math.floor(asked + this.timeout - uptimeMs())
      // A little less than is left, so that what was pushed for some files is not lost for the silence on others.
      const checked = await checker.check(changes, Math.max(0, Math.floor(left() * 0.9)))
      this.misses = left() > 0 && answersAll(checked, changes) ? 0 : this.misses + 1
      return checked
    } catch (error) {
      this.fail(`failed (${oneLine(messageOf(error), 300)})`)
      return []
    }
  })

  private async within<T>(ms: number, work: Promise<T>, stop = this.lifetime.signal): Promise<T | undefined> {
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), ms)
    })
    return eitherSignal(stop, this.lifetime.signal, (signal) => abortable(Promise.race([work, late]), signal))
      .catch(() => undefined)
      .finally(() => clearTimeout(timer))
  }

  private fail(problem: string): void {
    this.problem ??= problem
    void this.close()
  }
}

const answersAll = (checked: Checked[], changes: Change[]): boolean =>
  changes.every(({ path, after }) => after === undefined || checked.some((each) => each.path === path))
