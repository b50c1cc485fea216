import { lua } from 'fengari'
import { didYouMean } from '../../core/text.ts'
import { dataDir, shipped } from '../../system/paths.ts'
import { JSON_NULL, LuaRef, nativeFunction, push, toJs } from '../values.ts'
import { act } from './act.ts'
import { agents } from './agents.ts'
import { ask } from './ask.ts'
import { context, project } from './context.ts'
import { bind, type Group, namespaces, type Plugin } from './declare.ts'
import { draw } from './draw.ts'
import { editor } from './editor.ts'
import { extend } from './extend.ts'
import { helpers } from './helpers.ts'
import { lsp } from './lsp.ts'
import { models } from './models.ts'
import { events } from './on.ts'
import { plugins } from './plugins.ts'
import { programs } from './programs.ts'
import { review } from './review.ts'
import { screen } from './screen.ts'
import { sessionFunctions } from './session.ts'
import { sessions } from './sessions.ts'
import { system } from './system.ts'
import { terminal } from './terminal.ts'
import { text } from './text.ts'
import * as t from './types.ts'

/** The whole API. The argument checks, the stubs and the reference page all come from it. */
export const GROUPS: Group[] = [
  events,
  context,
  project,
  models,
  extend,
  agents,
  plugins,
  lsp,
  screen,
  ask,
  editor,
  draw,
  terminal,
  act,
  review,
  sessions,
  programs,
  system,
  text,
  helpers,
]

const FUNCTIONS = GROUPS.flatMap(({ functions }) => functions)

export const CONSTANTS: Record<string, { type: t.Type<unknown>; value(plugin: Plugin): unknown }> = {
  version: { type: t.described(t.string, "Rille's version."), value: () => RILLE_VERSION },
  'ui.has_screen': {
    type: t.described(t.boolean, 'Whether this is the chat, with keys and a footer.'),
    value: ({ host }) => host.screen !== undefined,
  },
  'ui.is_interactive': {
    type: t.described(
      t.boolean,
      'Whether a person is there: in the chat, in an editor, or in a gateway session that was created as interactive.',
    ),
    value: ({ host }) => host.isInteractive,
  },
  'ui.can_ask': {
    type: t.described(t.boolean, 'Whether anyone can answer a question: a person, or a program that is a client.'),
    value: ({ host }) => host.canAsk,
  },
  'ui.has_windows': {
    type: t.described(t.boolean, 'Whether `ui.open` shows a window that stays, as in the chat and on the gateway.'),
    value: ({ host }) => host.hasWindows,
  },
  program: {
    type: t.described(t.list(t.string), 'The words that run this Rille, for the start of an `argv`.'),
    value: () => [process.execPath, shipped('dist', 'rille.cjs')],
  },
  data_dir: { type: t.described(t.string, 'The folder in which Rille keeps its sessions and keys.'), value: dataDir },
  'json.null': { type: t.described(t.json, "JSON's null."), value: () => JSON_NULL },
}

/** A table in which a misspelt name raises where it is written. */
function strictTable(name: string, members: Record<string, unknown>): LuaRef {
  const missing = nativeFunction((L) => {
    const key = String(toJs(L, 2))
    const elsewhere = FUNCTIONS.find((each) => each.name.split('.').at(-1) === key)
    const hint = elsewhere
      ? ` Did you mean agent.${elsewhere.name}?`
      : didYouMean(key, Object.keys(members), `${name}.`)
    throw new Error(`${name}.${key} does not exist.${hint}`)
  })
  return new LuaRef((L) => {
    push(L, members)
    namespaces.add(lua.lua_topointer(L, -1))
    push(L, { __index: missing })
    lua.lua_setmetatable(L, -2)
  })
}

export function agentTable(plugin: Plugin): LuaRef {
  const members = [
    ...[...FUNCTIONS, ...sessionFunctions(plugin.host.actions)].map(
      (declaration) => [declaration.name, nativeFunction(bind(declaration, plugin))] as const,
    ),
    ...Object.entries(CONSTANTS).map(([name, { value }]) => [name, value(plugin)] as const),
  ]
  const tables: Record<string, Record<string, unknown>> = {}
  for (const [name, member] of members) {
    const [key = '', table = ''] = name.split('.').reverse()
    tables[table] = Object.assign(tables[table] ?? {}, { [key]: member })
  }
  const { '': root = {}, ...nested } = tables
  for (const [name, table] of Object.entries(nested)) root[name] = strictTable(`agent.${name}`, table)
  return strictTable('agent', root)
}
