import { homedir } from 'node:os'
import { dirname } from 'node:path'
import { messageOf } from '../core/errors.ts'
import type { Scope, Warning } from '../core/types.ts'
import type { Project } from '../project/identity.ts'
import type { Settings } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { directoriesDown, isInside, realPath, resolvePath, shipped } from '../system/paths.ts'
import { type FoundKind, findAgentKinds, kindsBlock, kindsWithin } from './agent-kinds.ts'
import { saveHeads } from './documents.ts'
import { Finder, type Place, type Skipped } from './finder.ts'
import type { ImportedItem, Importer, RuleFile } from './imported.ts'
import { type Instruction, InstructionLoader } from './instructions.ts'
import { findScopes } from './scopes.ts'
import { findSkills, type Skill, withinBudget } from './skills.ts'
import { catalogBlock, composePrompt, type PromptPart, promptParts } from './system-prompt.ts'
import { findTemplates, type Template } from './templates.ts'

/** All that the model is given before the conversation, and where it came from. */
export interface Context {
  project: Project
  trusted: boolean
  systemPrompt: string
  parts: PromptPart[]
  instructions: Instruction[]
  /** Instructions that wait until a tool touches a file that they apply to. */
  pathRules: RuleFile[]
  /** Highest precedence first. */
  skills: Skill[]
  /** The skills that the model may use, and those of them that fit in the catalog. */
  modelSkills: Skill[]
  listedSkills: Skill[]
  templates: Template[]
  /** Highest precedence first, and those of them that fit in the prompt. */
  agents: FoundKind[]
  listedAgents: FoundKind[]
  promptsScopes: Place[]
  warnings: Warning[]
  skipped: Skipped[]
  importer: Importer
  /** What came of all that was found in other agents' files. */
  imports: ImportedItem[]
}

async function filterSkills(finder: Finder, skills: Skill[], settings: Settings, scope: Scope): Promise<Skill[]> {
  if (!settings.skillFilter) return skills
  try {
    const facts = skills.map(({ name, description, path, scope }) => ({ name, description, path, scope }))
    const keep = await settings.skillFilter(facts, scope)
    return skills.filter(({ path }, index) => keep[index] || finder.skip(path, 'left out by set_skill_filter'))
  } catch (error) {
    scope.signal.throwIfAborted()
    finder.warn('set_skill_filter', `ignored: ${messageOf(error)}`)
    return skills
  }
}

export async function discover(
  settings: Settings,
  project: Project,
  trusted: boolean,
  importer: Importer,
  scope: Scope,
): Promise<Context> {
  const finder = new Finder(project.root, trusted)
  if (project.note) finder.warn(project.root, project.note)
  const scopes = await findScopes(finder, settings, project, importer)
  const parts = await promptParts(finder, scopes.system, settings, scope)
  const instructions = await new InstructionLoader(finder, importer).atStart(scopes, settings, project)
  const skillFiles = settings.skillFiles.map((path) => resolvePath(project.cwd, path))
  const skills = await filterSkills(finder, findSkills(finder, scopes.skills, skillFiles), settings, scope)
  const modelSkills = skills.filter((skill) => skill.forModel)
  const listedSkills = withinBudget(modelSkills, settings.options.skill_catalog_chars)
  const catalog = catalogBlock(listedSkills, modelSkills.length - listedSkills.length)
  const templates = findTemplates(finder, scopes.templates)
  const agents = findAgentKinds(finder, scopes.agents, settings.agentKinds.values())
  // A tool of the user's own by that name may know nothing of kinds.
  const canName =
    (settings.onlyTools?.includes('task') ?? true) &&
    'agent' in Object(settings.tools.get('task')?.parameters.properties)
  const listedAgents = canName ? kindsWithin(agents, settings.options.skill_catalog_chars / 2) : []
  const kinds = canName ? kindsBlock(listedAgents, agents.length - listedAgents.length) : ''
  saveHeads()
  return {
    project,
    trusted,
    systemPrompt: composePrompt(parts, instructions, [kinds, catalog]),
    parts,
    instructions,
    pathRules: scopes.rules.filter(({ appliesTo }) => appliesTo),
    skills,
    modelSkills,
    listedSkills,
    templates,
    agents,
    listedAgents,
    promptsScopes: scopes.prompts,
    warnings: [...new Map(finder.warnings.map((warning) => [warningKey(warning), warning])).values()],
    skipped: finder.skipped,
    importer,
    imports: importer.account(finder, instructions, skills),
  }
}

export async function discoverTemplates(
  settings: Settings,
  project: Project,
  trusted: boolean,
  importer: Importer,
): Promise<Template[]> {
  const finder = new Finder(project.root, trusted)
  return findTemplates(finder, (await findScopes(finder, settings, project, importer)).templates)
}

export const warningKey = ({ path, message }: Warning): string => `${path}: ${message}`

/** The instructions of the folders below the working directory that `touched` lies under, and its rules, other than those `attached`. */
export async function instructionsUnder(
  { project, trusted, instructions, pathRules, importer }: Context,
  touched: string,
  attached: (path: string) => boolean,
): Promise<{ instructions: Instruction[]; warnings: Warning[] }> {
  const dir = statOf(touched)?.isDirectory() ? touched : dirname(touched)
  const folders = isInside(project.cwd, dir) ? directoriesDown(project.cwd, dir).slice(1) : []
  const rules = pathRules.filter((rule) => rule.appliesTo?.(touched, project.root))
  const finder = new Finder(project.root, trusted)
  const loader = new InstructionLoader(finder, importer, new Set(instructions.map(({ id }) => id)))
  const found = await loader.below(folders, rules)
  return { instructions: found.filter(({ path }) => !attached(path)), warnings: finder.warnings }
}

/** Whether the context itself points the model to this real path, so that reading it needs no approval. */
export function isPointedTo(context: Context, path: string): boolean {
  const inSkillFolder = (skill: Skill): boolean => {
    const folders = [realPath(dirname(skill.path)), dirname(realPath(skill.path))]
    // A skill file lying loose in the home directory does not open all of it.
    return path === realPath(skill.path) || folders.some((dir) => isInside(dir, path) && !isInside(dir, homedir()))
  }
  // Below the prompts directory and an owner's folder lie other projects' files.
  const inScope = ({ path: dir, scope }: Place): boolean =>
    scope === 'project' ? isInside(realPath(dir), path) : dirname(path) === realPath(dir)
  return (
    // The built-in skill sends the model to these.
    ['docs', 'examples'].some((dir) => isInside(shipped(dir), path)) ||
    context.promptsScopes.some(inScope) ||
    context.instructions.some(({ links }) => links.some((link) => realPath(resolvePath('/', link)) === path)) ||
    context.skills.some(inSkillFolder)
  )
}
