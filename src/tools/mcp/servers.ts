import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { abortable } from '../../core/async.ts'
import { messageOf } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import type { Emit } from '../../core/types.ts'
import type { McpServer } from '../../settings/settings.ts'
import type { Tool } from '../tool.ts'
import type { Elicit, McpConnection } from './connection.ts'
import type { Offers } from './offers.ts'

/** Lets the prompt appear before the SDK's code loads. */
const HEAD_START_MS = 30
const START_WAIT_MS = 10_000

class Server {
  status: 'starting' | 'ready' | 'failed' | 'closed' = 'starting'
  /** Settles once it is no longer starting. */
  readonly started: Promise<void>
  readonly waitUntil = Date.now() + START_WAIT_MS
  isKnownLate = false
  private problem = ''
  private connection?: McpConnection
  private closing?: Promise<void>

  constructor(
    readonly config: McpServer,
    cwd: string,
    private readonly warn: (text: string) => void,
    private readonly onListed: () => void,
    private readonly elicit: Elicit,
  ) {
    this.started = this.start(cwd).catch((error) => this.noteTrouble(`could not start (${messageOf(error)})`, true))
  }

  get tools(): Tool[] {
    return (this.status === 'ready' && this.connection?.tools) || []
  }

  get offers(): Offers | undefined {
    return this.status === 'ready' ? this.connection?.offers : undefined
  }

  get state(): string {
    return this.status === 'ready' ? `ready, ${plural(this.tools.length, 'tool')}` : this.problem || this.status
  }

  async close(): Promise<void> {
    this.status = 'closed'
    // One that has ended already has nothing left to close.
    this.closing ??= this.connection?.close().catch(() => {})
    await this.closing
  }

  private async start(cwd: string): Promise<void> {
    await sleep(HEAD_START_MS)
    const { McpConnection } = await import('./connection.ts')
    if (this.status !== 'starting') return
    this.connection = new McpConnection(
      this.config,
      cwd,
      (trouble, isFatal) => this.noteTrouble(trouble, isFatal),
      this.onListed,
      this.elicit,
    )
    await this.connection.start()
    if (this.status === 'starting') this.status = 'ready'
  }

  private noteTrouble(trouble: string, isFatal: boolean): void {
    if (this.status === 'failed' || this.status === 'closed') return
    this.warn(`The MCP server ${this.config.name} ${trouble}`)
    if (!isFatal) return
    void this.close()
    this.status = 'failed'
    this.problem = trouble
  }
}

/** A session's MCP servers. */
export class McpServers {
  private servers = new Map<string, Server>()

  constructor(
    private readonly cwd: string,
    private readonly emit: Emit,
    /** A server has listed its prompts or resources anew. */
    private readonly onListed: () => void,
    private readonly elicit: Elicit,
  ) {}

  get all(): Pick<Server, 'config' | 'status' | 'state' | 'tools' | 'offers' | 'started'>[] {
    return [...this.servers.values()]
  }

  /** Starts the servers that are new, changed, failed or named in `restart`, and ends those no longer wanted. */
  follow(wanted: Iterable<McpServer>, restart?: string): void {
    const before = this.servers
    this.servers = new Map()
    for (const config of wanted) {
      const old = before.get(config.name)
      const isKept = old && old.status !== 'failed' && config.name !== restart && isDeepStrictEqual(old.config, config)
      this.servers.set(config.name, isKept ? old : new Server(config, this.cwd, this.warn, this.onListed, this.elicit))
    }
    for (const [name, old] of before) if (this.servers.get(name) !== old) void old.close()
  }

  restart(name: string): void {
    this.follow(
      this.all.map(({ config }) => config),
      name,
    )
  }

  /** Gives servers that are still starting a little time. The tools of a slower one join when it is ready. */
  async settle(signal: AbortSignal): Promise<void> {
    for (const server of this.servers.values()) {
      if (server.status !== 'starting' || server.isKnownLate) continue
      this.emit({ type: 'progress', text: `Starting the MCP server ${server.config.name}` })
      const tooLate = sleep(Math.max(0, server.waitUntil - Date.now()), true, { ref: false })
      const wait = abortable(Promise.race([server.started, tooLate]), signal)
      server.isKnownLate = Boolean(await wait.finally(() => this.emit({ type: 'progress', text: null })))
      if (server.isKnownLate)
        this.warn(`The MCP server ${server.config.name} is still starting, so the turn goes on without it.`)
    }
  }

  /** Waits until every server has started, or failed, and has made this list. */
  async listed(kind: 'prompts' | 'resources', signal: AbortSignal): Promise<void> {
    const lists = [...this.servers.values()].map((server) => server.started.then(() => server.offers?.[kind].load()))
    await abortable(Promise.all(lists), signal)
  }

  async close(): Promise<void> {
    await Promise.all([...this.servers.values()].map((server) => server.close()))
  }

  private readonly warn = (text: string): void => this.emit({ type: 'notice', level: 'warning', text })
}
