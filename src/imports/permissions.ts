// Turns Claude Code's permission rules into Rille's.
import { isAbsolute, join, relative } from 'node:path'
import { escapeGlob } from '../policy/rules.ts'
import { isInside, resolvePath } from '../system/paths.ts'
import { luaString } from './entry.ts'
import type { JsonFile, Node } from './json-file.ts'
import type { Site, Source } from './places.ts'
import { ownArgs, ownName, ownNamesLike } from './tool-names.ts'

type List = 'allow' | 'ask' | 'deny'

/** Where a rule stands: in a list, or as a hook's filter. */
type Use = List | 'if'

/** The folders that a rule's path may start from. */
type Anchors = Pick<Site, 'root' | 'cwd'> & Pick<Source, 'dir' | 'owner'>

type Translation = { rules: string[] } | { reason: string; lua?: string; isMalformed?: boolean }

const MODES = new Map([
  ['default', 'ask'],
  ['manual', 'ask'],
  ['acceptEdits', 'edit'],
  ['plan', 'read-only'],
  ['auto', 'sandbox'],
  ['bypassPermissions', 'auto'],
])

export const NO_SUCH_TOOL = 'Rille has no such tool'

/** A command or a plugin's agent may have a colon too, so for these tools only the known names are arguments. */
const ARGUMENTS = new Map([
  [
    'bash',
    /^((command|timeout)\s*:(?!\*$)|(description|run_in_background|dangerouslyDisableSandbox|allowed_domains)\s*:)/,
  ],
  ['task', /^(description|prompt|subagent_type|model|effort|run_in_background|(team_)?name|mode|isolation)\s*:/],
])
const FENCE = /^block(Read|Write)sOutsideWorkingDirectories$/

/** A path as in .gitignore, as Rille's globs. One inside the checkout stays relative, so that it holds in a worktree too. */
function globsFor(written: string, list: Use, { root, cwd, dir, owner }: Anchors): string[] {
  const pattern = written.replace(/(?<!\\)[()!+@|]/g, '\\$&')
  if (pattern.startsWith('//')) return [pattern.slice(1)]
  if (/^~(\/|$)/.test(pattern)) return [pattern]
  // A session that starts in a subfolder must not slip out from under the repository's restrictions.
  const bases = isAbsolute(pattern) ? [dir] : list !== 'allow' && owner === 'repository' ? [cwd, dir] : [cwd]
  // A restriction on `secrets/**` holds for every folder of that name.
  const name = list === 'deny' || list === 'ask' ? pattern.replace(/\/\*\*$/, '') : pattern
  const atAnyDepth = name !== '' && !/\/./.test(name) && !/^(\*\*|\.\.?)\/?$/.test(name)
  const top = escapeGlob(root)
  return [...new Set(bases)].map((base) => {
    const glob = join(escapeGlob(base), atAnyDepth ? '**' : '', pattern)
    return isInside(top, glob) ? relative(top, glob) || '**' : glob
  })
}

function onFiles(name: string, tool: string, given: string | undefined, list: Use, anchors: Anchors): Translation {
  const pattern = given ?? (name.startsWith('Notebook') ? '*.ipynb' : undefined)
  if (pattern?.startsWith('!')) return { reason: 'a rule cannot take back another' }
  const isWriting = tool === 'write' || tool === 'edit'
  if (pattern === undefined && name === 'MultiEdit') return { reason: NO_SUCH_TOOL }
  if (given && list === 'allow' && /^(Write|MultiEdit|NotebookEdit|Glob)$/.test(name))
    return { reason: `Claude Code ignores it too; write ${isWriting ? 'Edit' : 'Read'}(${given})` }
  // Permission to edit is meant for the project, and not for the whole machine.
  if (pattern === undefined) return { rules: [isWriting && list === 'allow' ? 'write:**' : tool] }
  const tools = isWriting ? ['write'] : tool === 'read' && list === 'deny' ? ['read', 'write'] : [tool]
  return { rules: globsFor(pattern, list, anchors).flatMap((glob) => tools.map((each) => `${each}:${glob}`)) }
}

/** `Tool(name:value)`, which restricts the calls that give an argument that value. */
function onArgument(tool: string, pattern: string): Translation | undefined {
  const [, name, value] = /^(\w+)\s*:\s*(.+)$/s.exec(pattern) ?? []
  if (!name || !value || name === 'domain' || ARGUMENTS.get(tool)?.test(pattern) === false) return undefined
  if (!tool.includes('__') && /^(command|(file_|notebook_)?path|url)$/.test(name))
    return { reason: `names ${name}, which a rule cannot match`, isMalformed: true }
  const isWorktree = tool === 'task' && name === 'isolation' && /^(worktree|\*)$/.test(value)
  const args = isWorktree ? { worktree: true } : ownArgs(tool, { [name]: /^\d+$/.test(value) ? Number(value) : value })
  return { rules: Object.entries(args).map(([own, text]) => `argument:${tool} ${own}=${text}`) }
}

function onHost(written: string, list: Use): Translation {
  const host = written.toLowerCase().replace(/\.$/, '')
  // In Claude Code such a star stops at a dot, so `example.*` does not allow example.evil.com.
  if (list === 'allow' && host.replace(/^\*(\.|$)/, '').includes('*'))
    return { reason: 'only a leading * can allow hosts here' }
  return { rules: [`fetch:${host}`] }
}

export function translateRule(written: string, list: Use, anchors: Anchors): Translation {
  const [, name, inner] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(written.trim()) ?? []
  if (!name) return { reason: 'is not written as Tool or Tool(pattern)', isMalformed: true }
  const pattern = /^\s*\*?\s*$/.test(inner ?? '') ? undefined : inner?.trim()
  if (list === 'allow' && name.replace(/^mcp__[^*]+__.*/, '').includes('*'))
    return { reason: 'a * can allow only the tools of one named MCP server' }
  const tool = name === '*' ? name : ownName(name)
  if (!tool && name.includes('*') && !pattern) return { rules: [...ownNamesLike(name), name.replace(/^mcp_*/, '*__')] }
  const restricts = list === 'deny' || list === 'ask'
  if (name === 'Skill' && restricts && pattern) {
    const lua = `agent.set_skill_filter(function(skill) return skill.name ~= ${luaString(pattern)} end)`
    return { reason: 'a skill is no tool here', lua }
  }
  if (!tool) return { reason: NO_SUCH_TOOL }
  const byArgument = restricts && pattern ? onArgument(tool, pattern) : undefined
  if (byArgument) return byArgument
  if (['read', 'write', 'edit', 'grep', 'glob'].includes(tool)) return onFiles(name, tool, pattern, list, anchors)
  if (['task', 'job', 'ask_user'].includes(tool) && (list === 'allow' || list === 'ask'))
    return { reason: 'this tool never asks' }
  if (pattern === undefined) return { rules: [tool] }
  if (tool === 'bash') return { rules: [`bash:${pattern.replace(/\s*:\*$/, ' *').replace(/\\([()])/g, '$1')}`] }
  if (tool === 'task') {
    // A plugin's agent has no prefix here.
    const kind = pattern.replace(/^.*:(?!\*$)/, '')
    return { rules: [...new Set([kind, kind.toLowerCase()])].map((each) => `task:${each}`) }
  }
  const host = tool === 'fetch' && /^domain:\s*(\S+)$/.exec(pattern)?.[1]
  if (host) return onHost(host, list)
  return { reason: 'has a pattern that its tool does not take', isMalformed: true }
}

function readRules(file: JsonFile, node: Node, list: List, anchors: Anchors): void {
  for (const [written, at] of file.strings(node, `permissions.${list}`, list === 'allow' ? 'other' : 'guards')) {
    const what = `${list} ${written}`
    const found = translateRule(written, list, anchors)
    if ('rules' in found) file.use(at, what, { kind: list, rules: found.rules })
    else if (found.isMalformed && list !== 'allow') file.fault(at, what, `${found.reason}, so it guards nothing`)
    else file.leave(at, what, found.isMalformed ? `it ${found.reason}` : found.reason, found.lua)
  }
}

export function readPermissions(file: JsonFile, node: Node, anchors: Anchors): void {
  for (const [key, value] of file.fields(node, 'permissions', 'guards')) {
    if (key === 'allow' || key === 'ask' || key === 'deny') readRules(file, value, key, anchors)
    else if (key === 'additionalDirectories') {
      const base = anchors.owner === 'user' ? anchors.cwd : anchors.dir
      for (const [dir, at] of file.strings(value, key))
        file.use(at, `directory ${dir}`, { kind: 'directory', dir: resolvePath(base, dir) })
    } else if (key === 'defaultMode') {
      const mode = MODES.get(value.value)
      file.leave(value, key, "Rille's modes are its own", mode && `agent.set_options { mode = '${mode}' }`)
    } else if (FENCE.test(key)) {
      const access = key.includes('Read') ? 'read' : 'write'
      if (value.type !== 'boolean') file.fault(value, key, 'must be true or false', 'guards')
      else if (value.value) file.use(value, key, { kind: 'fence', access })
      if (value.value === true && access === 'read')
        file.leave(value, `${key} for commands`, 'it binds only the file tools')
    } else if (/^(den|ask)/i.test(key) && value.type !== 'boolean')
      file.fault(value, `permissions.${key}`, 'does nothing. Write "deny" or "ask"')
    else file.leave(value, `permissions.${key}`, 'Rille has no such setting')
  }
}
