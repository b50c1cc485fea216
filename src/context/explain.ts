import { join } from 'node:path'
import { bar, columns, estimateTokens, plural, withCommas } from '../core/text.ts'
import type { Project } from '../project/identity.ts'
import type { Settings } from '../settings/settings.ts'
import { configDir, dataDir, shortPath } from '../system/paths.ts'
import type { Context } from './discover.ts'
import { Finder, type Place } from './finder.ts'
import { describeItems, itemWarnings } from './imported.ts'
import { projectPromptsDir, promptsDir } from './scopes.ts'
import { catalogEntry, type Skill } from './skills.ts'

export interface ProjectFacts extends Pick<Project, 'name' | 'root' | 'source'> {
  remote: string | null
  dirs: Record<'config' | 'prompts' | 'project' | 'sessions', string>
}

export function projectFacts(project: Project, settings: Settings): ProjectFacts {
  const { name, root, source } = project
  const dirs = {
    config: configDir(),
    prompts: promptsDir(settings, project.cwd),
    project: projectPromptsDir(new Finder(root, false), settings, project),
    sessions: join(dataDir(), 'sessions'),
  }
  return { name, root, remote: project.remotes[0]?.address ?? null, source, dirs }
}

/** What `rille context --json` prints. */
export function contextFacts(context: Context, settings: Settings): Record<string, unknown> {
  const sized = ({ path, scope, text }: Place & { text: string }) => ({ path, scope, tokens: estimateTokens(text) })
  const listed = new Set(context.listedSkills)
  return {
    project: projectFacts(context.project, settings),
    system_prompt: context.systemPrompt,
    system_sources: context.parts.map(sized),
    instructions: context.instructions.map((file) => ({ ...sized(file), imported_by: file.importedBy })),
    skills: context.skills.map((skill) => {
      const { name, description, path, scope, hint, allowedTools } = skill
      return {
        name,
        description,
        path,
        scope,
        listed: listed.has(skill),
        argument_hint: hint,
        allowed_tools: allowedTools,
      }
    }),
    templates: context.templates.map(({ name, description, path, scope, hint, alias }) => ({
      name,
      alias,
      description,
      path,
      scope,
      argument_hint: hint,
    })),
    agents: context.agents.map((kind) => {
      const { name, description, path, scope, model, tools, read_only = false, worktree = false } = kind
      return {
        name,
        description,
        path,
        scope,
        model,
        tools,
        read_only,
        worktree,
        listed: context.listedAgents.includes(kind),
      }
    }),
    skipped: context.skipped,
    imports: context.imports,
    warnings: [...context.warnings, ...itemWarnings(context.imports)],
  }
}

interface WindowUse {
  tools: number
  conversation: number
  window?: number
  /** What the model is sent in place of each trimmed result, and how many tokens that saves. */
  trimmed: { line: string; tokens: number }[]
}

function windowLines(prompt: number, { tools, conversation, window }: WindowUse): string {
  const total = prompt + tools + conversation
  const parts = `prompt ${withCommas(prompt)}, tools ${withCommas(tools)}, conversation ${withCommas(conversation)}`
  if (!window) return `About ${withCommas(total)} tokens: ${parts}. The model's context window is not known.`
  return `${bar(total / window)} ${Math.round((100 * total) / window)}% of ${withCommas(window)} tokens\nAbout: ${parts}`
}

export function whyUnlisted(skill: Skill, listed: ReadonlySet<Skill>): string | undefined {
  if (!skill.forModel) return 'only by /skill'
  return listed.has(skill) ? undefined : 'by find_skills'
}

/** Each source with its scope and cost, then what was left out and why. */
export function explainContext(context: Context, use: WindowUse): string {
  const short = (path: string): string => shortPath(path, context.project.cwd)
  const where = ({ path, scope }: Place): string => (scope === 'built-in' ? '' : short(path))
  const tokens = (text: string): string => `${withCommas(estimateTokens(text))} tokens`
  const section = (title: string, rows: string[][]): string[] =>
    rows.length > 0 ? [`${title}\n${columns(rows, '  ')}`] : []
  const listed = new Set(context.listedSkills)
  return [
    `Project ${context.project.name}\n${windowLines(estimateTokens(context.systemPrompt), use)}`,
    ...section(
      'Warnings',
      [...context.warnings, ...itemWarnings(context.imports)].map(({ path, message }) => [
        `${short(path)}: ${message}`,
      ]),
    ),
    ...section(
      'System prompt',
      context.parts.map((part) => [part.scope, tokens(part.text), where(part)]),
    ),
    ...section(
      'Instructions',
      context.instructions.map(({ scope, text, path, importedBy }) => [
        scope,
        tokens(text),
        short(path) + (importedBy ? ` (imported by ${short(importedBy)})` : ''),
      ]),
    ),
    ...section(
      'Skills',
      context.skills.map((skill) => [
        skill.scope,
        whyUnlisted(skill, listed) ?? tokens(catalogEntry(skill)),
        skill.name,
        where(skill),
      ]),
    ),
    ...section(
      'Templates',
      context.templates.map((template) => [template.scope, `/${template.name}`, where(template)]),
    ),
    ...section(
      'Sub-agents',
      context.agents.map((kind) =>
        [kind.scope, kind.name, context.listedAgents.includes(kind) ? '' : 'not listed', where(kind)].filter(Boolean),
      ),
    ),
    ...section(
      `Trimmed from requests: ${plural(use.trimmed.length, 'old result')}, which the model can read again`,
      use.trimmed.map(({ line, tokens }) => [`${withCommas(tokens)} tokens`, line]),
    ),
    ...section(
      'From other agents',
      describeItems(context.imports.filter(({ status }) => status === 'used')).map(({ path, message }) => [
        `${short(path)}: ${message}`,
      ]),
    ),
    ...section(
      'Left out',
      context.skipped.map(({ path, reason }) => [`${short(path)}: ${reason.replace(/\/.*/, short)}`]),
    ),
  ].join('\n\n')
}
