import {
  type CallToolResult,
  Client,
  type ElicitRequestParams,
  type ElicitResult,
  type Progress,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client'
import { oneAtATime } from '../../core/async.ts'
import { causeOf } from '../../core/errors.ts'
import { formatDuration, oneLine } from '../../core/text.ts'
import type { Args, ToolOutput } from '../../core/types.ts'
import type { McpServer } from '../../settings/settings.ts'
import type { ToolContext } from '../tool.ts'
import { outputOf, toolName } from './content.ts'
import { shakeHands } from './handshake.ts'
import { type Link, linkTo } from './links.ts'
import { type Listed, listTools } from './listing.ts'
import { Offers } from './offers.ts'
import { Requests, type Timed } from './requests.ts'
import { keepSubscribed } from './subscription.ts'
import { callAsTask } from './tasks.ts'
import type { McpTool } from './tool.ts'

const DEFAULT_TIMEOUT_MS = 60_000

/** Puts a server's question to the user. */
export type Elicit = (server: string, request: ElicitRequestParams, signal: AbortSignal) => Promise<ElicitResult>

/** One MCP server, from its start to its end. */
export class McpConnection {
  tools: McpTool[] = []
  readonly offers: Offers
  private readonly client = new Client(
    { name: 'rille', version: RILLE_VERSION },
    { capabilities: { elicitation: { form: {}, url: {} } }, logger: {} },
  )
  private readonly timeout: number
  private readonly requests: Requests
  private readonly ask: (request: ElicitRequestParams, stop: AbortSignal) => Promise<ElicitResult>
  private readonly warned = new Set<string>()
  private link?: Link
  private renewal?: Promise<void>

  constructor(
    private readonly server: McpServer,
    private readonly cwd: string,
    private readonly onTrouble: (trouble: string, isFatal: boolean) => void,
    onListed: () => void,
    elicit: Elicit,
  ) {
    this.timeout = server.timeout_ms ?? DEFAULT_TIMEOUT_MS
    this.requests = new Requests(this.timeout)
    // The fields of two forms must not take turns.
    const inTurn = oneAtATime(elicit)
    this.ask = (request, stop) => this.requests.whileAsking(stop, (signal) => inTurn(server.name, request, signal))
    this.client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => this.ask(params, mcpReq.signal))
    this.client.setNotificationHandler('notifications/tools/list_changed', () => this.listTools())
    this.offers = new Offers({
      ...{ name: server.name, client: this.client, timeout: this.timeout, onListed },
      inSession: (attempt) => this.inSession(attempt),
      request: (stop, send) => this.request(stop, send),
      explain: (error) => this.explain(error),
      warn: (trouble) => this.warnOnce(trouble),
    })
  }

  async start(): Promise<void> {
    try {
      this.link = linkTo(this.server, this.server.cwd ?? this.cwd)
      await shakeHands(this.client, this.link, this.timeout)
      this.client.onclose = () => this.onTrouble(this.ended(), true)
      void keepSubscribed(this.client, this.timeout, () => this.listAgain())
      await this.listTools()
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
    const code = error instanceof SdkError && error.code
    if (code === SdkErrorCode.RequestTimeout) return `did not answer within ${formatDuration(this.timeout)}`
    if (code === SdkErrorCode.ConnectionClosed) return this.ended()
    const status = error instanceof SdkHttpError ? ` with status ${error.status}` : ''
    return `failed${status}: ${oneLine(causeOf(error), 1000)}`
  }

  private warnOnce(trouble: string): void {
    if (!this.warned.has(trouble)) this.onTrouble(trouble, false)
    this.warned.add(trouble)
  }

  private listAgain(): void {
    this.listTools().catch((error) => this.warnOnce(`could not list its tools: it ${this.explain(error)}`))
    this.offers.prompts.invalidate()
    this.offers.resources.invalidate()
  }

  private async listTools(): Promise<void> {
    if (!this.client.getServerCapabilities()?.tools) return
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
      if (!(error instanceof SdkHttpError && error.status === 404) || this.client.getProtocolEra() === 'modern')
        throw error
      return this.renew().then(attempt)
    })
  }

  /** Sends a request during which the server may have questions for the user. */
  private async request<T>(stop: AbortSignal, send: (options: Timed) => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> => this.inSession(() => this.requests.run(stop, send))
    try {
      return await attempt()
    } catch (error) {
      // An old server can also refuse a request until the user has visited some pages.
      if (!(error instanceof UrlElicitationRequiredError)) throw error
      for (const page of error.elicitations) if ((await this.ask(page, stop)).action !== 'accept') throw error
      return attempt()
    }
  }

  private async call(tool: Listed, args: Args, { scope, onOutput }: ToolContext): Promise<ToolOutput> {
    const params = { name: tool.name, arguments: args }
    // The schema says which arguments also travel as HTTP headers.
    const toolDefinition = { name: tool.name, inputSchema: { ...tool.parameters, type: 'object' as const } }
    const send = (timed: Timed): Promise<CallToolResult> => {
      const onprogress = ({ message, progress, total }: Progress): void => {
        timed.keepAlive()
        onOutput(`${message ?? `${progress} of ${total ?? '?'}`}\n`)
      }
      const options = { ...timed, onprogress, toolDefinition }
      return tool.needsTask ? callAsTask(this.client, params, options) : this.client.callTool(params, options)
    }
    try {
      return outputOf(await this.request(scope.signal, send))
    } catch (error) {
      scope.signal.throwIfAborted()
      const cause = this.explain(error)
      // The server's own refusal is for the model alone, and its end has been announced.
      const hasEnded = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed
      if (!(error instanceof ProtocolError || hasEnded)) this.onTrouble(cause, false)
      throw new Error(`The MCP server ${this.server.name} ${cause}`)
    }
  }
}
