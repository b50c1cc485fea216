// The names under which the servers' prompts and resources are offered.
import type { Prompt } from '@modelcontextprotocol/client'
import { templateCommand } from '../../context/templates.ts'
import { inert, oneLine } from '../../core/text.ts'
import type { Warning } from '../../core/types.ts'
import type { McpServers } from '../../tools/mcp/servers.ts'
import type { Parts } from '../parts.ts'

export type Server = McpServers['all'][number]

export interface PromptCommand {
  name: string
  description: string
  hint?: string
  server: Server
  prompt: Prompt
  /** What has its name already, and keeps it. */
  shadowedBy?: string
}

const hintOf = (prompt: Prompt): string =>
  (prompt.arguments ?? []).map(({ name, required }) => (required ? name : `[${name}]`)).join(' ')

/** Each prompt that has been listed, as `server:prompt`. */
export function promptCommands({ config, workspace, mcp }: Parts): PromptCommand[] {
  const prompts = mcp.all.flatMap((server) =>
    (server.offers?.prompts.items ?? []).map((prompt) => ({ server, prompt })),
  )
  if (prompts.length === 0) return []
  const taken = new Map<string, string>([
    ...(workspace.context?.templates ?? [])
      .flatMap(({ name }) => [name, templateCommand(name)])
      .map((name) => [name, 'a template'] as const),
    ...[...config.settings.commands.keys()].map((name) => [name, 'a command'] as const),
  ])
  return prompts.map(({ server, prompt }) => {
    const name = inert(`${server.config.name}:${prompt.name}`)
      .toLowerCase()
      .replace(/[\s/]+/g, '-')
    const shadowedBy = name.startsWith('skill:') ? 'the skills' : taken.get(name)
    if (!shadowedBy) taken.set(name, 'another prompt')
    const description = oneLine(inert(prompt.description || prompt.title || `A prompt of ${server.config.name}`), 200)
    return { name, description, hint: oneLine(inert(hintOf(prompt))) || undefined, server, prompt, shadowedBy }
  })
}

export const usablePrompts = (parts: Parts): PromptCommand[] =>
  promptCommands(parts).filter(({ shadowedBy }) => !shadowedBy)

export const shadowedPrompts = (parts: Parts): Warning[] =>
  promptCommands(parts)
    .filter(({ shadowedBy }) => shadowedBy)
    .map(({ name, server, prompt, shadowedBy }) => ({
      path: `/${name}`,
      message: `the prompt "${oneLine(prompt.name)}" of the MCP server ${server.config.name} is left out, since the name belongs to ${shadowedBy}`,
    }))

/** Each resource that has been listed, as `server:uri`. */
export const resourceMentions = (mcp: McpServers): { mention: string; title: string }[] =>
  mcp.all.flatMap(({ config, offers }) =>
    (offers?.resources.items ?? []).map(({ uri, name, title }) => ({
      mention: `${config.name}:${uri}`,
      title: oneLine(inert(title || name)),
    })),
  )

/** The server that `server:something` names. */
export const serverIn = (mcp: McpServers, text: string): Server | undefined =>
  mcp.all.find(({ config }) => text.toLowerCase().startsWith(`${config.name.toLowerCase()}:`))
