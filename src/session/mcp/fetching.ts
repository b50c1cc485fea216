import { executeCall } from '../../agent/calls/tool-call.ts'
import type { Turn } from '../../agent/turn.ts'
import { abortable, randomId } from '../../core/async.ts'
import type { Args, ToolMessage, ToolOutput } from '../../core/types.ts'
import type { Offers } from '../../tools/mcp/offers.ts'
import type { Server } from './offered.ts'

/** A server's offers, once it has started and made this list. Unlike a turn, what names a server waits for it. */
export async function offersOf(turn: Turn, server: Server, kind?: 'prompts' | 'resources'): Promise<Offers> {
  const { emit } = turn.agent.host
  const ready = server.started.then(() => kind && server.offers?.[kind].load())
  emit({ type: 'progress', text: `Waiting for the MCP server ${server.config.name}` })
  await abortable(ready, turn.signal).finally(() => emit({ type: 'progress', text: null }))
  if (!server.offers) throw new Error(`The MCP server ${server.config.name} ${server.state}`)
  return server.offers
}

interface Fetch {
  /** The tool's name that rules and handlers know it by. */
  name: string
  args: Args
  /** Files that it shows. */
  reads?: string[]
  run(signal: AbortSignal): Promise<ToolOutput>
}

/** Runs as a call that the user has approved, so that handlers, deny rules and the bound on a result all hold. */
export async function fetchAsCall(turn: Turn, { name, args, reads, run }: Fetch): Promise<ToolMessage> {
  const tool = {
    name,
    description: '',
    parameters: { type: 'object' },
    readOnly: true,
    effects: () => ({ undeclared: 'external', reads }) as const,
    run: () => run(turn.signal),
  }
  const options = { tools: [tool], seenDigest: () => undefined, onOutput: turn.onOutput, granted: [name, 'read'] }
  const { message } = await executeCall(turn, { id: `call_${randomId()}`, name, args }, options)
  turn.signal.throwIfAborted()
  return message
}
