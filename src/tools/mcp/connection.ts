import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  McpError,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/cfworker'
import { abortable, eitherSignal } from '../../core/async.ts'
import { causeOf } from '../../core/errors.ts'
import { formatDuration, oneLine } from '../../core/text.ts'
import type { Args, ToolOutput } from '../../core/types.ts'
import type { McpServer } from '../../settings/settings.ts'
import type { ToolContext } from '../tool.ts'
import { outputOf, toolName } from './content.ts'
import { type Link, linkTo } from './links.ts'
import { type Listed, listTools } from './listing.ts'
import { Offers } from './offers.ts'
import type { McpTool } from './tool.ts'

const DEFAULT_TIMEOUT_MS = 60_000

/** One MCP server, from its start to its end. */
export class McpConnection {
  tools: McpTool[] = []
  readonly offers: Offers
  private readonly client = new Client(
    { name: 'rille', version: RILLE_VERSION },
    { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  )
  private readonly timeout: number
  private readonly warned = new Set<string>()
  private link?: Link
  private renewal?: Promise<void>

  constructor(
    private readonly server: McpServer,
    private readonly cwd: string,
    private readonly onTrouble: (trouble: string, isFatal: boolean) => void,
    onListed: () => void,
  ) {
    this.timeout = server.timeout_ms ?? DEFAULT_TIMEOUT_MS
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.listTools())
    this.offers = new Offers({
      ...{ name: server.name, client: this.client, timeout: this.timeout, onListed },
      inSession: (attempt) => this.inSession(attempt),
      explain: (error) => this.explain(error),
      warn: (trouble) => this.warnOnce(trouble),
    })
  }

  async start(): Promise<void> {
    try {
      this.link = linkTo(this.server, this.cwd)
      await this.client.connect(this.link.transport, { timeout: this.timeout })
      this.client.onclose = () => this.onTrouble(this.ended(), true)
      if (this.client.getServerCapabilities()?.tools) await this.listTools()
      // Front ends list prompts among the commands. No turn waits for them.
      void this.offers.prompts.load()
    } catch (error) {
      this.onTrouble(this.explain(error), true)
    }
  }

  async close(): Promise<void> {
    this.client.onclose = undefined
    await this.link?.end()
    await this.client.close()
  }

  private ended(): string {
    const words = this.link?.stderrTail()
    return `has ended${words ? `; its last words: ${oneLine(words, 300)}` : ''}`
  }

  private explain(error: unknown): string {
    const code = error instanceof McpError && error.code
    if (code === ErrorCode.RequestTimeout) return `did not answer within ${formatDuration(this.timeout)}`
    if (code === ErrorCode.ConnectionClosed) return this.ended()
    const status = error instanceof StreamableHTTPError ? ` with status ${error.code}` : ''
    return `failed${status}: ${oneLine(causeOf(error), 1000)}`
  }

  private warnOnce(trouble: string): void {
    if (!this.warned.has(trouble)) this.onTrouble(trouble, false)
    this.warned.add(trouble)
  }

  private async listTools(): Promise<void> {
    const listed = await listTools(this.client, this.timeout, (trouble) => this.warnOnce(trouble))
    const server = { name: this.server.name, instructions: this.client.getInstructions() }
    this.tools = listed.map((tool) => ({
      ...tool,
      name: toolName(server.name, tool.name),
      server,
      effects: () => ({ undeclared: 'external' }),
      run: (args, context) => this.call(tool, args, context),
    }))
  }

  /** Some tools only run as a task, whose result is asked for once it has begun. */
  private async send(
    { name, needsTask }: Listed,
    args: Args,
    options: RequestOptions & { signal: AbortSignal },
  ): Promise<unknown> {
    const params = { name, arguments: args }
    if (!needsTask) return this.client.callTool(params, undefined, options)
    const { tasks } = this.client.experimental
    const updates = tasks.callToolStream(params, CallToolResultSchema, { ...options, task: {} })
    let taskId: string | undefined
    try {
      for (;;) {
        const { value: update } = await abortable(updates.next(), options.signal)
        if (!update) throw new Error('its task ended with no result')
        if (update.type === 'result') return update.result
        if (update.type === 'error') throw update.error
        taskId = update.task.taskId
      }
    } finally {
      if (taskId && options.signal.aborted) tasks.cancelTask(taskId).catch(() => {})
    }
  }

  /** Calls that find the session gone together share one new one. */
  private renew(): Promise<void> {
    this.renewal ??= this.close()
      .then(() => this.start())
      .finally(() => {
        this.renewal = undefined
      })
    return this.renewal
  }

  private inSession<T>(attempt: () => Promise<T>): Promise<T> {
    return attempt().catch((error) => {
      // A 404 means that the server has forgotten the session, and so has not run the call.
      if (!(error instanceof StreamableHTTPError && error.code === 404)) throw error
      return this.renew().then(attempt)
    })
  }

  private async call(tool: Listed, args: Args, { scope, onOutput }: ToolContext): Promise<ToolOutput> {
    // A signal of its own, since the SDK never stops listening to one.
    const attempt = (): Promise<unknown> =>
      eitherSignal(scope.signal, scope.signal, (signal) =>
        this.send(tool, args, {
          signal,
          timeout: this.timeout,
          resetTimeoutOnProgress: true,
          onprogress: ({ message, progress, total }) => onOutput(`${message ?? `${progress} of ${total ?? '?'}`}\n`),
        }),
      )
    try {
      const result = await this.inSession(attempt)
      return outputOf(result as CallToolResult)
    } catch (error) {
      scope.signal.throwIfAborted()
      const cause = this.explain(error)
      if (!(error instanceof McpError) || error.code === ErrorCode.RequestTimeout) this.onTrouble(cause, false)
      throw new Error(`The MCP server ${this.server.name} ${cause}`)
    }
  }
}
