import { fileURLToPath } from 'node:url'
import { type ContentBlock, type McpServer as EditorServer, RequestError } from '@agentclientprotocol/sdk/unstable'
import { tagged } from '../../core/text.ts'
import type { Input } from '../../core/types.ts'
import type { McpServer } from '../../settings/settings.ts'

const pathOf = (uri: string): string => (uri.startsWith('file:///') ? fileURLToPath(uri) : uri)

function typed(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link')
    return ` ${block.uri.startsWith('file:///') ? `@"${pathOf(block.uri)}"` : block.uri} `
  return block.type === 'resource' ? `[${pathOf(block.resource.uri)}]` : ''
}

/** What an editor sends, as input. A linked file becomes a mention, so that rules hold for it. */
export function inputOf(prompt: ContentBlock[]): Input {
  const embedded = prompt.flatMap((block) =>
    block.type === 'resource' && 'text' in block.resource
      ? tagged('file', { path: pathOf(block.resource.uri) }, block.resource.text)
      : [],
  )
  const images = prompt.flatMap((block) =>
    block.type === 'image' ? { media_type: block.mimeType, data: block.data } : [],
  )
  return {
    text: prompt.map(typed).join('') || (images.length > 0 ? '[An image.]' : ''),
    attachment: embedded.join('\n\n') || undefined,
    ...(images.length > 0 && { images }),
  }
}

const byName = (pairs: { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]))

export function serverOf(server: EditorServer): McpServer {
  const { name } = server
  if ('url' in server) return { name, url: server.url, headers: byName(server.headers) }
  if ('command' in server) return { name, command: server.command, args: server.args, env: byName(server.env) }
  throw new RequestError(-32602, `The MCP server ${name} has neither a command nor an address.`)
}
