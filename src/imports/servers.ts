// MCP servers, from .mcp.json, ~/.claude.json and plugins.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { jsonCauseOf } from '../core/errors.ts'
import type { Args } from '../core/types.ts'
import type { McpServer } from '../settings/settings.ts'
import { checkReadable, statOf } from '../system/files.ts'
import type { Effect, Entry } from './entry.ts'
import { JsonFile, jsonOf, type Node } from './json-file.ts'
import type { Site, Source } from './places.ts'
import { scriptsOf, withVariables } from './scripts.ts'
import { serverName } from './tool-names.ts'
import { variablesOf } from './variables.ts'

export const DISABLED = 'it is disabled'
const MAX_STATE_BYTES = 100_000_000
const KNOWN_FIELDS = ['type', 'command', 'args', 'env', 'url', 'headers', 'timeout', 'description', 'disabled']

const isScalar = (value: unknown): boolean => typeof value !== 'object'
const isTable = (value: unknown): boolean =>
  typeof value === 'object' && !Array.isArray(value) && Object.values(Object(value)).every(isScalar)

function faultIn({ command, url, args = [], env = {}, headers = {} }: Args): string | undefined {
  if (typeof (url ?? command) !== 'string' || !(url ?? command)) return 'needs a command or a url'
  if (!Array.isArray(args) || !args.every(isScalar)) return 'needs a list of strings as its args'
  return isTable(env) && isTable(headers) ? undefined : 'needs objects of strings as its env and headers'
}

/** @param precedence among servers of one name, the highest is used */
export function readServers(file: JsonFile, node: Node | undefined, source: Source, site: Site, precedence = 0): void {
  for (const [given, at] of file.fields(node, 'mcpServers')) {
    const written: Args = Object(jsonOf(at))
    // Its hooks and agents know a plugin's server by this name.
    const name = serverName(source.plugin ? `plugin_${source.plugin.name}_${given}` : given)
    const what = `MCP server ${name}`
    const fault = faultIn(written)
    const { type = 'stdio', disabled } = written
    if (disabled === true) file.leave(at, what, DISABLED)
    else if (!/^(stdio|http|streamable-?http)$/i.test(String(type)))
      file.leave(at, what, `Rille speaks stdio and streamable HTTP, and not ${type}`)
    else if (fault) file.fault(at, `the ${what}`, fault)
    else {
      const env = variablesOf(source, site)
      const words = [written.command ?? [], written.args ?? []].flat().map((word) => withVariables(String(word), env))
      // The relative paths in a .mcp.json are written for its own folder.
      const cwd = source.kind === 'servers' ? source.dir : undefined
      const places = { cwd: cwd ?? site.cwd, top: site.root, hooksDir: join(source.dir, '.claude', 'hooks') }
      const scripts = source.owner === 'repository' ? scriptsOf(words, places) : []
      file.use(at, what, { kind: 'server', name, written, env, cwd, precedence, scripts })
      for (const key of Object.keys(written).filter((each) => !KNOWN_FIELDS.includes(each)))
        file.leave(at, `${key} of the ${what}`, 'the server runs without it')
    }
  }
}

export function readDisabledServers(file: JsonFile, node: Node | undefined, key: string): void {
  for (const [name, at] of file.strings(node, key))
    file.use(at, `${key} ${name}`, { kind: 'servers-off', name: serverName(name) })
}

/** A file of servers, which may leave out the `mcpServers` around them. */
export function readServerFile(given: string | JsonFile, source: Source, site: Site): Entry[] {
  const file = typeof given === 'string' ? new JsonFile(given, source.owner) : given
  if (file.entries.some(({ fault }) => fault)) return file.entries
  const wrapped = new Map(file.fields(file.top, 'it')).get('mcpServers')
  if (file.top?.type === 'object') readServers(file, wrapped ?? file.top, source, site, source.plugin ? 0 : 2)
  return file.entries
}

/** ~/.claude.json is mostly Claude Code's own state, and can be many megabytes. */
export function readState(source: Source, site: Site): Entry[] {
  const { path } = source
  let state: { mcpServers?: unknown; projects?: Record<string, Args> }
  try {
    const stats = statOf(path)
    if (stats) checkReadable(stats, MAX_STATE_BYTES)
    state = Object(JSON.parse(new TextDecoder().decode(readFileSync(path)) || '{}'))
  } catch (error) {
    const named = new JsonFile(path, 'user').entries.find(({ fault, line }) => fault && line)
    return [
      named ?? { path, owner: 'user', what: 'it', reason: `cannot be read: ${jsonCauseOf(error)}`, fault: 'other' },
    ]
  }
  const project = state.projects?.[site.cwd] ?? state.projects?.[site.root] ?? {}
  const read = (owner: Source['owner'], excerpt: Args, precedence: number): Entry[] => {
    const file = new JsonFile(path, owner, { excerpt })
    for (const [key, node] of file.fields(file.top, 'it')) {
      if (key === 'mcpServers') readServers(file, node, source, site, precedence)
      else readDisabledServers(file, node, key)
    }
    return file.entries
  }
  const { mcpServers, disabledMcpServers, disabledMcpjsonServers } = project
  // One project's servers are trusted with that checkout, so that the user's own need trust only once.
  return [
    ...read('user', { mcpServers: state.mcpServers }, 1),
    ...read('repository', { mcpServers, disabledMcpServers, disabledMcpjsonServers }, 3),
  ]
}

/** Expands `${VAR}` and `${VAR:-default}` in every field. Throws why the server cannot start. */
export function serverFrom(
  { name, written, env, cwd }: Extract<Effect, { kind: 'server' }>,
  added: NodeJS.ProcessEnv,
): McpServer {
  const variables = { ...process.env, ...added, ...env }
  const expand = (value: unknown): string =>
    String(value).replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, variable: string, fallback?: string) => {
      const found = variables[variable] || (fallback ?? variables[variable])
      if (found === undefined) throw new Error(`the variable ${variable} is not set`)
      return found
    })
  const table = (values: unknown): Record<string, string> =>
    Object.fromEntries(Object.entries(Object(values)).map(([key, value]) => [key, expand(value)]))
  const common = { name, ...(Number(written.timeout) >= 1000 && { timeout_ms: Number(written.timeout) }) }
  if (!written.url) {
    const args = [written.args ?? []].flat().map(expand)
    return { ...common, command: expand(written.command), args, cwd, env: { ...env, ...table(written.env) } }
  }
  const url = expand(written.url)
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new Error('its url must start with http:// or https://')
  return { ...common, url, headers: table(written.headers) }
}
