import { escapeXml, oneLine, plural } from '../core/text.ts'
import type { AgentKind } from '../settings/settings.ts'
import { loadBody, loadHead } from './documents.ts'
import { childOf, type Finder, type Found, type Place } from './finder.ts'
import type { Fields } from './front-matter.ts'

/** A kind of sub-agent, and where it was defined. One from a file has no `prompt` until it runs. */
export interface FoundKind extends AgentKind, Place {
  id: string
  /** What `${NAME}` stands for in its body. */
  variables?: Record<string, string>
  /** Picks its tools from those that there are, in place of `tools`. */
  chooseTools?(names: string[]): string[]
}

const MAX_DESCRIPTION = 1024
const FROM_LUA = 'add_agent'

const YES = /^(true|yes|on)$/i
const NO = /^(false|no|off|)$/i

/** The kind that a file's front matter describes, or why it describes none. */
export function kindFrom({ path, scope, id }: Found, fields: Fields, stem: string): FoundKind | string {
  const { description, model, 'read-only': read_only = '', worktree = '' } = fields
  if (!description) return 'its front matter has no description'
  const odd = Object.entries({ read_only, worktree }).find(([, word]) => !YES.test(word) && !NO.test(word))
  if (odd) return `${odd[0]} must be true or false, not "${oneLine(odd[1], 40)}"`
  const name = (fields.name || stem).toLowerCase().replace(/\s+/g, '-')
  const tools = fields.tools?.split(/[\s,]+/).filter(Boolean)
  const limits = { tools, read_only: YES.test(read_only), worktree: YES.test(worktree) }
  return { path, scope, id, name, description, model: model || undefined, ...limits }
}

function kindsIn(finder: Finder, dir: Place): FoundKind[] {
  return finder.list(dir).flatMap((entry) => {
    const stem = /^([^.].*)\.md$/i.exec(entry.name)?.[1]
    if (entry.isDirectory() && !entry.name.startsWith('.'))
      finder.skip(childOf(dir, entry.name).path, 'folders of sub-agents are not searched')
    const file = stem && !entry.isDirectory() && !/^README(\.|$)/i.test(stem) && finder.open(childOf(dir, entry.name))
    const fields = file && loadHead(finder, file)?.fields
    if (!stem || !file || !fields) return []
    const kind = kindFrom(file, fields, stem)
    if (typeof kind !== 'string') return kind
    finder.warn(file.path, `skipped: ${kind}`)
    return []
  })
}

/** Every kind that is not shadowed, highest precedence first. Those from Lua rank above all files. */
export function findAgentKinds(
  finder: Finder,
  dirs: (Place | FoundKind[])[],
  fromLua: Iterable<AgentKind>,
): FoundKind[] {
  const registered = [...fromLua].map(
    (kind): FoundKind => ({ ...kind, prompt: kind.prompt ?? '', path: FROM_LUA, scope: 'registered', id: kind.name }),
  )
  return finder.highestByName([
    ...dirs.flatMap((dir) => (Array.isArray(dir) ? dir : kindsIn(finder, dir))),
    ...registered,
  ])
}

export const promptOf = ({ prompt, path, variables }: FoundKind): string => prompt ?? loadBody(path, variables)

const entryOf = ({ name, description }: AgentKind): string =>
  `<agent name="${escapeXml(name)}">${escapeXml(oneLine(description, MAX_DESCRIPTION))}</agent>`

/** The highest-precedence kinds whose entries fit in `maxChars`. */
export function kindsWithin(kinds: FoundKind[], maxChars: number): FoundKind[] {
  let room = maxChars
  return kinds.filter((kind) => {
    room -= entryOf(kind).length + 1
    return room >= 0
  })
}

export function kindsBlock(listed: FoundKind[], unlisted: number): string {
  const lines = listed.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(entryOf)
  if (unlisted > 0) lines.push(`${plural(unlisted, 'more agent')} not listed here, which the user may name.`)
  return lines.length > 0 ? ['<task_agents>', ...lines, '</task_agents>'].join('\n') : ''
}
