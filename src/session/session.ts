import { refreshesEnded } from '../auth/under-way.ts'
import { holdClaims } from '../changes/checkpoints/claims.ts'
import type { ChangeSet, DiffScope } from '../changes/review/diff.ts'
import type { FrontEnd, SessionOptions } from '../config/options.ts'
import type { Context } from '../context/discover.ts'
import { Stopped } from '../core/errors.ts'
import type {
  Answer,
  Completions,
  Emit,
  Input,
  Lines,
  NoticeLevel,
  Question,
  Queued,
  SessionEvent,
  Summary,
} from '../core/types.ts'
import { Questions } from '../events/questions.ts'
import type { Trial } from '../plugins/manager/manager.ts'
import type { Pins } from '../plugins/pins.ts'
import type { SessionInfo, Settings } from '../settings/settings.ts'
import { cutShort, wasChosen } from '../store/needs.ts'
import { presences } from '../store/presence.ts'
import { eventsOf } from '../store/replay.ts'
import type { SessionLog } from '../store/session-log.ts'
import { attempt } from '../system/attempt.ts'
import { type ActionName, type ArgsOf, type ResultOf, runAction } from './actions/index.ts'
import { assemble } from './assemble.ts'
import { submit } from './input/dispatch.ts'
import { type Listing, listCommands } from './input/listing.ts'
import { announce, attendToWorktrees, enter, leave, stop } from './lifecycle.ts'
import { type Opened, openLog, targetOf } from './logs.ts'
import type { Parts } from './parts.ts'
import { inspectAfterCrash, requireSandbox, startSandboxEarly } from './sandbox-check.ts'
import { announceUpdate, infoOf, summaryOf } from './status.ts'
import { windDown } from './tasks.ts'

/** Who calls an action, if not the front end's own user. */
interface Caller {
  /** Names a person's editor, as in input. */
  client?: string
  /** A program, which is asked nothing: what would be a question is a refusal. */
  isProgram?: boolean
}

/** The one door for every front end: send it input, call its actions, and draw its events. */
export class Session {
  protected readonly parts: Parts
  private readonly closers: (() => Promise<unknown>)[] = []
  /** Set from `load` until `begin`. */
  private unannounced?: Opened
  private loadingConfig?: Promise<void>
  private closing?: Promise<void>

  constructor(
    readonly options: SessionOptions,
    readonly frontEnd: FrontEnd,
  ) {
    this.parts = assemble(options, frontEnd, () => this.isClosing)
  }

  // What it is doing.

  get isLoaded(): boolean {
    return this.parts.agents.current !== undefined
  }

  get isBusy(): boolean {
    return this.parts.queue.isBusy
  }

  /** Busy with more than a command's own dialog, such as a list to pick from. */
  get isAtWork(): boolean {
    const { agents, questions } = this.parts
    return (
      this.isBusy &&
      (agents.isInTurn || questions.open.every(({ kind, deliberate }) => kind === 'approval' || deliberate))
    )
  }

  get isClosing(): boolean {
    return this.closing !== undefined
  }

  /** To read, and to keep a front end's own values in. */
  get log(): SessionLog {
    return this.parts.agents.log
  }

  get settings(): Settings {
    return this.parts.config.settings
  }

  /** As it was last found. */
  get context(): Context | undefined {
    return this.parts.workspace.context
  }

  get commands(): Listing[] {
    return listCommands(this.parts)
  }

  get openQuestions(): Question[] {
    return this.parts.questions.open
  }

  get waiting(): { items: Queued[]; held: number } {
    const { all, summary } = this.parts.queue.backlog
    return { items: summary.items, held: all.filter(({ held }) => held).length }
  }

  get runningJobs(): number {
    return this.parts.agents.current?.jobs.all.filter((job) => job.isRunning).length ?? 0
  }

  summary(): Summary {
    return summaryOf(this.parts)
  }

  /** The summary, with how full the context is. */
  info(): SessionInfo {
    return infoOf(this.parts)
  }

  /** Finds the model's window, for `info`. It may load the price data. */
  async lookUpWindow(): Promise<void> {
    await this.parts.config.lookUpWindow().catch(() => {})
  }

  /** The events that show it as it is now, for whoever joins late. */
  history(): SessionEvent[] {
    return [...eventsOf(this.log), ...this.parts.drawing.events]
  }

  async changes(scope: DiffScope, signal: AbortSignal): Promise<ChangeSet> {
    return (await import('./actions/review.ts')).currentChanges(this.parts, scope, signal)
  }

  subscribe(listener: Emit): () => void {
    return this.parts.events.subscribe(listener)
  }

  // Driving it.

  /** Queues input. `turn` is the id that its `turn.end` will carry, which for a steering message is the running turn's. */
  submit(input: Input, { steer = false } = {}): { turn: string; steered: boolean } {
    return submit(this.parts, input, steer)
  }

  /** Runs an action or a query of the table in `actions/`. */
  call<Name extends ActionName>(
    name: Name,
    args: ArgsOf<Name>,
    { client, isProgram }: Caller = {},
  ): Promise<ResultOf<Name>> {
    const { events, queue } = this.parts
    const parts = isProgram ? { ...this.parts, questions: new Questions(events.emit, false) } : this.parts
    const scope = { ...queue.scope, command: { text: name, client, generated: true }, mayQueue: true }
    return runAction(parts, name, args, scope) as Promise<ResultOf<Name>>
  }

  stop(cause = new Stopped()): void {
    stop(this.parts, cause)
  }

  /** False when no such question is open. Throws for a value that was not on offer. */
  answer(question: string, answer: Answer): boolean {
    return this.parts.questions.answer(question, answer)
  }

  /** What to show beside an option of an open question. */
  preview(question: string, value: string): Promise<Lines> {
    return this.parts.questions.preview(question, value)
  }

  /** Presses a key of a window that Lua has open, on a line's number from 1 or its id. Undefined if there is no such window. */
  press(
    window: string,
    key: string,
    line: number | string = 1,
    { atClient = false } = {},
  ): Promise<unknown> | undefined {
    const { drawing, queue, config } = this.parts
    if (!drawing.windows.has(window)) return undefined
    if (key === 'escape') return Promise.resolve(drawing.windows.close(window))
    return drawing.windows
      .press(window, key, line, !atClient, { ...queue.scope, mayQueue: true, atClient })
      .finally(() => config.rebuildIfDamaged())
  }

  /** What could follow in a draft. */
  async suggest(beforeCursor: string, signal: AbortSignal): Promise<Completions> {
    return (await import('./input/completion.ts')).suggest(this.parts, beforeCursor, signal)
  }

  /** Names the project's sessions that go on with no terminal. With no session live, it only lists one folder. */
  async mentionUnwatched(): Promise<void> {
    if (presences.names().length > 0) await (await import('./unwatched.ts')).mentionUnwatched(this.parts)
  }

  /** Shows a line to everyone who follows the session. */
  notify(level: NoticeLevel, text: string): void {
    this.parts.events.notify(level, text)
  }

  // Its life.

  /** Loads the config with these commits of its plugins, to see what comes of it. The session need not be loaded. */
  tryConfig(pins: Pins, signal: AbortSignal): Promise<Trial> {
    return this.parts.config.tryWith(pins, { signal, depth: 0 })
  }

  /** Loads the config and opens the log. That is enough for queries; `start` is needed for input. */
  async load(): Promise<void> {
    const { parts } = this
    const { config, queue } = parts
    this.loadingConfig = inspectAfterCrash(parts).then(() => config.loadAtStart(queue.scope))
    await this.loadingConfig
    if (this.closing) throw new Error('The session was closed while it was starting.')
    this.onClose(holdClaims())
    this.unannounced = await openLog(parts, await targetOf(parts), queue.scope)
    enter(parts, this.unannounced)
    if (this.options.name) await this.call('rename', { title: this.options.name })
  }

  async start(): Promise<void> {
    await this.load()
    // The chat does not wait for the proof of a sandbox that was not asked for by name.
    const quickly = this.frontEnd.screen !== undefined && !this.frontEnd.inBackground && this.options.mode !== 'sandbox'
    await requireSandbox(this.parts, { quickly })
    await this.begin()
  }

  /**
   * For a front end that has to tell its client of the session first. After `load`, this settles the mode, and then
   * `beginLater` lets the config's Lua act. A mode that was chosen and cannot be had is refused by the first turn.
   */
  async prepare(): Promise<void> {
    if (this.frontEnd.interactive) await requireSandbox(this.parts).catch(() => {})
    this.parts.agents.main.recover()
  }

  /** In the queue, so that input waits for it. @param around is given the function that begins the session */
  beginLater(around: (begin: () => Promise<void>) => Promise<void>): void {
    this.parts.queue.between(() => around(() => this.begin()))
  }

  idle(): Promise<void> {
    return this.parts.queue.idle()
  }

  /** Resolves when the queue is empty and what Lua spawned has ended, or has had its time. */
  async finished(): Promise<void> {
    do {
      await this.idle()
      await new Promise(setImmediate)
      await this.parts.tasks.windDown()
    } while (this.isBusy)
  }

  close(cause = new Stopped('its session was closed')): Promise<void> {
    const { agents, config, goals, lsp, mcp, queue } = this.parts
    this.closing ??= (async () => {
      queue.abandon()
      const wasAtWork = queue.isServing && !goals.active
      const unfinished = this.whyUnfinished(cause)
      this.stop(cause)
      // Whoever opens it next may not be the one who closed it. A goal gives its own reason.
      if (wasAtWork && (this.frontEnd.keepsId || this.frontEnd.screen?.isAttached() === false))
        agents.main.notify('warning', cause.message)
      await windDown(Promise.allSettled([queue.idle(), this.loadingConfig]))
      if (unfinished) attempt(() => this.log.record(cutShort(unfinished)))
      if (agents.current && !this.unannounced) await leave(this.parts)
      else await agents.current?.end()
      agents.current?.host.log.close()
      config.close()
      await Promise.all([mcp.close(), lsp.close(), ...this.closers.map((close) => close())])
      await refreshesEnded()
    })()
    return this.closing
  }

  /** Ties something's life to the session's. */
  onClose(close: () => Promise<unknown>): void {
    this.closers.push(close)
  }

  /** What closing now leaves for the user to see to. */
  private whyUnfinished(cause: Stopped): string | undefined {
    if (!this.isLoaded || !this.isAtWork || !(this.parts.agents.isInTurn || this.openQuestions.length > 0))
      return undefined
    const [question] = this.openQuestions
    if (question) return `It was closed while it asked: ${question.title}`
    return wasChosen(cause.why) && this.frontEnd.screen?.isAttached() !== false ? undefined : cause.message
  }

  /** Lets the config's Lua act, and announces the session. */
  private async begin(): Promise<void> {
    const { parts, unannounced: opened } = this
    const { config } = parts
    if (!opened) throw new Error('The session is not loaded.')
    if (!this.frontEnd.screen || this.frontEnd.inBackground) config.imports.requireGuards()
    this.unannounced = undefined
    config.goLive()
    if (this.frontEnd.screen) startSandboxEarly(parts)
    await announce(parts, opened)
    await attendToWorktrees(parts)
    announceUpdate(parts)
    // Later, so that the prompt does not wait for the watcher's code to load.
    if (this.frontEnd.attended) setTimeout(() => void config.watch(), 300).unref()
  }
}
