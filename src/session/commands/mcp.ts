import { UsageError } from '../../core/errors.ts'
import { columns, oneLine } from '../../core/text.ts'
import { promptCommands } from '../mcp/offered.ts'
import type { Invocation } from './command.ts'
import type { Listing } from './listing.ts'

export async function mcp(invocation: Invocation): Promise<void> {
  const { mcp, events, text } = invocation
  const { all } = mcp
  if (all.length === 0) return events.notify('info', 'There is no MCP server. Add one with agent.add_mcp_server.')
  if (!text) {
    const promptsOf = (server: string): Listing[] =>
      promptCommands(invocation)
        .filter((command) => command.server.config.name === server)
        .map(({ name, description, shadowedBy }) => ({
          name: `/${name}`,
          description: shadowedBy ? `Left out: the name belongs to ${shadowedBy}` : description,
        }))
    const sections = all.map(({ config, state, tools }) =>
      `${config.name}: ${state}\n${columns(
        [...tools, ...promptsOf(config.name)].map(({ name, description }) => [name, oneLine(description, 60)]),
        '  ',
      )}`.trim(),
    )
    return events.report('MCP servers', sections.join('\n\n'))
  }
  const configs = all.map(({ config }) => config)
  const wanted = configs.find(({ name }) => name === /^login\s+(.+)$/.exec(text)?.[1])
  if (wanted) return (await import('./sign-in.ts')).signInToServer(invocation, wanted)
  const name = /^restart\s+(.+)$/.exec(text)?.[1]
  if (!configs.some((config) => config.name === name))
    throw new UsageError(`Usage: /mcp, or /mcp restart|login ${configs.map(({ name }) => name).join('|')}`)
  mcp.follow(configs, name)
  events.notify('info', `Restarting the MCP server ${name}.`)
}
