// What another agent's files add to the context, and the account of what came of each. `imports/` knows their formats.
import type { Warning } from '../core/types.ts'
import type { FoundKind } from './agent-kinds.ts'
import type { Finder, Place } from './finder.ts'
import type { Skill, SkillRoot } from './skills.ts'
import type { Template } from './templates.ts'

/** One thing that was found in another agent's files. */
export interface ImportedItem {
  path: string
  line?: number
  what: string
  status: 'used' | 'waiting' | 'unused' | 'broken'
  reason?: string
  /** The line of config that would do it. */
  lua?: string
}

/** An instruction file with front matter. One that has `appliesTo` waits until a tool touches such a file. */
export interface RuleFile extends Place {
  appliesTo?(path: string, root: string): boolean
}

/** What one scope's folder holds for another agent. Each list is lowest precedence first. */
export interface Offer {
  rules: RuleFile[]
  templates: Template[]
  skills: SkillRoot[]
  agents: FoundKind[]
}

export interface Importer {
  /** Each of `standIns` lists the spellings of a file that serves where there is no AGENTS.md. `additions` always do. */
  instructionsIn(finder: Finder, dir: Place): { standIns: Place[][]; additions: Place[] }
  /** @param dir home, a plugin's folder or one of the repository's */
  offerIn(finder: Finder, dir: Place): Promise<Offer | undefined>
  /** All that was found, once it is known which files the context has taken. */
  account(finder: Finder, taken: Place[], skills: Skill[]): ImportedItem[]
}

const STATUS = { used: 'in use', waiting: 'waiting for trust', unused: 'not used', broken: 'broken' }

/** One line for the items of a file that came to the same end. */
export function describeItems(items: readonly ImportedItem[]): (Warning & Pick<ImportedItem, 'status'>)[] {
  const groups = new Map<string, [ImportedItem, ...ImportedItem[]]>()
  for (const item of items) {
    const key = JSON.stringify([item.path, item.status, item.reason, item.lua, item.status === 'broken' && item.line])
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return [...groups.values()].map(([{ path, line, status, reason, lua, what }, ...others]) => {
    const names = [what, ...others.map((other) => other.what)].join(', ')
    const at = line && others.length === 0 && status !== 'used' ? `line ${line}: ` : ''
    const said =
      status === 'broken' ? `${names} ${reason}` : `${STATUS[status]}: ${names}${reason ? ` (${reason})` : ''}`
    return { path, status, message: `${at}${said}${lua ? `. In Lua: ${lua}` : ''}` }
  })
}

export const itemWarnings = (items: readonly ImportedItem[]): Warning[] =>
  describeItems(items.filter(({ status }) => status !== 'used')).map(({ path, message }) => ({ path, message }))
