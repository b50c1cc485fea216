import { templateCommand } from '../../context/templates.ts'
import { usablePrompts } from '../mcp/offered.ts'
import type { Parts } from '../parts.ts'

export interface Listing {
  name: string
  description: string
  hint?: string
}

/** What `/` offers: the commands, the templates, each under a name that reaches it, and the MCP prompts that nothing shadows. */
export function listCommands(parts: Parts): Listing[] {
  const { commands } = parts.config.settings
  const templates = (parts.workspace.context?.templates ?? []).map((template) =>
    commands.has(template.name) ? { ...template, name: templateCommand(template.name) } : template,
  )
  const all = [...commands.values(), ...templates, ...usablePrompts(parts)]
  return all.map(({ name, description = '', hint }) => ({ name, description, hint }))
}
