import type {
  ActionInfo,
  Actions,
  Changes,
  Completions,
  Event,
  History,
  Image,
  Match,
  OverviewEvent,
  Span,
  Summary,
  Transcript,
} from '#gateway-types'
import { Connection, type EventOptions } from './connection.ts'
import { type Handlers, Responder } from './responder.ts'
import { Turn } from './turn.ts'

/** What the last turn changed, what the session did, or all that is uncommitted. */
export type Scope = 'turn' | 'session' | 'git'

export const pathOf = (id: string): string => `/v1/sessions/${encodeURIComponent(id)}`

/** One word, as /goal reads its options. */
const quoted = (value: string | number): string => `'${String(value).replaceAll("'", `'\\''`)}'`

export interface SessionOptions extends Handlers {
  /** A relative one starts at the gateway's working directory. */
  cwd?: string
  /** Work in the git worktree and on the branch of this name. */
  worktree?: string
  /** A request that repeats it gives the same session. */
  requestId?: string
  model?: string
  mode?: NonNullable<Summary['mode']>
  /** A person is there, so the model may ask them questions. */
  interactive?: boolean
  appendSystemPrompt?: string
  /** Permission rules, added to the gateway's own. Any deny rule outranks an allow rule. */
  allow?: string[]
  deny?: string[]
  /** In US dollars, over the session's whole life. */
  maxCost?: number
  /** Requests to the model, over the session's whole life. */
  maxSteps?: number
}

export interface SendOptions {
  /** For text that must never run as a command. */
  literal?: boolean
  /** A message joins the turn that is running, if there is one, and that turn is returned. */
  steer?: boolean
  /** A JSON Schema that the reply has to fit. The result then has it as `output`. */
  schema?: object
  images?: Image[]
  /** A request that repeats it gives the same turn, so one whose answer was lost is safe to send again. */
  requestId?: string
  /** Names a person's editor. Text that is handed back carries it. */
  client?: string
  /** Gives up waiting for the gateway's answer. It does not stop the turn. */
  signal?: AbortSignal
}

export interface CallOptions {
  /** Names a person's editor. Without it, the action asks no question, and refuses where it needs an answer. */
  client?: string
  /** Gives up waiting for the result. It does not stop the action. */
  signal?: AbortSignal
}

/** The arguments may be left out where none is required. */
type CallWith<Args> =
  Record<string, never> extends Args ? [args?: Args, options?: CallOptions] : [args: Args, options?: CallOptions]

interface Accepted {
  id: string
  steered: boolean
  last_event_id: string
}

/** A gateway that `rille serve` runs. */
export class Client {
  private readonly connection: Connection
  private readonly responders = new Set<Responder>()

  constructor(
    readonly url: string,
    { token }: { token: string },
  ) {
    this.connection = new Connection(url, token)
  }

  /** With `tools` or `onApproval`, it keeps this process running until the session or the client is closed. */
  async createSession(options: SessionOptions = {}): Promise<Session> {
    const { cwd = '.', worktree, requestId: request_id, model, mode, interactive, allow, deny } = options
    const { appendSystemPrompt: append_system_prompt, maxCost: max_cost, maxSteps: max_steps } = options
    const tools = options.tools?.map(({ name, description, parameters, readOnly }) => ({
      name,
      description,
      parameters,
      read_only: readOnly,
    }))
    const body = {
      cwd,
      worktree,
      request_id,
      model,
      mode,
      interactive,
      tools,
      append_system_prompt,
      allow,
      deny,
      max_cost,
      max_steps,
    }
    const { id } = await this.connection.post<Summary>('/v1/sessions', body)
    const responder = new Responder(this.connection, pathOf(id), options, this.responders)
    await responder.start()
    return new Session(this.connection, id, responder)
  }

  /** The sessions of every project, newest first. */
  async listSessions(): Promise<Summary[]> {
    return (await this.connection.get<{ sessions: Summary[] }>('/v1/sessions')).sessions
  }

  /** What `call` can do to a session, or ask of it. */
  async listActions(): Promise<ActionInfo[]> {
    return (await this.connection.get<{ actions: ActionInfo[] }>('/v1/actions')).actions
  }

  /** The sessions in which this was said. */
  async searchSessions(text: string): Promise<Match[]> {
    return (await this.connection.get<{ matches: Match[] }>(`/v1/search?${new URLSearchParams({ text })}`)).matches
  }

  /** Every session's summary as it changes. Each connection begins with `overview.ready`. */
  async *events(options: EventOptions = {}): AsyncGenerator<OverviewEvent> {
    for await (const [event] of this.connection.events<OverviewEvent>('/v1/events', options)) yield event
  }

  async getSession(id: string): Promise<Session> {
    return new Session(this.connection, (await this.connection.get<Summary>(pathOf(id))).id)
  }

  /** @param agent the id of a sub-agent, for its messages in place of the main agent's */
  readSession(id: string, { agent }: { agent?: string } = {}): Promise<Transcript> {
    return this.connection.get(`${pathOf(id)}/transcript${agent ? `?${new URLSearchParams({ agent })}` : ''}`)
  }

  /** The events that show the session as it looked while it ran, with its sub-agents and failures. */
  readHistory(id: string): Promise<History> {
    return this.connection.get(`${pathOf(id)}/history`)
  }

  /** Stops serving tools and approvals. The sessions stay open. */
  async close(): Promise<void> {
    for (const responder of this.responders) responder.stop()
  }
}

export class Session {
  private readonly path: string

  constructor(
    private readonly connection: Connection,
    readonly id: string,
    private readonly responder?: Responder,
  ) {
    this.path = pathOf(id)
  }

  /** The summary as it is now, with the goal. */
  read(): Promise<Summary> {
    return this.connection.get(this.path)
  }

  /** Queues any input that the chat takes. */
  async send(text: string, options: SendOptions = {}): Promise<Turn> {
    const { literal, steer, schema, images, requestId: request_id, client } = options
    await this.responder?.start()
    const { connection, path } = this
    const body = { text, literal, steer, schema, images, request_id, client }
    const queued = await connection.post<Accepted>(`${path}/turns`, body, options.signal)
    const subscribe = (signal?: AbortSignal) =>
      connection.events(`${path}/events`, { lastEventId: queued.last_event_id, signal })
    return new Turn(queued.id, subscribe, queued.steered)
  }

  /** Runs an action or a query. One that runs between turns waits for the running turn to end. */
  async call<Name extends keyof Actions>(
    name: Name,
    ...[args, options]: CallWith<Actions[Name]['args']>
  ): Promise<Actions[Name]['result']> {
    const { client, signal } = options ?? {}
    await this.responder?.start()
    const query = client === undefined ? '' : `?${new URLSearchParams({ client })}`
    const path = `${this.path}/actions/${encodeURIComponent(name)}${query}`
    return (await this.connection.post<Actions[Name]>(path, args ?? {}, signal)).result
  }

  /** Sets the goal. Its turn lasts until the goal stops being active. */
  goal(objective: string, { tokenBudget, verify }: { tokenBudget?: number; verify?: string } = {}): Promise<Turn> {
    const options = Object.entries({ budget: tokenBudget, verify }).flatMap(([name, value]) =>
      value === undefined ? [] : `--${name} ${quoted(value)}`,
    )
    return this.send(['/goal', ...options, '--', objective].join(' '))
  }

  stop(): Promise<Summary> {
    return this.connection.post(`${this.path}/stop`, {})
  }

  /** Stops it, ends its processes and frees its lock. It stays saved, and `send` opens it again. */
  close(): Promise<Summary> {
    return this.connection.post<Summary>(`${this.path}/close`, {}).finally(() => this.responder?.stop())
  }

  rename(title: string): Promise<Summary> {
    return this.connection.call('PATCH', this.path, { title })
  }

  /** Removes it for good, with its checkpoints and kept output. One that is at work is refused. */
  async delete(): Promise<void> {
    await this.connection.call('DELETE', this.path)
    this.responder?.stop()
  }

  /** Removes input that is still waiting. Its text comes back as `input.returned`. */
  takeBack(turnId: string, { client }: { client?: string } = {}): Promise<Summary> {
    return this.connection.post(`${this.path}/take-back`, { turn: turnId, client })
  }

  /** The commands, arguments or paths that could follow in a draft. */
  complete(text: string, { signal }: { signal?: AbortSignal } = {}): Promise<Completions> {
    return this.connection.post(`${this.path}/completions`, { text }, signal)
  }

  /** What /diff shows. */
  changes(scope: Scope = 'session'): Promise<Changes> {
    return this.connection.get(`${this.path}/changes?scope=${scope}`)
  }

  /** Takes back the file of that digest, or one hunk of it, counted from 0. Gives the changes that are left. */
  revert(digest: string, { scope, hunk }: { scope?: Scope; hunk?: number } = {}): Promise<Changes> {
    return this.connection.post(`${this.path}/reverts`, { scope, digest, hunk })
  }

  /** @param value an option's value, the text asked for, or null to dismiss */
  answer(
    questionId: string,
    value: string | null,
    { reason, rules, values }: { reason?: string; rules?: string[]; values?: string[] } = {},
  ): Promise<Summary> {
    return this.connection.post(`${this.path}/answers`, { id: questionId, value, reason, rules, values })
  }

  /** What to show beside an option of a question that has previews. */
  async preview(questionId: string, value: string): Promise<Span[][]> {
    const query = new URLSearchParams({ question: questionId, value })
    return (await this.connection.get<{ lines: Span[][] }>(`${this.path}/preview?${query}`)).lines
  }

  /** Presses one of a window's keys on a line: its number from 1, or its id. The key `escape` closes it. */
  press(windowId: string, key: string, line?: number | string): Promise<Summary> {
    const at = typeof line === 'string' ? { id: line } : { line }
    return this.connection.post(`${this.path}/keys`, { window: windowId, key, ...at })
  }

  /** Every event from now on. Each connection, the first and any later one, begins with `subscription.ready`. */
  async *events(options: EventOptions = {}): AsyncGenerator<Event> {
    for await (const [event] of this.connection.events(`${this.path}/events`, options)) yield event
  }
}
