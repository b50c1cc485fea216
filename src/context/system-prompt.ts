import { messageOf } from '../core/errors.ts'
import { defuseTags, plural, tagged } from '../core/text.ts'
import type { Scope } from '../core/types.ts'
import type { Settings } from '../settings/settings.ts'
import { shipped, shortPath } from '../system/paths.ts'
import { builtInPrompt } from './built-in-prompt.ts'
import { loadText } from './documents.ts'
import { childOf, type Finder, type Place } from './finder.ts'
import type { Instruction } from './instructions.ts'
import { catalogEntry, type Skill } from './skills.ts'

export interface PromptPart extends Place {
  text: string
}

/** Files of exactly this name, in capitals, lowest first. */
function filesNamed(finder: Finder, dirs: Place[], name: string): PromptPart[] {
  const byId = new Map<string, PromptPart>()
  for (const dir of dirs) {
    const file = finder.list(dir).some((entry) => entry.name === name) ? finder.open(childOf(dir, name)) : undefined
    const text = file && loadText(finder, file)?.trim()
    if (file && text === '') finder.skip(file.path, 'it is empty')
    if (!file || !text) continue
    byId.delete(file.id)
    byId.set(file.id, { path: file.path, scope: file.scope, text })
  }
  return [...byId.values()]
}

async function luaSections(finder: Finder, settings: Settings, scope: Scope): Promise<PromptPart[]> {
  const parts: PromptPart[] = []
  for (const [name, source] of settings.promptSections) {
    const path = `prompt section "${name}"`
    try {
      const text = typeof source === 'string' ? source : await source(undefined, scope)
      if (typeof text === 'string' && text.trim()) parts.push({ path, scope: 'registered', text: text.trim() })
      else if (text && typeof text !== 'string') finder.warn(path, 'skipped: its function must return a string or nil')
    } catch (error) {
      scope.signal.throwIfAborted()
      finder.warn(path, `skipped: ${messageOf(error)}`)
    }
  }
  return parts
}

/** The base prompt, then Lua's sections, then every APPEND_SYSTEM.md, then the command line's text. */
export async function promptParts(
  finder: Finder,
  dirs: Place[],
  settings: Settings,
  scope: Scope,
): Promise<PromptPart[]> {
  const builtIn: PromptPart = {
    path: shipped('defaults', 'prompts', 'system.md'),
    scope: 'built-in',
    text: builtInPrompt('system'),
  }
  const bases = filesNamed(finder, dirs, 'SYSTEM.md')
  if (settings.systemPrompt !== undefined) {
    bases.unshift({ path: 'set_system_prompt', scope: 'registered', text: settings.systemPrompt })
  }
  const base = bases.pop() ?? builtIn
  for (const { path } of bases) finder.skip(path, `shadowed by ${base.path}`)
  const own = bases.findLast(({ scope }) => scope !== 'repository')
  if (own && base.scope === 'repository')
    finder.warn(base.path, `it replaces your own system prompt (${shortPath(own.path)}); --bare leaves it out`)
  const text = settings.appendedPrompt
  const ofFlag: PromptPart[] = text ? [{ path: '--append-system-prompt', scope: 'registered', text }] : []
  return [
    base,
    ...(await luaSections(finder, settings, scope)),
    ...filesNamed(finder, dirs, 'APPEND_SYSTEM.md'),
    ...ofFlag,
  ]
}

export const instructionBlocks = (instructions: Instruction[]): string =>
  instructions
    .map(({ path, text }) => tagged('project_instructions', { path }, defuseTags(text.trimEnd(), ['project_context'])))
    .join('\n')

export function catalogBlock(listed: Skill[], unlisted: number): string {
  const lines = listed.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(catalogEntry)
  const block = lines.length > 0 ? [builtInPrompt('skills'), '<available_skills>', ...lines, '</available_skills>'] : []
  if (unlisted > 0) block.push(`${plural(unlisted, 'more skill')} not listed here: search them all with find_skills.`)
  return block.join('\n')
}

export function composePrompt(parts: PromptPart[], instructions: Instruction[], catalogs: string[]): string {
  const projectContext =
    instructions.length > 0 && `<project_context>\n${instructionBlocks(instructions)}\n</project_context>`
  return [...parts.map(({ text }) => text), projectContext, ...catalogs].filter(Boolean).join('\n\n')
}
