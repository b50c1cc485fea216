import { refreshesEnded } from '../auth/under-way.ts'
import { holdClaims } from '../changes/checkpoints/claims.ts'
import { LiveConfig } from '../config/live-config.ts'
import type { FrontEnd, SessionOptions } from '../config/options.ts'
import { Watchdog } from '../config/watchdog.ts'
import { messageOf, Stopped } from '../core/errors.ts'
import type { Emit, Summary } from '../core/types.ts'
import { Events } from '../events/events.ts'
import { Questions } from '../events/questions.ts'
import { Goals } from '../goals/goals.ts'
import { LanguageServers } from '../lsp/servers.ts'
import type { Settings, StatusText } from '../settings/settings.ts'
import type { Input } from '../store/records.ts'
import type { SessionLog } from '../store/session-log.ts'
import { McpServers } from '../tools/mcp/servers.ts'
import { Agents } from './agents.ts'
import type { Command, Services } from './commands/command.ts'
import { commandsOf } from './commands/index.ts'
import { Drawing } from './drawing/drawing.ts'
import { dispatch, goalAction, schedule } from './input/dispatch.ts'
import { orHandBack } from './input/hand-back.ts'
import { continueGoal } from './input/messages.ts'
import { Queue } from './input/queue.ts'
import { announce, attendToWorktrees, enter, leave, observe } from './lifecycle.ts'
import { Logs, type Opened } from './logs.ts'
import { luaHost } from './lua-host.ts'
import { shadowedPrompts } from './mcp/offered.ts'
import { inspectAfterCrash, requireSandbox, startSandboxEarly } from './sandbox-check.ts'
import { announceUpdate, infoOf, summaryOf } from './status.ts'
import { statusChanges } from './status-changes.ts'
import { Tasks, windDown } from './tasks.ts'
import { OpenTurns } from './turn-stats.ts'
import { Workspace } from './workspace.ts'

/** The one object that every front end drives: send it input, and draw its events. It only puts the parts together. */
export class Session implements Services {
  readonly events: Events
  readonly questions: Questions
  readonly workspace: Workspace
  readonly config: LiveConfig
  readonly mcp: McpServers
  readonly lsp = new LanguageServers()
  readonly logs: Logs
  readonly goals: Goals
  readonly agents: Agents
  readonly queue: Queue
  readonly tasks = new Tasks()
  readonly watchdog: Watchdog
  readonly drawing: Drawing
  readonly statuses = new Map<string, StatusText>()
  private readonly closers: (() => Promise<unknown>)[] = []
  /** Set from `load` until `begin`. */
  private unannounced?: Opened
  private loadingConfig?: Promise<void>
  private closing?: Promise<void>

  /** @param ownCommands those of the front end */
  constructor(
    readonly options: SessionOptions,
    readonly frontEnd: FrontEnd,
    private readonly ownCommands: Command[] = [],
  ) {
    const { cwd } = options
    const events = new Events(cwd)
    const questions = new Questions(events.emit, frontEnd.attended)
    const mcp = new McpServers(cwd, events.emit, () => void (this.closing || onChange()))
    const onChange = (): void => announceUpdate(this)
    const config = new LiveConfig({
      ...{ options, frontEnd, events, questions, mcp, onChange },
      lsp: this.lsp,
      luaHost: luaHost(
        this,
        // A `turn_end` handler that always sends more would keep a closing session at work.
        (input, steer) => void (this.closing || this.submit(input, { steer })),
        () => this.stop(new Stopped('Lua called agent.stop()')),
      ),
      log: () => this.agents.current?.host.log,
      between: (chore) => this.queue.between(chore),
      onSwap: () => this.drawing.startOver(),
      checkout: async () => this.workspace.knownCheckout ?? this.workspace.checkout(),
      hookHost: {
        main: () => this.agents.main,
        beginTurn: (scope) => this.agents.beginTurn(scope),
        stop: () => this.stop(new Stopped('a hook ended the turn')),
        track: (work) => this.tasks.track(work),
      },
    })
    const workspace = new Workspace({
      cwd,
      events,
      settings: () => config.settings,
      isTrusted: () => config.trust.isTrusted,
      imports: config.imports,
    })
    const goals = new Goals({
      log: () => this.log,
      emit: events.emit,
      notify: (level, text) => this.agents.main.notify(level, text),
      onStatusChange: (goal) => this.tasks.track(observe(this, 'goal_change', { goal }, this.queue.scope)),
      isAskedToStop: () => this.queue.goalStopper !== undefined,
    })
    this.events = events
    this.questions = questions
    this.mcp = mcp
    this.config = config
    this.watchdog = new Watchdog(config, events)
    this.drawing = new Drawing({
      events,
      watchdog: this.watchdog,
      draws: frontEnd.draws ?? false,
      settings: () => config.settings,
      info: () => this.agents.current && infoOf(this),
      messages: () => this.agents.current?.conversation.messages ?? [],
    })
    this.workspace = workspace
    this.goals = goals
    this.logs = new Logs({ frontEnd, events, questions, workspace, aliases: () => config.settings.aliases })
    const openTurns = new OpenTurns(() => this.log)
    this.agents = new Agents({
      ...{ cwd, events, questions, config, workspace, goals, mcp, onChange },
      lsp: this.lsp,
      freshScope: () => this.queue.scope,
      caps: options.caps,
      openTurns,
      requireSandbox: () => requireSandbox(this),
    })
    this.queue = new Queue(
      {
        serve: (input, scope) => orHandBack(events, input, scope, () => dispatch(this, input, scope)),
        continueGoal: (scope) => continueGoal(this, scope),
        activeGoal: () => goals.active,
        goalAction,
        showEnd: (event) => this.agents.main.show(event),
        settle: () => this.settle(),
      },
      events,
      openTurns,
      frontEnd.screen !== undefined,
    )
    events.subscribe(({ type }) => void ((type === 'turn.start' || type.startsWith('question')) && onChange()))
    events.subscribe(statusChanges(this))
    events.subscribe(({ type }) => void (type === 'session.updated' && events.warn(shadowedPrompts(this))))
  }

  get log(): SessionLog {
    return this.agents.log
  }

  get settings(): Settings {
    return this.config.settings
  }

  get isClosing(): boolean {
    return this.closing !== undefined
  }

  readonly commands = (): ReadonlyMap<string, Command> => commandsOf(this.settings, this.ownCommands)

  summary(): Summary {
    return summaryOf(this)
  }

  subscribe(listener: Emit): () => void {
    return this.events.subscribe(listener)
  }

  /** Loads the config and opens the log. That is enough to inspect a session; `start` is needed to use one. */
  async load(): Promise<void> {
    this.loadingConfig = inspectAfterCrash(this).then(() => this.config.loadAtStart(this.queue.scope))
    await this.loadingConfig
    if (this.closing) throw new Error('The session was closed while it was starting.')
    this.onClose(holdClaims())
    this.unannounced = await this.logs.open(await this.logs.targetOf(this.options), this.queue.scope)
    enter(this, this.unannounced)
  }

  /** The second half of `start`: lets the config's Lua act, and announces the session. */
  async begin(): Promise<void> {
    const opened = this.unannounced
    if (!opened) throw new Error('The session is not loaded.')
    if (!this.frontEnd.screen) this.config.imports.requireGuards()
    this.unannounced = undefined
    this.config.goLive()
    if (this.frontEnd.screen) startSandboxEarly(this)
    await announce(this, opened)
    await attendToWorktrees(this)
    announceUpdate(this)
    // Later, so that the prompt does not wait for the watcher's code to load.
    if (this.frontEnd.attended) setTimeout(() => void this.config.watch(), 300).unref()
  }

  async start(): Promise<void> {
    await this.load()
    // The chat does not wait for the proof of a sandbox that was not asked for by name.
    await requireSandbox(this, { quickly: this.frontEnd.screen !== undefined && this.options.mode !== 'sandbox' })
    await this.begin()
  }

  /** Queues input. `turn` is the id that its `turn.end` will carry, which for a steering message is the running turn's. */
  submit(input: Input, { steer = false } = {}): { turn: string; steered: boolean } {
    return this.queue.add(...schedule(this, input, steer))
  }

  rename(name: string): void {
    this.log.record({ type: 'name', name })
    this.settle()
  }

  stop(cause = new Stopped()): void {
    this.queue.stop(cause)
    try {
      this.goals.active?.pause(cause.why ?? 'you stopped it')
    } catch (error) {
      this.events.notify('error', messageOf(error))
    }
  }

  /** Resolves when the queue is empty and what Lua spawned has ended, or has had its time. */
  async finished(): Promise<void> {
    do {
      await this.queue.idle()
      await new Promise(setImmediate)
      await this.tasks.windDown()
    } while (this.queue.isBusy)
  }

  close(cause = new Stopped('its session was closed')): Promise<void> {
    this.closing ??= (async () => {
      this.queue.abandon()
      const wasAtWork = this.queue.isServing && !this.goals.active
      this.stop(cause)
      // Whoever opens it next may not be the one who closed it. A goal gives its own reason.
      if (wasAtWork && this.frontEnd.keepsId) this.agents.main.notify('warning', cause.message)
      await windDown(Promise.allSettled([this.queue.idle(), this.loadingConfig]))
      if (this.agents.current && !this.unannounced) await leave(this)
      else await this.agents.current?.end()
      this.agents.current?.host.log.close()
      this.config.close()
      await Promise.all([this.mcp.close(), this.lsp.close(), ...this.closers.map((close) => close())])
      await refreshesEnded()
    })()
    return this.closing
  }

  /** Ties something's life to the session's. */
  onClose(close: () => Promise<unknown>): void {
    this.closers.push(close)
  }

  private settle(): void {
    try {
      if (this.log.isSaved && !this.closing) this.log.save()
    } catch (error) {
      this.events.notify('error', messageOf(error))
    }
    this.config.rebuildIfDamaged()
    announceUpdate(this)
  }
}
