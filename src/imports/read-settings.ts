// settings.json and settings.local.json.
import { join } from 'node:path'
import { didYouMean } from '../core/text.ts'
import type { Args } from '../core/types.ts'
import { resolvePath } from '../system/paths.ts'
import { type Entry, luaString } from './entry.ts'
import { JsonFile, jsonOf, type Node } from './json-file.ts'
import { luaForListed, luaForSource, marketplaceIn } from './manifest.ts'
import { readPermissions } from './permissions.ts'
import { type Site, type Source, userDir } from './places.ts'
import { readHooks } from './read-hooks.ts'
import { readDisabledServers } from './servers.ts'

/** Variables that set up Claude Code itself. Some hold its keys, which no command should get. */
const ITS_OWN =
  /^(ANTHROPIC_|CLAUDE_CODE_|CLAUDE_BASH_|DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING|COST_WARNINGS)$|BASH_(DEFAULT|MAX)_|MAX_(THINKING|MCP_OUTPUT)_TOKENS$|MCP_(TOOL_)?TIMEOUT$)/

const LUA_FOR = new Map<string, (value: unknown) => string>([
  [
    'model',
    (id) => `agent.set_model ${luaString(/^claude-[\w.-]+$/.test(`${id}`) ? `anthropic/${id}` : 'PROVIDER/ID')}`,
  ],
  [
    'effortLevel',
    (level) => `agent.set_options { reasoning = '${/^(low|medium|xhigh|max)$/.test(`${level}`) ? level : 'high'}' }`,
  ],
  ['language', (name) => `agent.add_prompt_section { name = 'language', text = ${luaString(`Answer in ${name}.`)} }`],
  ['outputStyle', () => "agent.add_prompt_section { name = 'style', text = … }"],
  ['statusLine', () => "agent.set_status('line', function(session) … end)"],
  ['sandbox', () => "agent.set_options { mode = 'sandbox' }"],
  ['apiKeyHelper', () => "agent.add_provider { name = …, api = 'anthropic', api_key = function() … end }"],
])

function readEnv(file: JsonFile, node: Node): void {
  for (const [name, at] of file.fields(node, 'env')) {
    const what = `env ${name}`
    const value = String(at.value)
    if (!['string', 'number', 'boolean'].includes(at.type)) file.fault(at, what, 'must be a string')
    else if (/^$|[=\0]/.test(name) || value.includes('\0')) file.fault(at, what, 'cannot be a variable')
    else if (ITS_OWN.test(name)) file.leave(at, what, 'it sets up Claude Code itself')
    else file.use(at, what, { kind: 'env', name, value })
  }
}

function readEnabledPlugins(file: JsonFile, node: Node, markets: Args, dir: string, { plugins }: Site): void {
  const copies = new Map<string, ReturnType<typeof marketplaceIn>>()
  for (const [id, at] of file.fields(node, 'enabledPlugins')) {
    const [name, market = ''] = id.split('@')
    if (at.value === false || plugins.some((added) => added.name === name)) continue
    const source: Args = Object(Object(markets[market]).source)
    const isLocal = source.source === 'directory'
    const copy = isLocal ? resolvePath(dir, String(source.path)) : join(userDir(), 'plugins', 'marketplaces', market)
    if (!copies.has(copy)) copies.set(copy, marketplaceIn(copy, 'user'))
    const listed = copies.get(copy)?.listed.find((each) => each.name === name)
    const lua = listed ? luaForListed(listed, copy) : luaForSource(source)
    file.leave(at, `plugin ${id}`, 'only your config adds plugins', lua ?? 'agent.add_plugins { ADDRESS }')
  }
}

export function readSettings(source: Source, site: Site): Entry[] {
  const file = new JsonFile(source.path, source.owner, { holdsGuards: true })
  const fields = file.fields(file.top, 'it', 'guards')
  const markets: Args = Object(jsonOf(new Map(fields).get('extraKnownMarketplaces')))
  for (const [key, node] of fields) {
    if (key === 'permissions') readPermissions(file, node, { ...site, ...source })
    else if (key === 'hooks') readHooks(file, node, source, site)
    else if (key === 'env') readEnv(file, node)
    else if (key === 'disabledMcpjsonServers') readDisabledServers(file, node, key)
    else if (key === 'enabledPlugins') readEnabledPlugins(file, node, markets, source.dir, site)
    else if (key === 'disableAllHooks') {
      if (node.type === 'boolean') file.use(node, key, { kind: 'hooks-off', isOff: node.value })
      else file.fault(node, key, 'must be true or false')
    } else if (/^(allow|ask|deny)$/.test(key)) file.fault(node, key, 'does nothing outside "permissions"')
    else if (didYouMean(key.toLowerCase(), ['permissions']) && /^per/i.test(key))
      file.fault(node, key, 'does nothing. Did you mean "permissions"?')
    else if (/^enable(AllProjectMcp|dMcpjson)Servers$/.test(key)) file.leave(node, key, 'trust decides that')
    else if (key === 'mcpServers') file.leave(node, key, 'servers belong in .mcp.json', 'agent.add_mcp_server { … }')
    else if (!/^[$_/]/.test(key)) file.leave(node, key, 'Rille has no such setting', LUA_FOR.get(key)?.(node.value))
  }
  return file.entries
}
