// Claude Code's names for tools and their arguments, and Rille's.

import type { Args } from '../core/types.ts'
import { wildcardMatches } from '../policy/rules.ts'
import { resolvePath } from '../system/paths.ts'

interface Counterpart {
  /** The present name first. */
  names: string[]
  /** Rille's name for an argument, then Claude Code's. */
  args?: Record<string, string>
}

const TOOLS = new Map<string, Counterpart>([
  ['read', { names: ['Read', 'NotebookRead'], args: { path: 'file_path' } }],
  ['write', { names: ['Write'], args: { path: 'file_path' } }],
  [
    'edit',
    {
      names: ['Edit', 'MultiEdit', 'NotebookEdit'],
      args: { path: 'file_path', old_text: 'old_string', new_text: 'new_string' },
    },
  ],
  ['bash', { names: ['Bash'], args: { background: 'run_in_background', unconfined: 'dangerouslyDisableSandbox' } }],
  ['grep', { names: ['Grep'], args: { ignore_case: '-i', context: '-C' } }],
  ['glob', { names: ['Glob', 'LS'] }],
  ['job', { names: ['TaskOutput', 'BashOutput', 'TaskStop', 'KillShell', 'KillBash'], args: { id: 'task_id' } }],
  ['fetch', { names: ['WebFetch'] }],
  ['task', { names: ['Agent', 'Task'], args: { agent: 'subagent_type' } }],
  ['ask_user', { names: ['AskUserQuestion'] }],
])

const OWN_NAMES = new Map(
  [...TOOLS].flatMap(([own, { names }]) => [own, ...names].map((name) => [name.toLowerCase(), own])),
)

export const serverName = (name: string): string => name.replace(/[^\w-]/g, '_')

/** Rille's name for a tool, with `*` for those of a whole server. Undefined where there is no counterpart. */
export function ownName(name: string): string | undefined {
  const ofServer = /^mcp__(.+)/.exec(name)?.[1]?.replace(/[^\w*-]/g, '_')
  if (ofServer) return ofServer.includes('__') ? ofServer : `${ofServer}__*`
  return OWN_NAMES.get(name.toLowerCase())
}

/** Rille's names for the built-in tools that a name with a `*` covers. */
export const ownNamesLike = (glob: string): string[] =>
  [...TOOLS].flatMap(([own, { names }]) => (wildcardMatches(glob, names[0] ?? '') ? own : []))

/** The names that a hook's matcher may know a tool by. An older name counts only where its arguments were the same. */
export function theirNames(name: string): string[] {
  const names = TOOLS.get(name)?.names ?? [name.includes('__') ? `mcp__${name}` : name]
  return name === 'task' ? names : names.slice(0, 1)
}

const renamed = (args: Args, pairs: [string, string][]): Args => {
  const names = new Map(pairs)
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [names.get(name) ?? name, value]))
}

export function theirInput(name: string, args: Args, cwd: string): Args {
  const tool = TOOLS.get(name)
  if (!tool) return args
  const { path, timeout } = args
  const converted = {
    ...args,
    ...(typeof path === 'string' && { path: resolvePath(cwd, path) }),
    ...(typeof timeout === 'number' && { timeout: timeout * 1000 }),
  }
  return renamed(converted, Object.entries(tool.args ?? {}))
}

export function ownArgs(name: string, input: Args): Args {
  const tool = TOOLS.get(name)
  if (!tool) return input
  const pairs = Object.entries(tool.args ?? {}).map(([own, theirs]): [string, string] => [theirs, own])
  // Claude Code's tools take a label for the call, and Rille's do not.
  const { description: _, ...args } = renamed(input, pairs)
  return typeof args.timeout === 'number' ? { ...args, timeout: args.timeout / 1000 } : args
}
