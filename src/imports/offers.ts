// The rules, commands, agents and skills of a .claude folder or of a plugin.
import { join, relative } from 'node:path'
import type { Finder, Place } from '../context/finder.ts'
import type { ImportedItem, Offer, RuleFile } from '../context/imported.ts'
import { type Template, templateFrom } from '../context/templates.ts'
import { lazy } from '../core/async.ts'
import { plural } from '../core/text.ts'
import type { LoadedPlugin } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { globMatcher, globProblem } from '../system/glob.ts'
import { isInside } from '../system/paths.ts'
import { agentFrom } from './agents.ts'
import { listIn, markdownAt, slug } from './markdown.ts'
import { pluginVariables } from './variables.ts'

const COMMAND_KEYS = /^(name|description|argument[-_]hint|disable[-_]model[-_]invocation)$/i
const WHY_UNREAD = new Map([
  ['allowed-tools', 'a command grants nothing'],
  ['model', "the session's model is used"],
])

/** `git/sync.md` is `/git:sync`, and `/sync` where that is free. */
function commandsAt(finder: Finder, top: Place, prefix: string[], notes: ImportedItem[]): Template[] {
  const files = markdownAt(finder, top)
  const counts = new Map<string, number>()
  for (const key of files.flatMap(({ keys }) => keys))
    if (!COMMAND_KEYS.test(key)) counts.set(key, (counts.get(key) ?? 0) + 1)
  for (const [key, count] of counts) {
    const reason = WHY_UNREAD.get(key) ?? 'the command runs without it'
    notes.push({ path: top.path, what: `${key} in ${plural(count, 'command')}`, status: 'unused', reason })
  }
  return files.flatMap((file) => {
    const parts = [...prefix, ...file.parts].map(slug)
    const alias = parts.length > 1 ? parts.at(-1) : undefined
    return templateFrom(finder, file, file, parts.join(':')).map((template) => ({ ...template, alias }))
  })
}

const agentsAt = (finder: Finder, top: Place, notes: ImportedItem[]): Offer['agents'] =>
  markdownAt(finder, top).flatMap((file) => agentFrom(file, notes))

/** @param base where `paths` start, if not at the checkout's root */
function rulesAt(finder: Finder, top: Place, base: string | undefined, notes: ImportedItem[]): RuleFile[] {
  return markdownAt(finder, top).map(({ path, scope, fields, keys }) => {
    for (const what of keys.filter((key) => !/^(paths|name|description)$/i.test(key)))
      notes.push({ path, what, status: 'unused', reason: 'the rule is read without it' })
    const globs = listIn(fields.paths).map((glob) => glob.replace(/^\.?\/|\/$/g, '') || '**')
    if (globs.length === 0) return { path, scope }
    // As in .gitignore, a name with no slash fits at any depth, and a folder covers what is in it.
    const anywhere = globs.map((glob) => (glob.includes('/') ? glob : `**/${glob}`))
    const what = `instructions for ${globs.join(', ')}`
    const problem = anywhere.map(globProblem).find(Boolean)
    notes.push(problem ? { path, what, status: 'broken', reason: `a glob ${problem}` } : { path, what, status: 'used' })
    const appliesTo = (touched: string, root: string): boolean =>
      !problem &&
      isInside(base ?? root, touched) &&
      anywhere.some((glob) => [glob, `${glob}/**`].some((each) => globMatcher(each)(relative(base ?? root, touched))))
    return { path, scope, appliesTo }
  })
}

export function folderOffer(finder: Finder, claude: Place, base: string | undefined, notes: ImportedItem[]): Offer {
  const within = <T>(name: string, read: (dir: Place) => T[]): T[] => {
    const dir = finder.folder(claude, name)
    return dir ? read(dir) : []
  }
  for (const { path } of within('output-styles', (dir) => markdownAt(finder, dir))) {
    const lua = "agent.add_prompt_section { name = 'style', text = … }"
    notes.push({ path, what: 'the output style', status: 'unused', reason: 'Rille has no such thing', lua })
  }
  return {
    rules: within('rules', (dir) => rulesAt(finder, dir, base, notes)),
    templates: within('commands', (dir) => commandsAt(finder, dir, [], notes)),
    skills: within('skills', (dir) => [dir]),
    agents: within('agents', (dir) => agentsAt(finder, dir, notes)),
  }
}

/** The manifest's `commands` and `agents` take the place of the usual folders, and its `skills` add to theirs. */
export async function pluginOffer(finder: Finder, plugin: LoadedPlugin, notes: ImportedItem[]): Promise<Offer> {
  const { manifestOf, pathsIn } = await import('./manifest.ts')
  const manifest = manifestOf(plugin, 'plugin')
  const placesFor = (key: string, usual: string[]): Place[] =>
    (manifest?.fields.has(key) ? pathsIn(manifest, key, plugin.dir) : usual.map((name) => join(plugin.dir, name)))
      .filter(statOf)
      .map((path) => ({ path, scope: 'plugin' }))
  for (const path of ['.lsp.json', 'settings.json', 'output-styles', 'monitors', 'themes', 'workflows', 'bin']
    .map((name) => join(plugin.dir, name))
    .filter(statOf))
    notes.push({ path, what: 'all of it', status: 'unused', reason: 'Rille has no such part of a plugin' })
  const variables = lazy(() => pluginVariables(plugin))
  const withVariables = <T>(found: T): T => ({ ...found, variables: variables() })
  return {
    rules: [],
    templates: placesFor('commands', ['commands'])
      .flatMap((top) => commandsAt(finder, top, [plugin.name], notes))
      .map(withVariables),
    skills: placesFor(
      'skills',
      statOf(join(plugin.dir, 'SKILL.md')) && !statOf(join(plugin.dir, 'skills')) ? ['.'] : [],
    ).map((place) => ({
      ...place,
      isSkill: Boolean(statOf(join(place.path, 'SKILL.md'))),
    })),
    agents: placesFor('agents', ['agents'])
      .flatMap((top) => agentsAt(finder, top, notes))
      .map(withVariables),
  }
}
