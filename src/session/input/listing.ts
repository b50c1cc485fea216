import { templateCommand } from '../../context/templates.ts'
import { type Namespace, usablePrompts } from '../mcp/offered.ts'

export interface Listing {
  name: string
  description: string
  hint?: string
}

/** What `/` offers: the commands, the templates, each under a name that reaches it, and the MCP prompts that nothing shadows. */
export function listCommands(namespace: Namespace): Listing[] {
  const { commands } = namespace.config.settings
  const templates = (namespace.workspace.context?.templates ?? []).map((template) =>
    commands.has(template.name) ? { ...template, name: templateCommand(template.name) } : template,
  )
  const all = [...commands.values(), ...templates, ...usablePrompts(namespace)]
  return all.map(({ name, description = '', hint }) => ({ name, description, hint }))
}
