// Claude Code's agents, as kinds of sub-agent.
import { type FoundKind, kindFrom } from '../context/agent-kinds.ts'
import type { ImportedItem } from '../context/imported.ts'
import { wildcardMatches } from '../policy/rules.ts'
import { listIn, type Markdown } from './markdown.ts'
import { ownName } from './tool-names.ts'

const READ_KEYS = /^(name|description|model|tools|disallowedTools|permissionMode|isolation|read[-_]only|worktree)$/i

const namesIn = (field?: string): string[] => listIn(field).flatMap((item) => item.match(/[^\s(]+(\(.*?\))?/g) ?? [])

/** A name that Rille does not know stays, as it may be that of a Lua tool. */
function ownNames(written: string): string[] {
  const name = written.replace(/\(.*/s, '')
  const own = ownName(name) ?? name
  return own === 'bash' ? [own, 'job'] : [own]
}

export function agentFrom(file: Markdown, notes: ImportedItem[]): FoundKind[] {
  const { path, fields } = file
  const note = (what: string, reason: string): void => void notes.push({ path, what, status: 'unused', reason })
  const kind = kindFrom(file, fields, file.parts.at(-1) ?? '')
  if (typeof kind === 'string') {
    note('the agent', kind)
    return []
  }
  const written = namesIn(fields.tools)
  for (const name of written) {
    if (/^[A-Z]/.test(name) && !ownName(name.replace(/\(.*/s, ''))) note(`tool ${name}`, 'Rille has no such tool')
    else if (name.includes('(')) note(`the pattern of ${name}`, 'the agent gets the tool, under your rules')
  }
  for (const key of file.keys) if (!READ_KEYS.test(key)) note(key, 'the agent runs without it')
  const { permissionmode: mode, isolation } = fields
  if (isolation && isolation !== 'worktree') note(`isolation ${isolation}`, 'the agent runs without it')
  if (mode && !['plan', 'default', 'manual'].includes(mode)) note('permissionMode', 'your mode holds for every agent')
  const hasModel = kind.model?.includes('/')
  if (kind.model && kind.model !== 'inherit' && !hasModel)
    note(`model ${kind.model}`, "the session's model is used, unless this is written as provider/id")

  const tools = written.length > 0 && !written.includes('*') ? [...new Set(written.flatMap(ownNames))] : undefined
  // To bar a variant of a tool is not to bar the tool.
  const barred = namesIn(fields.disallowedtools).flatMap((name) =>
    /^(Notebook|Multi)/.test(name) ? [] : ownNames(name),
  )
  const fits = (patterns: string[], name: string): boolean =>
    patterns.some((pattern) => wildcardMatches(pattern.toLowerCase(), name.toLowerCase()))
  const chooseTools = (names: string[]): string[] =>
    names.filter((name) => (tools ? fits(tools, name) : name !== 'task') && !fits(barred, name))
  return [
    {
      ...kind,
      model: hasModel ? kind.model : undefined,
      tools,
      chooseTools: tools || barred.length > 0 ? chooseTools : undefined,
      read_only: kind.read_only || mode === 'plan',
      worktree: kind.worktree || isolation === 'worktree',
    },
  ]
}
