import { randomId, whenAborted } from '../../core/async.ts'
import type { Args, SessionEvent, ToolOutput } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'
import type { LuaTool } from '../../settings/settings.ts'
import type { ClientRequest, ClientTool } from './routes/caller-contract.ts'

/** Long enough for a client to mend a broken connection. */
const GRACE_MS = 3000

interface Connection {
  send(request: ClientRequest): void
  end(): void
}

interface Pending {
  request: ClientRequest
  fail(reason: string): void
  /** Set for a tool call. An approval is answered as any question is. */
  finish?(output: ToolOutput): void
}

/** The program that made a session, to which its own tools' calls go, and approvals if it asked for them. */
export class Caller {
  /** Only the newest is used: an older one may be dead without having said so. */
  private readonly connections: Connection[] = []
  private readonly pending = new Map<string, Pending>()
  private takesApprovals = false
  private absence?: NodeJS.Timeout

  get isConnected(): boolean {
    return this.connections.length > 0
  }

  /** As a tool of the config's, so that the same handlers and rules apply. */
  tool({ name, description = '', parameters, read_only = false }: ClientTool): LuaTool {
    return {
      name,
      description,
      parameters: { type: 'object', properties: {}, ...parameters },
      read_only,
      delegates: false,
      run: (args, { signal }) => this.call(name, args, signal),
    }
  }

  /** Sends all that is waiting. Call the result when the connection has closed. */
  connect(connection: Connection, takesApprovals: boolean): () => void {
    this.takesApprovals ||= takesApprovals
    this.connections.push(connection)
    connection.send({ type: 'ready' })
    for (const { request } of this.pending.values()) connection.send(request)
    this.watch()
    return () => {
      const index = this.connections.indexOf(connection)
      if (index >= 0) this.connections.splice(index, 1)
      this.watch()
    }
  }

  follow(event: SessionEvent, session: Session): void {
    if (event.type === 'question.closed') this.drop(event.id)
    if (event.type !== 'question' || event.question.kind !== 'approval' || !this.takesApprovals) return
    const { question } = event
    const fail = (reason: string): unknown => session.answer(question.id, { value: 'no', reason })
    this.add(question.id, { request: { type: 'approval', id: question.id, question }, fail })
  }

  /** False when no such call is waiting. */
  finish(id: string, output: ToolOutput): boolean {
    const finish = this.pending.get(id)?.finish
    finish?.(output)
    return finish !== undefined
  }

  /** The session was closed on request, so the program need not listen any more. */
  dismiss(): void {
    this.takesApprovals = false
    for (const connection of this.connections.splice(0)) {
      connection.send({ type: 'closed' })
      connection.end()
    }
  }

  private call(name: string, args: Args, signal: AbortSignal): Promise<ToolOutput> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const id = randomId()
      const stopListening = whenAborted(signal, () => {
        this.drop(id)
        reject(signal.reason)
      })
      const finish = (output: ToolOutput): void => {
        stopListening()
        this.drop(id)
        resolve(output)
      }
      const fail = (reason: string): void => finish({ text: `${name} gave no result: ${reason}`, is_error: true })
      this.add(id, { request: { type: 'call', id, name, args }, fail, finish })
    })
  }

  private add(id: string, pending: Pending): void {
    this.pending.set(id, pending)
    this.connections.at(-1)?.send(pending.request)
    this.watch()
  }

  private drop(id: string): void {
    if (this.pending.delete(id)) this.connections.at(-1)?.send({ type: 'over', id })
    this.watch()
  }

  /** What waits for a program that has gone fails, and the turn goes on. */
  private watch(): void {
    if (this.isConnected || this.pending.size === 0) {
      clearTimeout(this.absence)
      this.absence = undefined
    } else
      this.absence ??= setTimeout(() => {
        for (const { fail } of [...this.pending.values()]) fail('the program that was to answer is not connected.')
      }, GRACE_MS)
  }
}
