// What could follow in a draft: commands, their arguments, paths, and what Lua's sources offer.
import { readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { skillCommand } from '../../context/skills.ts'
import { templateCommand } from '../../context/templates.ts'
import { eitherSignal } from '../../core/async.ts'
import { search } from '../../core/fuzzy.ts'
import { oneLine } from '../../core/text.ts'
import type { Completions, Suggestion } from '../../core/types.ts'
import { statOf } from '../../system/files.ts'
import { resolvePath } from '../../system/paths.ts'
import { resourceMentions, usablePrompts } from '../mcp/offered.ts'
import type { Parts } from '../parts.ts'
import { listCommands } from './listing.ts'

/** What is being completed: the text from `start` to the cursor. */
export interface Target {
  kind: 'command' | 'argument' | 'path' | 'source'
  /** Set for a source that Lua added. */
  trigger?: string
  start: number
  query: string
}

const MAX_FILES = 50_000
const MAX_PATHS = 200

/** @param before the draft up to the cursor */
export function targetAt({ config }: Parts, before: string): Target | undefined {
  const cursor = before.length
  const path = /(?:^|\s)@([^\s@]*)$/.exec(before.slice(-300))?.[1]
  if (path !== undefined) return { kind: 'path', start: cursor - path.length - 1, query: path }
  if (/^\/[^\s/]*$/.test(before)) return { kind: 'command', start: 0, query: before.slice(1) }
  const word = /(?:^|\s)(\S*)$/.exec(before.slice(-300))?.[1] ?? ''
  const triggers = [...config.settings.completions.keys()]
  const [trigger] = triggers.filter((each) => word.startsWith(each)).sort((a, b) => b.length - a.length)
  if (trigger) return { kind: 'source', trigger, start: cursor - word.length, query: word.slice(trigger.length) }
  const argument = /^\/\S+ (.*)$/.exec(before)?.[1]
  return argument === undefined ? undefined : { kind: 'argument', start: cursor - argument.length, query: argument }
}

export function commandsLike(parts: Parts, query: string): Suggestion[] {
  const item = (name: string, description: string, hint?: string): Suggestion => ({
    value: `/${name} `,
    label: `/${name}`,
    usage: hint,
    hint: oneLine(description, 200),
  })
  const templates = query.startsWith(templateCommand('')) ? (parts.workspace.context?.templates ?? []) : []
  const prefixed = templates.map((template) => ({ ...template, name: templateCommand(template.name) }))
  const listed = new Map([...prefixed, ...listCommands(parts)].map((each) => [each.name, each]))
  const commands = [...listed.values()].map(({ name, description, hint }) => ({
    name,
    item: item(name, description, hint),
  }))
  const isPrefixed = query.startsWith('skill:')
  const skills = (query ? (parts.workspace.context?.skills ?? []) : []).map(({ name, description, hint }) => ({
    name: isPrefixed ? skillCommand(name) : name,
    item: item(skillCommand(name), description, hint),
  }))
  return search([...commands, ...skills], query, ({ name }) => name).map(({ item }) => item)
}

export async function argumentsLike(parts: Parts, draft: string, query: string): Promise<Suggestion[]> {
  const name = /^\/(\S+)/.exec(draft)?.[1] ?? ''
  const prompt = usablePrompts(parts).find((each) => each.name === name)
  const offered = prompt
    ? await (await import('../mcp/prompt-arguments.ts')).completeArguments(prompt, query)
    : await parts.config.settings.commands.get(name)?.complete?.(query, parts.queue.scope)
  const values = Array.isArray(offered) ? offered.map(String) : []
  return search(values, query, String).map((value) => ({ value, label: value }))
}

const pathItem = (path: string): Suggestion => ({
  label: path,
  value: /\s/.test(path) ? `@"${path}" ` : `@${path}${path.endsWith('/') ? '' : ' '}`,
})

/** The files and folders below the working directory, the nearest first. */
export async function listPaths({ options: { cwd }, queue }: Parts): Promise<string[]> {
  const { listFiles } = await import('../../tools/search.ts')
  const { lines } = await listFiles(cwd, { cwd, scope: queue.scope }, MAX_FILES)
  const folders = new Set(lines.flatMap((path) => (path.includes('/') ? `${dirname(path)}/` : [])))
  return [...lines, ...folders].sort((a, b) => a.split('/').length - b.split('/').length || (a < b ? -1 : 1))
}

/** @param listed gives what `listPaths` does, which an editor may keep from one key to the next */
export async function pathsLike(
  { options, mcp }: Parts,
  query: string,
  listed: () => Promise<string[]>,
): Promise<Suggestion[]> {
  if (/^(~|\.\.?)?\//.test(query)) {
    const folder = query.slice(0, query.lastIndexOf('/') + 1)
    const path = resolvePath(options.cwd, folder)
    const entries = statOf(path)?.isDirectory() ? readdirSync(path, { withFileTypes: true }) : []
    const names = entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
    return search(names, query.slice(folder.length), String).map((name) => pathItem(folder + name))
  }
  const files = await listed()
  const titles = new Map(resourceMentions(mcp).map(({ mention, title }) => [mention, title]))
  const textOf = (path: string): string => (titles.has(path) ? `${path} ${titles.get(path)}` : path)
  return search([...files, ...titles.keys()], query, textOf)
    .slice(0, MAX_PATHS)
    .map((path) => ({ ...pathItem(path), hint: titles.get(path) }))
}

/** All that a source of Lua's offers. Nothing, if it fails or `stale` fires. */
export async function askSource(
  { config, watchdog }: Parts,
  { trigger = '', query }: Target,
  stale: AbortSignal,
): Promise<Suggestion[] | undefined> {
  const source = config.settings.completions.get(trigger)
  if (!source || stale.aborted) return undefined
  return watchdog.run(source.name, (scope) =>
    eitherSignal(scope.signal, stale, (signal) => source.call(query, { ...scope, signal })).catch((error) =>
      stale.aborted ? undefined : Promise.reject(error),
    ),
  )
}

export const narrowed = (offered: Suggestion[], query: string): Suggestion[] =>
  search(offered, query, ({ value, label, hint = '' }) => `${label} ${hint} ${value}`)

/** All of it in one answer, for an editor that is not in this process. */
export async function suggest(parts: Parts, before: string, signal: AbortSignal): Promise<Completions> {
  const target = targetAt(parts, before)
  if (!target) return { start: before.length, items: [] }
  const { kind, start, query } = target
  if (kind === 'source') return { start, items: narrowed((await askSource(parts, target, signal)) ?? [], query) }
  if (kind === 'argument') return { start, items: await argumentsLike(parts, before, query) }
  // What a server lists is there for a later key, so a slow one holds nothing up.
  for (const { offers } of parts.mcp.all) offers?.[kind === 'path' ? 'resources' : 'prompts'].load().catch(() => {})
  if (kind === 'path') return { start, items: await pathsLike(parts, query, () => listPaths(parts)) }
  await parts.workspace.discover(parts.queue.scope)
  return { start, items: commandsLike(parts, query) }
}
