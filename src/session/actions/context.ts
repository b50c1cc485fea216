// The answers to the queries about a session's context.
import { dirname, join } from 'node:path'
import { toolsFor } from '../../agent/calls/toolbox.ts'
import type { Context } from '../../context/discover.ts'
import { contextFacts, explainContext, type ProjectFacts, projectFacts, whyUnlisted } from '../../context/explain.ts'
import { estimateMessages } from '../../core/messages.ts'
import { isStandIn } from '../../imports/context.ts'
import { estimateTools } from '../../models/request.ts'
import type { SkillInfo } from '../../settings/settings.ts'
import type { Call } from './action.ts'

/** The context as it can be used: a template that a command shadows counts as left out. */
async function effectiveContext({ workspace, config, scope }: Call): Promise<Context> {
  const found = await workspace.discover(scope)
  const shadowed = found.templates.filter(({ name }) => config.settings.commands.has(name))
  return {
    ...found,
    templates: found.templates.filter((template) => !shadowed.includes(template)),
    skipped: [
      ...found.skipped,
      ...shadowed.map(({ path, name }) => ({ path, reason: `shadowed by the command ${name}` })),
    ],
  }
}

export const factsOf = async (call: Call): Promise<Record<string, unknown>> =>
  contextFacts(await effectiveContext(call), call.config.settings)

export async function explain(call: Call): Promise<string> {
  const { agents, config } = call
  const context = await effectiveContext(call)
  const { history, trimmed } = agents.main.conversation
  return explainContext(context, {
    tools: estimateTools(toolsFor({ settings: config.settings, context, agent: agents.main })),
    conversation: estimateMessages(history),
    trimmed: [...trimmed].map(([{ text }, tokens]) => ({ line: text, tokens })),
    window: await config.lookUpWindow(),
  })
}

export async function listSkills({
  workspace,
  scope,
}: Call): Promise<(SkillInfo & { unlisted?: string; allowed_tools?: string })[]> {
  const { skills, listedSkills } = await workspace.discover(scope)
  const listed = new Set(listedSkills)
  return skills.map((skill) => {
    const { name, description, path, scope, allowedTools } = skill
    return { name, description, path, scope, unlisted: whyUnlisted(skill, listed), allowed_tools: allowedTools }
  })
}

export async function describeProject({
  workspace,
  config,
}: Call): Promise<Omit<ProjectFacts, 'remote'> & { remote?: string; note?: string }> {
  const project = await workspace.project()
  const facts = projectFacts(project, config.settings)
  return { ...facts, remote: facts.remote ?? undefined, note: project.note }
}

export async function memoryFiles({ workspace, config, scope }: Call): Promise<Record<string, string>> {
  const { project, instructions } = await workspace.discover(scope)
  const { dirs } = projectFacts(project, config.settings)
  // The file in use there, so that a new AGENTS.md does not silently hide its stand-in.
  const fileIn = (dir: string): string =>
    instructions.find(
      ({ path, importedBy }) =>
        dirname(path) === dir && !importedBy && (/\/agents\.md$/i.test(path) || isStandIn(path)),
    )?.path ?? join(dir, 'AGENTS.md')
  return {
    project: fileIn(dirs.project),
    repository: fileIn(project.root),
    prompts: fileIn(dirs.prompts),
    user: fileIn(dirs.config),
  }
}
