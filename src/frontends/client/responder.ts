import type { ApprovalRequest, CallRequest, ClientRequest, ClientTool, Question } from '#gateway-types'
import { type Connection, pause, RETRY_MS, RilleError } from './connection.ts'

/** A function of this program that the model may call. */
export interface Tool extends Omit<ClientTool, 'read_only'> {
  /** It changes nothing, so it also runs in read-only mode. */
  readOnly?: boolean
  /** The arguments fit `parameters`. The model gets a string as it is, another value as JSON, and what is thrown as an error. */
  run(args: Record<string, unknown>, context: { signal: AbortSignal }): unknown
}

/** True allows the call once and false refuses it. A string is one of the question's options. */
export type Verdict = boolean | string | { value: string; reason?: string; rules?: string[] }

export interface Handlers {
  tools?: Tool[]
  onApproval?(question: Question, context: { signal: AbortSignal }): Verdict | Promise<Verdict>
}

type Request = CallRequest | ApprovalRequest

const failure = ({ type }: Request, error: unknown): object => {
  const text = error instanceof Error ? error.message : String(error)
  return type === 'call' ? { text, is_error: true } : { value: 'no', reason: text }
}

/** Runs a session's tool calls and approvals in this program, each once. */
export class Responder {
  private readonly working = new Map<string, AbortController>()
  private listening?: { ready: Promise<void>; stopper: AbortController }

  constructor(
    private readonly connection: Connection,
    private readonly path: string,
    private readonly handlers: Handlers,
    /** Those of the client that are listening. */
    private readonly active: Set<Responder>,
  ) {}

  /** Resolves once the gateway knows that this program is there. */
  async start(): Promise<void> {
    if (!this.handlers.tools?.length && !this.handlers.onApproval) return
    if (!this.listening) {
      const stopper = new AbortController()
      const ready = new Promise<void>((resolve, reject) => {
        void this.listen(stopper.signal, resolve)
          .then(resolve, reject)
          .finally(() => this.listening?.stopper === stopper && this.stop())
      })
      this.listening = { ready, stopper }
      this.active.add(this)
    }
    return this.listening.ready
  }

  stop(): void {
    this.listening?.stopper.abort()
    this.listening = undefined
    this.active.delete(this)
    for (const work of this.working.values()) work.abort()
  }

  private async listen(signal: AbortSignal, onReady: () => void): Promise<void> {
    const path = `${this.path}/requests?approvals=${this.handlers.onApproval !== undefined}`
    for await (const [request] of this.connection.events<ClientRequest>(path, { signal })) {
      if (request.type === 'closed') return
      if (request.type === 'ready') onReady()
      if (request.type === 'over') {
        this.working.get(request.id)?.abort()
        this.working.delete(request.id)
      }
      if ((request.type === 'call' || request.type === 'approval') && !this.working.has(request.id)) {
        const work = new AbortController()
        this.working.set(request.id, work)
        void this.respond(request, work.signal)
      }
    }
  }

  private async respond(request: Request, signal: AbortSignal): Promise<void> {
    try {
      await this.deliver(request, await this.outcome(request, signal), signal)
    } catch (error) {
      // If the gateway refuses this as well, it is no longer waiting.
      await this.deliver(request, failure(request, error), signal).catch(() => {})
    }
  }

  private async outcome(request: Request, signal: AbortSignal): Promise<object> {
    if (request.type === 'approval') {
      const verdict = await this.handlers.onApproval?.(request.question, { signal })
      if (verdict && typeof verdict === 'object') return verdict
      return { value: verdict === true ? 'once' : verdict || 'no' }
    }
    const tool = this.handlers.tools?.find(({ name }) => name === request.name)
    if (!tool) throw new Error(`The program has no tool ${request.name}.`)
    const value = await tool.run(request.args, { signal })
    return { text: typeof value === 'string' ? value : (JSON.stringify(value) ?? '') }
  }

  /** Tries again for as long as the gateway cannot be reached and may still be waiting. */
  private async deliver({ type, id }: Request, body: object, signal: AbortSignal): Promise<void> {
    const path = `${this.path}/${type === 'call' ? 'results' : 'answers'}`
    while (!signal.aborted) {
      try {
        return void (await this.connection.post(path, { ...body, id }))
      } catch (error) {
        if (!(error instanceof RilleError) || error.status) throw error
      }
      await pause(RETRY_MS)
    }
  }
}
