import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import type { Project } from '../project/identity.ts'
import { safeSegments } from '../project/remote.ts'
import type { Settings } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { configDir, directoriesDown, expandHome, resolvePath, shipped } from '../system/paths.ts'
import type { FoundKind } from './agent-kinds.ts'
import type { Finder, Place, ScopeName } from './finder.ts'
import type { Importer, Offer, RuleFile } from './imported.ts'
import type { SkillRoot } from './skills.ts'
import type { Template } from './templates.ts'

/** The folders that each kind of context comes from, lowest precedence first. */
export interface Scopes {
  /** The prompts directory, the owners' folders and the project's, where they exist. */
  prompts: Place[]
  instructions: Place[]
  system: Place[]
  rules: RuleFile[]
  /** A list stands for what another agent's folder holds, which has been read already. */
  templates: (Place | Template[])[]
  skills: SkillRoot[]
  agents: (Place | FoundKind[])[]
}

const present = <T>(places: (T | undefined)[]): T[] => places.filter((place) => place !== undefined)

export const promptsDir = (settings: Settings, cwd: string): string =>
  resolvePath(cwd, settings.promptsDir ?? join(configDir(), 'prompts'))

/** PROMPTS/skills and PROMPTS/subagents are taken, so a name that starts with one gets another folder. */
const folderParts = (name: string): string[] =>
  safeSegments(name).map((part, index) =>
    index === 0 && /^(skills|subagents)$/i.test(part) ? `_${part.toLowerCase()}` : part,
  )

function promptsScopes(finder: Finder, settings: Settings, project: Project): Place[] {
  const root = promptsDir(settings, project.cwd)
  if (!statOf(root)) {
    if (settings.promptsDir) finder.warn(root, 'the prompts directory does not exist')
    return []
  }
  const folder = (scope: ScopeName, parts: string[]): Place | undefined =>
    finder.folder({ path: root, scope }, ...parts)
  const parts = folderParts(project.name)
  const owners = parts.slice(1).map((_, index) => folder('owner', parts.slice(0, index + 1)))
  const own = folder('project', parts) ?? folder('project', folderParts(parts.at(-1) ?? ''))
  return present<Place>([{ path: root, scope: 'prompts' }, ...owners.filter((owner) => owner?.path !== own?.path), own])
}

/** Where this project's private files are, or would go. */
export function projectPromptsDir(finder: Finder, settings: Settings, project: Project): string {
  const existing = promptsScopes(finder, settings, project).find(({ scope }) => scope === 'project')
  return existing?.path ?? join(promptsDir(settings, project.cwd), ...folderParts(project.name))
}

export async function findScopes(
  finder: Finder,
  settings: Settings,
  project: Project,
  importer: Importer,
): Promise<Scopes> {
  const { bare } = settings
  const config: Place[] = bare ? [] : [{ path: configDir(), scope: 'user' }]
  const home: Place = { path: homedir(), scope: 'user' }
  const prompts = bare && !settings.promptsDir ? [] : promptsScopes(finder, settings, project)
  const repository = (bare ? [] : directoriesDown(project.root, project.cwd))
    .filter((path) => path !== home.path || project.git)
    .map((path): Place => ({ path, scope: 'repository' }))
  // The first to be added ranks highest, as it does for `require`.
  const plugins = [...settings.plugins.values()].reverse().map(({ dir }): Place => ({ path: dir, scope: 'plugin' }))
  const offers = new Map<Place, Offer | undefined>()
  for (const dir of [...plugins, home, ...repository]) offers.set(dir, await importer.offerIn(finder, dir))
  const imported = <Kind extends keyof Offer>(dir: Place, kind: Kind): Offer[Kind] | [] => offers.get(dir)?.[kind] ?? []

  const registered = (root: string): (Place | undefined)[] => {
    const path = expandHome(root)
    if (isAbsolute(path)) {
      if (!statOf(path)?.isDirectory()) finder.warn(path, 'this registered folder does not exist')
      return [{ path: resolve(path), scope: 'registered' }]
    }
    return directoriesDown(project.root, project.cwd).map((dir) => {
      const exact: Place = { path: resolve(dir, path), scope: 'registered' }
      if (statOf(exact.path) || path.includes('..')) return exact
      return finder.folder({ path: dir, scope: 'registered' }, ...safeSegments(path))
    })
  }

  return {
    prompts,
    instructions: [...config, ...prompts],
    system: present([...config, ...prompts, ...repository.map((dir) => finder.folder(dir, '.rille'))]),
    rules: [home, ...repository].flatMap((dir) => imported(dir, 'rules')),
    templates: present<Place | Template[]>([
      { path: shipped('defaults', 'templates'), scope: 'built-in' },
      ...plugins.flatMap((dir) => [imported(dir, 'templates'), finder.folder(dir, 'prompts')]),
      imported(home, 'templates'),
      ...prompts,
      ...repository.flatMap((dir) => [imported(dir, 'templates'), finder.folder(dir, '.rille', 'prompts')]),
      ...settings.templateDirs.flatMap(registered),
    ]),
    skills: present<SkillRoot>([
      bare ? undefined : { path: shipped('defaults', 'skills'), scope: 'built-in' },
      ...plugins.flatMap((dir) => [...imported(dir, 'skills'), finder.folder(dir, 'skills')]),
      ...imported(home, 'skills'),
      ...[...config, ...prompts].map((dir) => finder.folder(dir, 'skills')),
      ...repository.flatMap((dir) => [...imported(dir, 'skills'), finder.folder(dir, '.rille', 'skills')]),
      ...settings.skillDirs.flatMap(registered),
    ]),
    agents: present<Place | FoundKind[]>([
      { path: shipped('defaults', 'subagents'), scope: 'built-in' },
      ...plugins.flatMap((dir) => [imported(dir, 'agents'), finder.folder(dir, 'subagents')]),
      imported(home, 'agents'),
      ...[...config, ...prompts].map((dir) => finder.folder(dir, 'subagents')),
      ...repository.flatMap((dir) => [imported(dir, 'agents'), finder.folder(dir, '.rille', 'subagents')]),
    ]),
  }
}
