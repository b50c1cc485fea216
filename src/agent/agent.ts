import { Tracker } from '../changes/tracker.ts'
import { randomId, sharedController, whenAborted } from '../core/async.ts'
import { failedResult, openCalls } from '../core/messages.ts'
import type {
  AgentEvent,
  Ask,
  Emit,
  EventOf,
  LoggedEvent,
  Message,
  Mode,
  NoticeLevel,
  ToolCall,
  Warning,
} from '../core/types.ts'
import type { LanguageServers } from '../lsp/servers.ts'
import type { Quota } from '../models/limits.ts'
import type { PortUsers } from '../policy/reserved-ports.ts'
import { topOf } from '../project/checkout.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Conversation } from '../store/conversation.ts'
import { type Carried, type Entry, type EntryBody, type LogRecord, MAIN_AGENT } from '../store/records.ts'
import type { SessionLog } from '../store/session-log.ts'
import { statOf } from '../system/files.ts'
import { shortPath } from '../system/paths.ts'
import { type Job, Jobs } from '../tools/jobs.ts'
import type { Tool } from '../tools/tool.ts'
import { Scheduler } from './delegate/scheduler.ts'

/** What a session lends to all of its agents. */
interface AgentHost {
  readonly log: SessionLog
  /** Whether anyone is there to answer a question. */
  readonly attended: boolean
  /** Whether a person follows the session, who can stop a long wait. */
  readonly interactive: boolean
  /** Rules granted for this session. */
  readonly granted: string[]
  /** By provider name. */
  readonly quotas: Map<string, Quota[]>
  readonly lsp: LanguageServers
  /** Read at each call: a user who tightens it mid-turn means now. */
  mode(): Mode
  /** The one that the user has chosen by now. A turn keeps its own, unless it is waiting for that. */
  model(): string | undefined
  /** Whether the main agent's jobs outlive the session. */
  keepsJobs(): boolean
  mcpTools(): Tool[]
  /** As they are now, since a job outlasts the config that it was started under. */
  portUsers(): PortUsers
  /** The user's Lua files that the config was loaded from. */
  configFiles(): string[]
  emit: Emit
  ask: Ask
  /** Shows each warning the first time it is seen. */
  warn(warnings: Warning[]): void
  onJobChange(job: Job): void
}

export interface SubAgentOptions {
  /** The id of the tool call that starts it. */
  call?: string
  /** Without it, the session's. */
  model?: string
  /** The names of the tools that it may use. Without them, all that do not delegate. */
  tools?: string[]
  /** The start of its prompt, for people. */
  task?: string
  /** The name of its kind. */
  kind?: string
  /** It can change nothing, whatever the mode. */
  isReader?: boolean
  /** Its parent goes on meanwhile. */
  background?: boolean
}

/** A working directory, and the root of its checkout. */
type Place = { dir: string; root: string }

const placeOf = (dir: string): Place => ({ dir, root: topOf(dir) ?? dir })

const INTERRUPTED = 'This call was interrupted: Rille ended before its result was saved. It may have run in part.'

const interrupted = (call: ToolCall): Message => ({ ...failedResult(call, INTERRUPTED), cause: 'stopped' })

/** How a sub-agent's one turn ends. */
export const endOf = (turn: string, status: EventOf<'turn.end'>['status']): EventOf<'turn.end'> => ({
  type: 'turn.end',
  turn,
  status,
  reply: '',
  goal: null,
})

/** One conversation at work: the session's own, or a sub-agent's. Ending it ends all that it started. */
export class Agent {
  readonly conversation: Conversation
  readonly jobs: Jobs
  /** One for all the agents of a session. */
  readonly tracker: Tracker
  /** By path, the state of each file that the model has seen, when it was last checked for changes. */
  readonly fileStamps = new Map<string, string>()
  /** The messages of its last request, if a handler had changed them. */
  lastRewritten?: readonly Message[]
  /** The system prompt and the tools of its last step. */
  lastStep?: { system: string; tools: readonly Tool[] }
  /** Keeps its last step in the provider's cache. */
  warmer?: { idle(): void; stop(): void }
  /** What the `session_start` handlers want the model to know. */
  sessionContext?: string
  /** What the `tool_result` handlers want it to know, until a message takes it along. */
  readonly pendingContext: string[] = []
  /** Each is made when it is first needed. Those of plugins' hooks go by the plugin's data folder. */
  readonly sandboxes = new Map<string | undefined, Sandbox>()
  readonly scheduler = new Scheduler()
  /** What else has to be wound up when it ends. */
  readonly endings = new Set<() => Promise<unknown>>()
  private place: Place
  private readonly lifetime = sharedController()
  /** Its sub-agents that have not ended, each with its work. */
  private readonly children = new Map<Agent, Promise<unknown>>()

  constructor(
    readonly host: AgentHost,
    cwd: string,
    readonly id = MAIN_AGENT,
    readonly parent?: Agent,
    readonly options: SubAgentOptions = {},
    /** What people know a sub-agent by: its kind and its number in the session. */
    readonly name?: string,
  ) {
    this.place = placeOf(cwd)
    this.conversation = host.log.conversations.get(id) ?? host.log.main
    this.tracker = parent?.tracker ?? new Tracker(host.log, host.warn)
    this.jobs = new Jobs(
      (job) => void (this.isMain && !this.signal.aborted && host.onJobChange(job)),
      ({ id }, text) => this.main.notify('info', `Job ${id}${name ? ` of ${name}` : ''}: ${text}.`),
    )
  }

  /** Once that folder has gone, it is the checkout's root for good, so that paths do not change their meaning twice. */
  get cwd(): string {
    const { dir, root } = this.place
    if (dir === root || statOf(dir)?.isDirectory() || !statOf(root)) return dir
    this.place = { dir: root, root }
    const text = `${shortPath(dir)} was renamed or removed, so commands and relative paths now start in the checkout's root, ${shortPath(root)}.`
    this.pendingContext.push(text)
    this.notify('warning', text)
    return root
  }

  /** A sub-agent moves to its worktree before its first step. */
  set cwd(dir: string) {
    this.place = placeOf(dir)
  }

  /** That of the model's commands. */
  get sandbox(): Sandbox | undefined {
    return this.sandboxes.get(undefined)
  }

  get isMain(): boolean {
    return this.parent === undefined
  }

  get main(): Agent {
    return this.parent?.main ?? this
  }

  /** Fires when it ends. */
  get signal(): AbortSignal {
    return this.lifetime.signal
  }

  /** A sub-agent's events travel wrapped, so that no client takes them for the main agent's. */
  emit(event: AgentEvent): void {
    this.host.emit(
      this.isMain ? event : { type: 'agent.event', agent: this.id, name: this.name, call: this.options.call, event },
    )
  }

  record(body: EntryBody): Entry {
    return this.host.log.append(this.conversation, body)
  }

  /** Writes a message to the log, then shows it. */
  addMessage(message: Message, carried?: Carried): void {
    this.record({ type: 'message', message, ...carried })
    this.emit({ type: 'message', message })
  }

  /** Shows something that a person would look for later, and so keeps it in the log. */
  show(event: LoggedEvent): void {
    let entry: number | undefined
    try {
      entry = this.record({ type: 'event', event }).id
    } catch {
      // What has to be shown may be that the log cannot be written.
    }
    this.emit({ ...event, entry })
  }

  notify(level: NoticeLevel, text: string): void {
    this.show({ type: 'notice', level, text })
  }

  /** Answers the calls that a failed write left open. */
  closeOpenCalls(): void {
    for (const call of openCalls(this.conversation.history)) this.addMessage(interrupted(call))
  }

  /** Writes records that move the head. What the model had been told only in the turns that it leaves is told again. */
  move(records: LogRecord[]): void {
    const before = this.conversation.entries
    this.host.log.recordAll(records)
    const kept = new Set(this.conversation.entries)
    const taken = before.filter((entry) => !kept.has(entry))
    this.fileStamps.clear()
    const notices = taken.flatMap(
      (entry) => (entry.type === 'message' && 'notices' in entry.message && entry.message.notices) || [],
    )
    for (const job of this.jobs.forModel) if (notices.some((notice) => notice.job === job.id)) job.retell()
  }

  /** Ends in the log the calls and the sub-agents that a crash cut short. */
  recover(): void {
    for (const call of openCalls(this.conversation.history))
      this.record({ type: 'message', message: interrupted(call) })
    const { log } = this.host
    for (const [id, conversation] of log.conversations) {
      const hasEnded = conversation.entries.findLast(
        (entry) => entry.type === 'event' && entry.event.type === 'turn.end',
      )
      if (id !== this.id && !hasEnded) log.append(conversation, { type: 'event', event: endOf(id, 'stopped') })
    }
  }

  /** Runs work in a new sub-agent, which ends with the work, with this agent, or when `signal` fires. */
  async withSubAgent<T>(options: SubAgentOptions, signal: AbortSignal, work: (child: Agent) => Promise<T>): Promise<T> {
    const stoppers = [signal, this.signal]
    for (const stopper of stoppers) stopper.throwIfAborted()
    const id = randomId()
    const name = `${options.kind ?? 'agent'} ${this.host.log.conversations.size}`
    this.record({
      type: 'spawn',
      child: id,
      name,
      task: options.task,
      call: options.call,
      background: options.background,
    })
    const child = new Agent(this.host, this.cwd, id, this, options, name)
    const listeners = stoppers.map((stopper) => whenAborted(stopper, () => child.stop(stopper.reason)))
    const running = work(child).finally(() => child.end())
    this.children.set(child, running)
    try {
      return await running
    } finally {
      this.children.delete(child)
      for (const stopListening of listeners) stopListening()
    }
  }

  /** Its sub-agents at any depth that have not ended. */
  get descendants(): Agent[] {
    return [...this.children.keys()].flatMap((child) => [child, ...child.descendants])
  }

  stop(reason: unknown): void {
    this.warmer?.stop()
    this.lifetime.abort(reason)
  }

  async end(): Promise<void> {
    this.stop(new Error('Its agent has ended.'))
    await this.endWhatItStarted()
  }

  async endWhatItStarted(): Promise<void> {
    for (const child of this.children.keys()) child.stop(new Error('Its agent has ended.'))
    const jobs = this.isMain && this.host.keepsJobs() ? this.jobs.leaveAll() : this.jobs.stopAll()
    await Promise.allSettled([jobs, ...this.children.values(), ...[...this.endings].map((end) => end())])
    await Promise.all([...this.sandboxes.values()].map((sandbox) => sandbox.end()))
  }
}
