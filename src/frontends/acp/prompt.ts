import { fileURLToPath } from 'node:url'
import { type ContentBlock, type McpServer as EditorServer, RequestError } from '@agentclientprotocol/sdk/unstable'
import { tagged } from '../../core/text.ts'
import type { Input } from '../../core/types.ts'
import type { McpServer } from '../../settings/settings.ts'

const pathOf = (uri: string): string => (uri.startsWith('file:///') ? fileURLToPath(uri) : uri)

/** The lines that an address names, as `417-419`. Zed writes them as `#L417:419`. */
function linesOf(uri: string): string | undefined {
  const [, first, last = first] = /^file:\/\/\/[^#]*#L(\d+)(?:[:-]L?(\d+))?$/.exec(uri) ?? []
  return first === last ? first : `${first}-${last}`
}

function withLines(name: string, uri: string): string {
  const lines = linesOf(uri)
  return lines ? `${name}:${lines}` : name
}

function typed(block: ContentBlock, index: number, prompt: ContentBlock[]): string {
  // A mention stands within a sentence, but two texts in a row are separate messages.
  if (block.type === 'text') return prompt[index - 1]?.type === 'text' ? `\n\n${block.text}` : block.text
  if (block.type === 'resource_link')
    return ` ${block.uri.startsWith('file:///') ? withLines(`@"${pathOf(block.uri)}"`, block.uri) : block.uri} `
  return block.type === 'resource' ? `[${withLines(pathOf(block.resource.uri), block.resource.uri)}]` : ''
}

function attached({ uri, text }: { uri: string; text: string }): string {
  const lines = linesOf(uri)
  return tagged('file', { path: pathOf(uri), ...(lines && { lines }) }, text)
}

/** What an editor sends, as input. A linked file becomes a mention, so that rules hold for it. */
export function inputOf(prompt: ContentBlock[]): Input {
  const embedded = prompt.flatMap((block) =>
    block.type === 'resource' && 'text' in block.resource ? attached(block.resource) : [],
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
