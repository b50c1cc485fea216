// MCP tools that are listed by name only. `use_tool` exists on the wire alone: the history holds the real calls.

import { fromJson, isObject } from '../../core/json.ts'
import { didYouMean } from '../../core/text.ts'
import type { Args, Message, ToolCall } from '../../core/types.ts'
import { toolsAsText } from '../../models/request.ts'
import type { Api } from '../../settings/settings.ts'
import { isMcpTool, type McpTool } from '../../tools/mcp/tool.ts'
import { noEffects, objectSchema, type Tool } from '../../tools/tool.ts'

/** OpenAI and most that copy it take 128. One place is kept for `update_goal`. */
const MAX_TOOLS = 127
const MAX_NAMES_CHARS = 8000

interface UseTool extends Tool {
  catalog: readonly McpTool[]
}

const useToolIn = (tools: readonly Tool[]): UseTool | undefined =>
  tools.find((tool): tool is UseTool => 'catalog' in tool)

/** The names by server. Where they do not all fit, the shortest lists are the ones that stay whole. */
function listNames(catalog: readonly McpTool[]): string {
  const groups = new Map<string, string[]>()
  for (const { name } of catalog) {
    const prefix = /^.*?__/.exec(name)?.[0] ?? ''
    groups.set(prefix, [...(groups.get(prefix) ?? []), name.slice(prefix.length)])
  }
  let room = MAX_NAMES_CHARS
  const bySize = [...groups].sort(([, a], [, b]) => a.length - b.length)
  const lines = bySize.map(([prefix, names], index) => {
    const all = `${names.join(', ')}, `
    const shown = all
      .slice(0, Math.max(0, room) / (bySize.length - index))
      .split(', ')
      .slice(0, -1)
    if (shown.length < names.length) shown.push(`and ${names.length - shown.length} more`)
    const line = `${prefix}{${shown.join(', ')}}`
    room -= line.length
    return line
  })
  return lines.join('\n')
}

function catalogTools(catalog: readonly McpTool[], others: readonly Tool[]): [Tool, UseTool] {
  // A config may have tools of these names already.
  const free = (name: string): string => (others.some((tool) => tool.name === name) ? free(`mcp_${name}`) : name)
  const [find, use] = [free('find_tools'), free('use_tool')]
  const names = catalog.map(({ name }) => name)
  return [
    {
      name: find,
      description: `Get the description and arguments of more tools, by name or by what they do. Then call one with ${use}. They are:\n${listNames(catalog)}`,
      parameters: objectSchema({ query: { type: 'string' } }),
      synonyms: { query: ['name', 'search'] },
      readOnly: true,
      effects: noEffects,
      run: async ({ query }) => ({
        text: (await import('../../tools/mcp/search.ts')).describeMatches(catalog, String(query)),
      }),
    },
    {
      name: use,
      description: `Call a tool that ${find} has described, by its full name.`,
      parameters: objectSchema({ name: { type: 'string' }, args: { type: 'object', additionalProperties: true } }),
      catalog,
      readOnly: true,
      unguarded: true,
      effects: noEffects,
      // Only a call that could not be unwrapped gets here.
      async run({ name }) {
        if (names.includes(String(name))) throw new Error(`Put all the arguments of ${name} in the object args.`)
        throw new Error(`There is no tool "${name}". Search with ${find}.${didYouMean(String(name), names)}`)
      },
    },
  ]
}

/** The tools to offer. All from MCP go in the catalog if they are too many, and otherwise those that `api` would refuse. */
export function withCatalog(tools: Tool[], maxChars: number, api: Api | undefined): Tool[] {
  const fromMcp = tools.filter(isMcpTool)
  if (fromMcp.length === 0) return tools
  const refused = fromMcp.filter(
    ({ name, refusedBy }) => refusedBy === 'most' || (api === 'google' && (refusedBy || !/^[a-z_]/i.test(name))),
  )
  const count = tools.length + (refused.length > 0 ? 2 - refused.length : 0)
  const isTooMuch = (api !== 'anthropic' && count > MAX_TOOLS) || toolsAsText(fromMcp).length > maxChars
  const catalog = isTooMuch ? fromMcp : refused
  const hidden = new Set<Tool>(catalog)
  const others = tools.filter((tool) => !hidden.has(tool))
  return catalog.length > 0 ? [...others, ...catalogTools(catalog, others)] : tools
}

/** The tools that were offered, and those in their catalog. */
export const callableTools = (offered: readonly Tool[]): Tool[] => [...offered, ...(useToolIn(offered)?.catalog ?? [])]

function asArgs(value: unknown): Args | undefined {
  const args = typeof value === 'string' ? fromJson(value) : value
  return isObject(args) ? args : undefined
}

/** The call that a `use_tool` call stands for. Any other stays as it is. */
export function unwrapCall(call: ToolCall, tools: readonly Tool[]): ToolCall {
  if (call.invalid || call.name !== useToolIn(tools)?.name) return call
  const { name, args: nested, ...beside } = call.args
  const tool = tools.find((tool) => tool.name === name)
  const args = nested == null ? beside : Object.keys(beside).length === 0 && asArgs(nested)
  return tool && args ? { ...call, name: tool.name, args } : call
}

/** The messages as the model is sent them, with calls to tools in the catalog going through `use_tool`. */
export function wrapCalls(messages: readonly Message[], offered: readonly Tool[]): readonly Message[] {
  const useTool = useToolIn(offered)
  if (!useTool) return messages
  const [direct, listed] = [offered, useTool.catalog].map((tools) => new Set(tools.map(({ name }) => name)))
  // The calls to a server that has since ended stay as they were sent.
  const isWrapped = (name: string): boolean => listed?.has(name) || (name.includes('__') && !direct?.has(name))
  const wrap = (call: ToolCall): ToolCall =>
    isWrapped(call.name) ? { ...call, name: useTool.name, args: { name: call.name, args: call.args } } : call
  return messages.map((message) => {
    if (message.role === 'tool') return isWrapped(message.name) ? { ...message, name: useTool.name } : message
    return message.role === 'assistant' && message.tool_calls
      ? { ...message, tool_calls: message.tool_calls.map(wrap) }
      : message
  })
}
