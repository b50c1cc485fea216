import { basename } from 'node:path'
import { callTool } from '../../agent/calls/tool-call.ts'
import type { Turn } from '../../agent/turn.ts'
import { tagged } from '../../core/text.ts'
import type { ToolOutput, UserMessage } from '../../core/types.ts'
import { asNamedOnDisk, statOf } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import type { McpServers } from '../../tools/mcp/servers.ts'
import { serverIn } from '../mcp/offered.ts'
import type { ResourceMention } from '../mcp/resources.ts'

/** What may stand against a mention: a letter of a script that puts no space there, or punctuation beyond ASCII. */
const NEIGHBOUR = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}]|(?![!-~])\p{P}`
// The path is only looked ahead at, since the next mention may begin in the same run of text.
const MENTION = new RegExp(String.raw`(?<=^|[\s([,]|${NEIGHBOUR})@(?=(?:"([^"\n]+)")?(\S{0,1000}))`, 'gu')
const ENDS_HERE = new RegExp(String.raw`^[.,;:!?)\]]{0,9}(?:$|,@|${NEIGHBOUR})`, 'u')
const CLOSING_PUNCTUATION = /(?:[.,;:!?)\]]|(?![!-~])\p{P}){1,9}$/u
const LINES = /^(?::|#L)([1-9]\d{0,8})(?:[-–]L?([1-9]\d{0,8})|:\d+)?/
const MAX_FILES = 20
const MAX_NAME_BYTES = 255

interface Mention {
  path: string
  isFolder: boolean
  lines?: [first: number, last: number]
  /** Set for an MCP server's resource, whose `path` is `server:uri`. */
  resource?: ResourceMention
}

function linesIn(text: string): Mention['lines'] {
  const [, from, to = from] = LINES.exec(text) ?? []
  return from ? [Math.min(Number(from), Number(to)), Math.max(Number(from), Number(to))] : undefined
}

function mentionOf(cwd: string, path: string, after: string): Mention | undefined {
  const stats = statOf(asNamedOnDisk(resolvePath(cwd, path)))
  if (stats?.isDirectory()) return { path, isFolder: true }
  return stats?.isFile() ? { path, isFolder: false, lines: linesIn(after) } : undefined
}

/** Text alone does not say where a path ends, so this takes the longest that exists and leaves no word in halves. */
function longestIn(cwd: string, run: string): Mention | undefined {
  for (let end = run.length; end > 0; end--) {
    const [path, after] = [run.slice(0, end), run.slice(end)]
    if (Buffer.byteLength(basename(path)) > MAX_NAME_BYTES || !ENDS_HERE.test(after.replace(LINES, ''))) continue
    // `@.` and `@/` are prose, and the folder of a file that is missing is not what was meant.
    if (/^(?:[.~]+|\/+)$/.test(path) || (path.endsWith('/') && /^\p{L}/u.test(after))) continue
    const mention = mentionOf(cwd, path, after)
    if (mention) return mention
  }
  return undefined
}

/** `server:uri`, which may have the punctuation of its sentence after it. */
function resourceIn(mcp: McpServers, run: string, isQuoted: boolean): Mention | undefined {
  const server = serverIn(mcp, run)
  const uri = run.slice(run.indexOf(':') + 1).replace(isQuoted ? /$/ : /,@.*/, '')
  const bare = isQuoted ? uri : uri.replace(CLOSING_PUNCTUATION, '')
  if (!server || !bare) return undefined
  const uris = Array.from({ length: uri.length - bare.length + 1 }, (_, cut) => uri.slice(0, uri.length - cut))
  return { path: `${server.config.name}:${bare}`, isFolder: false, resource: { server, uris } }
}

function mentionsIn(typed: string, cwd: string, mcp: McpServers): Mention[] {
  const found = new Map<string, Mention>()
  for (const [, quoted, run = ''] of typed.matchAll(MENTION)) {
    const file = quoted ? mentionOf(cwd, quoted, run) : longestIn(cwd, run)
    const mention = file ?? resourceIn(mcp, quoted ?? run, Boolean(quoted))
    const key = mention && `${mention.lines} ${resolvePath(cwd, mention.path)}`
    if (key && !found.has(key)) found.set(key, mention)
    if (found.size > MAX_FILES) break
  }
  return [...found.values()]
}

/** What a mention names, with its text as it goes into the message. */
async function load(turn: Turn, { path, isFolder, lines, resource }: Mention): Promise<ToolOutput> {
  if (resource) return (await import('../mcp/resources.ts')).loadResource(turn, resource)
  const range = lines && { offset: lines[0], limit: lines[1] - lines[0] + 1 }
  const { message, seen } = isFolder
    ? await callTool(turn, 'glob', { path, pattern: '*' }, ['read', 'glob'])
    : await callTool(turn, 'read', { path, ...range }, ['read'])
  const attributes = { path, ...(lines && { lines: [...new Set(lines)].join('-') }) }
  return message.is_error
    ? message
    : { ...message, seen, text: tagged(isFolder ? 'folder' : 'file', attributes, message.text) }
}

/** Adds what the typed text names as `@path`. It is read like anything else, so handlers and deny rules hold. */
export async function attachMentions(
  turn: Turn,
  typed: string,
  message: UserMessage,
  mcp: McpServers,
): Promise<UserMessage> {
  const mentions = mentionsIn(typed, turn.agent.cwd, mcp)
  const warn = (text: string): void => turn.agent.notify('warning', text)
  if (mentions.length > MAX_FILES) warn(`Only the first ${MAX_FILES} files are attached.`)
  let attached = message
  for (const mention of mentions.slice(0, MAX_FILES)) {
    const { text, images = [], is_error, seen } = await load(turn, mention)
    if (is_error) {
      warn(`${mention.path} is not attached. ${text}`)
      continue
    }
    if (seen) turn.agent.record({ type: 'seen', ...seen })
    const allImages = [...(attached.images ?? []), ...images]
    const shown = message.shown ?? message.text
    attached = {
      ...attached,
      shown,
      text: `${attached.text}\n\n${text}`,
      ...(allImages.length > 0 && { images: allImages }),
    }
  }
  return attached
}
