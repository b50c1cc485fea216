import { toolsFor } from '../../agent/calls/toolbox.ts'
import type { Context } from '../../context/discover.ts'
import { explainContext, explainSkills } from '../../context/explain.ts'
import { UsageError } from '../../core/errors.ts'
import { estimateMessages } from '../../core/messages.ts'
import { columns } from '../../core/text.ts'
import type { Scope } from '../../core/types.ts'
import { describeQuotas } from '../../models/limits.ts'
import { estimateTools } from '../../models/request.ts'
import { resolveModel } from '../../models/resolve.ts'
import { ACTIONS, type Action } from '../../settings/screen.ts'
import type { Settings } from '../../settings/settings.ts'
import type { Invocation, Services } from './command.ts'
import { listCommands } from './listing.ts'

/** The context as it can be used: a template that a command shadows counts as left out. */
export async function effectiveContext(
  { workspace, commands }: Pick<Services, 'workspace' | 'commands'>,
  scope: Scope,
): Promise<Context> {
  const found = await workspace.discover(scope)
  const shadowed = found.templates.filter(({ name }) => commands().has(name))
  return {
    ...found,
    templates: found.templates.filter((template) => !shadowed.includes(template)),
    skipped: [
      ...found.skipped,
      ...shadowed.map(({ path, name }) => ({ path, reason: `shadowed by the command ${name}` })),
    ],
  }
}

export async function describeContext(
  { agents, config }: Pick<Services, 'agents' | 'config'>,
  found: Context,
): Promise<string> {
  return explainContext(found, {
    tools: estimateTools(toolsFor({ settings: config.settings, context: found, agent: agents.main })),
    conversation: estimateMessages(agents.main.conversation.history),
    window: await config.lookUpWindow(),
  })
}

export async function context(invocation: Invocation): Promise<void> {
  invocation.events.report(
    'Context',
    await describeContext(invocation, await effectiveContext(invocation, invocation.scope)),
  )
}

export async function skills({ events, workspace, scope }: Invocation): Promise<void> {
  events.report('Skills', explainSkills(await workspace.discover(scope)))
}

export function limits({ agents, config, events }: Invocation): void {
  const { name } = resolveModel(config.settings.model, config.settings.providers).provider
  events.report('Limits', describeQuotas(name, agents.quotas.get(name)))
}

export function trust({ config, questions, scope }: Invocation): Promise<void> {
  if (!questions.attended)
    throw new UsageError(
      '/trust needs the chat. Pass --trust to trust this repository for one run, and --trust-imports for imported settings.',
    )
  return config.reload(scope, { askTrust: true })
}

function keyRows(settings: Settings): string[][] {
  const byMeaning = new Map<string, string[]>()
  for (const [key, target] of settings.keymaps) {
    const meaning =
      typeof target === 'string'
        ? (ACTIONS[target as Action] ?? target)
        : (target.description ?? `A Lua function, on ${key}`)
    byMeaning.set(meaning, [...(byMeaning.get(meaning) ?? []), key])
  }
  return [...byMeaning].map(([meaning, keys]) => [keys.join(', '), meaning.replace(/^(A Lua function),.*/, '$1')])
}

export async function help({ commands, config, events, workspace, mcp, scope, frontEnd }: Invocation): Promise<void> {
  await workspace.discover(scope)
  // Where this is the only input, no server has had the time to start.
  if (!frontEnd.attended) await mcp.listed('prompts', scope.signal)
  const listed = listCommands({ commands, workspace, mcp }).flatMap(({ name, description, hint }) => [
    [`/${name}`, description],
    // On a row of its own, since a column for the longest would leave no room for the descriptions.
    ...(hint ? [['', `  /${name} ${hint}`]] : []),
  ])
  const input = [
    ['/skill:NAME', 'Run a skill'],
    ['/template:NAME', 'Run a template, even if a command has its name'],
    ['@path', 'Attach a file or an image'],
    ['!cmd', 'Run a shell command, and show the model its output'],
    ['!&cmd', 'Run a shell command in the background'],
    ['!!cmd', 'Run a shell command, and hide its output from the model'],
  ]
  const keys = keyRows(config.settings)
  const sections = [
    `Commands\n${columns([...listed, ...input], '  ')}`,
    ...(keys.length > 0 ? [`Keys\n${columns(keys, '  ')}`] : []),
  ]
  events.report('Help', sections.join('\n\n'))
}
