import { fileURLToPath } from 'node:url'
import type { Turn } from '../../agent/turn.ts'
import { messageOf } from '../../core/errors.ts'
import { tagged } from '../../core/text.ts'
import type { ToolOutput } from '../../core/types.ts'
import { resourceOutput } from '../../tools/mcp/offered-content.ts'
import { fetchAsCall, offersOf } from './fetching.ts'
import type { Server } from './offered.ts'

export interface ResourceMention {
  server: Server
  /** The ways to read where its URI ends, longest first. */
  uris: string[]
}

/** Rules on reading a file hold when a server serves it. */
const filesOf = (uri: string): string[] | undefined => (uri.startsWith('file:///') ? [fileURLToPath(uri)] : undefined)

/** Any URI is tried, since a server also serves those that fit its templates. The list only says where one ends. */
async function read(turn: Turn, { server, uris }: ResourceMention): Promise<ToolOutput> {
  const { name } = server.config
  const offers = await offersOf(turn, server, uris.length > 1 ? 'resources' : undefined)
  if (!offers.resources.isOffered) throw new Error(`The MCP server ${name} has no resources.`)
  const uri = uris.find((each) => offers.resources.items.some(({ uri }) => uri === each)) ?? uris.at(-1) ?? ''
  const { text, images, is_error } = await fetchAsCall(turn, {
    name: `${name}__read_resource`,
    args: { uri },
    reads: filesOf(uri),
    run: async (signal) => resourceOutput(await offers.readResource(uri, signal)),
  })
  return { text: is_error ? text : tagged('resource', { server: name, uri }, text), images, is_error }
}

export const loadResource = (turn: Turn, mention: ResourceMention): Promise<ToolOutput> =>
  read(turn, mention).catch((error) => {
    turn.signal.throwIfAborted()
    return { text: messageOf(error), is_error: true }
  })
