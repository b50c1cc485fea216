// Turns Claude Code's permission rules into Rille's.
import { isAbsolute, join, relative } from 'node:path'
import { escapeGlob } from '../policy/rules.ts'
import { isInside, resolvePath } from '../system/paths.ts'
import { luaString } from './entry.ts'
import type { JsonFile, Node } from './json-file.ts'
import type { Site, Source } from './places.ts'
import { ownName } from './tool-names.ts'

type List = 'allow' | 'ask' | 'deny'

/** The folders that a rule's path may start from. */
type Anchors = Pick<Site, 'root' | 'cwd'> & Pick<Source, 'dir' | 'owner'>

type Translation = { rules: string[] } | { reason: string; lua?: string; isMalformed?: boolean }

const MODES = new Map([
  ['default', 'ask'],
  ['acceptEdits', 'edit'],
  ['plan', 'read-only'],
  ['auto', 'sandbox'],
  ['bypassPermissions', 'auto'],
])

/** A path as in .gitignore, as Rille's globs. One inside the checkout stays relative, so that it holds in a worktree too. */
function globsFor(written: string, list: List, { root, cwd, dir, owner }: Anchors): string[] {
  const pattern = written.replace(/(?<!\\)[()!+@|]/g, '\\$&')
  if (pattern.startsWith('//')) return [pattern.slice(1)]
  if (/^~(\/|$)/.test(pattern)) return [pattern]
  // A session that starts in a subfolder must not slip out from under the repository's restrictions.
  const bases = isAbsolute(pattern) ? [dir] : list !== 'allow' && owner === 'repository' ? [cwd, dir] : [cwd]
  const atAnyDepth = !/\/./.test(pattern) && !/^(\*\*|\.\.?)\/?$/.test(pattern)
  const top = escapeGlob(root)
  return [...new Set(bases)].map((base) => {
    const glob = join(escapeGlob(base), atAnyDepth ? '**' : '', pattern)
    return isInside(top, glob) ? relative(top, glob) || '**' : glob
  })
}

function onFiles(name: string, tool: string, given: string | undefined, list: List, anchors: Anchors): Translation {
  const pattern = given ?? (name.startsWith('Notebook') ? '*.ipynb' : undefined)
  if (pattern?.startsWith('!')) return { reason: 'a rule cannot take back another' }
  const isWriting = tool === 'write' || tool === 'edit'
  if (pattern === undefined && name === 'MultiEdit') return { reason: 'Rille has no such tool' }
  // Permission to edit is meant for the project, and not for the whole machine.
  if (pattern === undefined) return { rules: [isWriting && list === 'allow' ? 'write:**' : tool] }
  const tools = isWriting ? ['write'] : tool === 'read' && list === 'deny' ? ['read', 'write'] : [tool]
  return { rules: globsFor(pattern, list, anchors).flatMap((glob) => tools.map((each) => `${each}:${glob}`)) }
}

export function translateRule(written: string, list: List, anchors: Anchors): Translation {
  const [, name, inner] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(written.trim()) ?? []
  if (!name) return { reason: 'is not written as Tool or Tool(pattern)', isMalformed: true }
  const pattern = /^\s*\*?\s*$/.test(inner ?? '') ? undefined : inner?.trim()
  const tool = name === '*' && list !== 'allow' ? name : ownName(name)
  if (name === 'Skill' && list !== 'allow' && pattern) {
    const lua = `agent.set_skill_filter(function(skill) return skill.name ~= ${luaString(pattern)} end)`
    return { reason: 'a skill is no tool here', lua }
  }
  if (!tool) return { reason: 'Rille has no such tool' }
  if (['read', 'write', 'edit', 'grep', 'glob'].includes(tool)) return onFiles(name, tool, pattern, list, anchors)
  if (['task', 'job', 'ask_user'].includes(tool) && list !== 'deny') return { reason: 'this tool never asks' }
  if (pattern === undefined) return { rules: [tool] }
  if (tool === 'bash') return { rules: [`bash:${pattern.replace(/\s*:\*$/, ' *').replace(/\\([()])/g, '$1')}`] }
  if (tool === 'task') return { rules: [...new Set([pattern, pattern.toLowerCase()])].map((kind) => `task:${kind}`) }
  const host = tool === 'fetch' && /^domain:\s*(\S+)$/.exec(pattern)?.[1]
  if (host) return { rules: [`fetch:${host.toLowerCase()}`] }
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
    } else if (/^(den|ask)/i.test(key)) file.fault(value, `permissions.${key}`, 'does nothing. Write "deny" or "ask"')
    else file.leave(value, `permissions.${key}`, 'Rille has no such setting')
  }
}
