// The actions that change how a session works: its model, its settings, its rules and its servers.
import { MODES, REASONING_LEVELS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { cost } from '../../lua/api/models.ts'
import { anyOptions, checkOptions } from '../../lua/api/options.ts'
import * as t from '../../lua/api/types.ts'
import { knownModels } from '../../models/facts.ts'
import { isUsable, resolveModel } from '../../models/resolve.ts'
import type { McpServer } from '../../settings/settings.ts'
import { addableDir, addDirs } from '../../store/added-dirs.ts'
import { storedKey } from '../../store/user-data.ts'
import { isInside, shortPath } from '../../system/paths.ts'
import { promptCommands } from '../mcp/offered.ts'
import { action, type Call } from './action.ts'

const settings = { model: t.optional(t.text), options: t.optional(anyOptions) }

const rule = t.table('RuleInfo', {
  kind: t.described(t.string, '`deny`, `ask` or `allow`, or a key of `add_sandbox`.'),
  rule: t.string,
  source: t.described(t.string, 'Where it comes from, in words.'),
  removable: t.boolean,
})

const offer = t.table('McpOffer', {
  name: t.string,
  description: t.string,
  shadowed_by: t.optional(t.string, 'What has its name already, so that it is left out.'),
})

const server = t.table('McpServerInfo', {
  name: t.string,
  state: t.string,
  tools: t.list(offer),
  prompts: t.list(offer),
})

const offeredModels = t.table('OfferedModels', {
  provider: t.string,
  error: t.optional(t.string, 'Why it could not be asked.'),
  models: t.list(
    t.table('OfferedModel', {
      id: t.string,
      context_window: t.optional(t.integer(1)),
      cost: t.optional(cost, 'US dollars per million tokens.'),
      in_use: t.boolean,
    }),
  ),
})

function serverOf({ mcp }: Call, name: string): McpServer {
  const found = mcp.all.find(({ config }) => config.name === name)
  if (!found) throw new UsageError(`There is no MCP server ${name}.`)
  return found.config
}

export const SETUP = {
  set_mode: action({
    doc: 'Chooses the mode for this session.',
    params: { mode: t.oneOf(MODES) },
    run: ({ config }, { mode }) => config.choose({ options: { mode } }),
  }),
  set_model: action({
    doc: 'Chooses the model for this session, from its next turn.',
    params: { model: t.text },
    run: ({ config }, { model }) => config.choose({ model: resolveModel(model, config.settings.providers).ref }),
  }),
  set_reasoning: action({
    doc: 'Chooses how hard the model thinks in this session, from its next turn.',
    params: { level: t.oneOf(REASONING_LEVELS) },
    run: ({ config }, { level }) => config.choose({ options: { reasoning: level } }),
  }),
  list_models: action({
    doc: 'The known models of the providers that have a key or need none, as `provider/id`.',
    params: {},
    returns: t.list(t.string),
    async run({ config: { settings } }) {
      const usable = [...settings.providers.values()].filter((provider) => isUsable(provider, storedKey))
      const lists = await Promise.all(
        usable.map(async (provider) => (await knownModels(provider)).map((id) => `${provider.name}/${id}`)),
      )
      return [...new Set([settings.model ?? [], ...lists].flat())]
    },
  }),
  list_offered_models: action({
    doc: 'Asks each provider that is set up which models it offers, as `rille models` does.',
    params: { filter: t.optional(t.string, "A provider's name, or part of a model's.") },
    returns: t.list(offeredModels),
    run: async (call, { filter }) => (await import('./offers.ts')).listOffers(call, filter),
  }),
  update_catalog: action({
    doc: 'Fetches the current catalog of context windows and prices, for every session.',
    params: {},
    returns: t.table('CatalogSize', { providers: t.integer(0), models: t.integer(0) }),
    async run({ config, events, scope }) {
      const { updateCatalog } = await import('../../models/catalog-update.ts')
      const size = await updateCatalog(config.settings.options.catalog_url, scope.signal)
      await config.lookUpWindow()
      config.refresh()
      events.notify(
        'info',
        `The catalog now has ${plural(size.models, 'model')} of ${plural(size.providers, 'provider')}.`,
      )
      return size
    },
  }),
  get_configured: action({
    doc: 'The model and the options that the config sets. They outrank the saved ones.',
    params: {},
    returns: t.table('Configured', settings),
    run: ({ config: { current } }) => ({ model: current.draft.model, options: current.draft.options }),
  }),
  save_settings: action({
    doc: 'Remembers a model and options for every session, and applies here those that the config does not override.',
    params: settings,
    run({ config }, given) {
      const { draft } = config.current
      const options = checkOptions(draft, given.options ?? {})
      const model = given.model && resolveModel(given.model, config.settings.providers).ref
      config.preferences.save((saved) => {
        saved.model = model ?? saved.model
        Object.assign(saved.options, options)
      })
      const configured = new Map(Object.entries(draft.options))
      const applied = Object.entries(options).filter(([name, value]) => value === (configured.get(name) ?? value))
      config.choose({
        model: model === (draft.model ?? model) ? model : undefined,
        options: Object.fromEntries(applied),
      })
      void config.watch()
    },
  }),
  add_dir: action({
    doc: "Adds a folder to this session's workspace.",
    params: { path: t.text },
    isQueued: true,
    async run({ agents, config, events, workspace }, { path }) {
      const dir = addableDir(agents.main.cwd, path)
      const { root } = await workspace.checkout()
      if ([root, ...(config.settings.addedDirs ?? [])].some((known) => isInside(known, dir)))
        return events.notify('info', `${shortPath(dir)} is part of the workspace already.`)
      addDirs(agents.log, [dir])
      config.refresh()
      agents.main.notify('info', `Added ${shortPath(dir)} to this session's workspace.`)
    },
  }),
  list_rules: action({
    doc: 'The permission rules in force, and what the config adds to the sandbox.',
    params: {},
    returns: t.list(rule),
    run: async (call) => (await import('./rules.ts')).listRules(call),
  }),
  remove_rule: action({
    doc: 'Takes back a rule that was saved for this project or granted for this session.',
    params: { rule: t.text },
    run: async (call, { rule }) => (await import('./rules.ts')).removeRule(call, rule),
  }),
  list_mcp_servers: action({
    doc: 'The MCP servers, with their tools and prompts.',
    params: {},
    returns: t.list(server),
    run: (call) =>
      call.mcp.all.map((server) => ({
        name: server.config.name,
        state: server.state,
        tools: server.tools.map(({ name, description }) => ({ name, description })),
        prompts: promptCommands(call)
          .filter((prompt) => prompt.server === server)
          .map(({ name, description, shadowedBy }) => ({ name, description, shadowed_by: shadowedBy })),
      })),
  }),
  restart_mcp_server: action({
    doc: 'Starts an MCP server afresh.',
    params: { name: t.text },
    run: (call, { name }) => call.mcp.restart(serverOf(call, name).name),
  }),
  sign_in_mcp_server: action({
    doc: 'Signs in to an MCP server through a browser.',
    params: { name: t.text },
    isQueued: true,
    run: async (call, { name }) => (await import('../commands/sign-in.ts')).signInToServer(call, serverOf(call, name)),
  }),
}
