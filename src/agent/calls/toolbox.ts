import type { Context } from '../../context/discover.ts'
import { catalogEntry } from '../../context/skills.ts'
import type { Effects } from '../../core/effects.ts'
import { plainDetails } from '../../core/messages.ts'
import type { Args } from '../../core/types.ts'
import { wireApi } from '../../models/cloud/apis.ts'
import { findRule, isAmong } from '../../policy/rules.ts'
import type { LuaTool } from '../../settings/settings.ts'
import { BUILT_IN_TOOLS } from '../../tools/built-in.ts'
import { noEffects, objectSchema, type Tool } from '../../tools/tool.ts'
import { modelOf, type Turn } from '../turn.ts'
import { withCatalog } from './catalog.ts'

const findSkills = ({ modelSkills }: Context): Tool => ({
  name: 'find_skills',
  description: 'Search every skill, listed or not, by name or by what it does.',
  parameters: objectSchema({ query: { type: 'string' } }),
  synonyms: { query: ['name', 'search'] },
  readOnly: true,
  effects: noEffects,
  async run({ query }) {
    const { searchSkills } = await import('../../context/skill-search.ts')
    return { text: searchSkills(modelSkills, String(query)).map(catalogEntry).join('\n') || 'No skill matches.' }
  },
})

/** What the built-in tool of this name would do, if these arguments are ones that it would take. */
function builtInEffects(name: string, args: Args, cwd: string): Effects | undefined {
  const isLike = typeof args.path === 'string' || typeof args.command === 'string'
  return isLike ? BUILT_IN_TOOLS.find((tool) => tool.name === name)?.effects(args, cwd) : undefined
}

const fromLua = ({ name, description, parameters, read_only, delegates, sub_agents, effects, run }: LuaTool): Tool => ({
  name,
  description,
  parameters,
  readOnly: read_only,
  delegates,
  isForMainOnly: sub_agents === false,
  luaEffects: effects,
  // A sub-agent's own calls are judged, so starting one needs no approval, even in read-only mode.
  effects: delegates
    ? noEffects
    : (args, cwd) => ({ undeclared: 'configured', replaces: builtInEffects(name, args, cwd) }),
  describe: (args) => plainDetails(args, delegates ? 'delegate' : 'other'),
  run: (args, { scope }) => run(args, scope),
})

type Offer = Pick<Turn, 'agent' | 'settings' | 'context' | 'fallbackModel'>

/** The session's tools, in a stable order. */
export function availableTools({ agent, settings, context }: Offer): Tool[] {
  const tools = new Map([...BUILT_IN_TOOLS, ...agent.host.mcpTools()].map((tool) => [tool.name, tool]))
  for (const [name, tool] of settings.tools) if (tool) tools.set(name, fromLua(tool))
  if (context.listedSkills.length < context.modelSkills.length) tools.set('find_skills', findSkills(context))
  if (!settings.options.shell_commands) tools.delete('bash')
  const isKept = (name: string): boolean => tools.has(name) && settings.tools.get(name) !== null
  const isUsable = (name: string): boolean =>
    isKept(name) && !findRule(settings.rules.deny, { tools: [name], texts: [] }, true)
  return [...tools.values()].filter(({ name }) => {
    const other = settings.tools.get(name)?.offered_with
    return isKept(name) && (other === undefined || isUsable(other))
  })
}

/** Those of them that this agent may use, as its model is offered them. */
export function toolsFor(offer: Offer): Tool[] {
  const { isMain, options } = offer.agent
  const { settings } = offer
  // A reader keeps the shell for read-only commands.
  const isGiven = ({ name, delegates, readOnly }: Tool): boolean =>
    options.tools?.includes(name) ?? (!delegates && (!options.isReader || readOnly || name === 'bash'))
  const usable = availableTools(offer).filter(
    (tool) => isAmong(settings.onlyTools, tool.name) && (isMain || (!tool.isForMainOnly && isGiven(tool))),
  )
  const [provider = '', ...id] = (modelOf(offer) ?? '').split('/')
  return withCatalog(
    usable,
    settings.options.tool_catalog_chars,
    wireApi(settings.providers.get(provider)?.api, id.join('/')),
  )
}
