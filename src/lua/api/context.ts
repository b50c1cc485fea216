import { isTurn } from '../../agent/turn.ts'
import { currentBranch, homeOf } from '../../project/checkout.ts'
import { identify } from '../../project/identity.ts'
import { safeSegments } from '../../project/remote.ts'
import type { Draft, SkillInfo } from '../../settings/settings.ts'
import { type Declaration, declare, type Group } from './declare.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

type PathList = keyof Pick<Draft, 'skillDirs' | 'skillFiles' | 'templateDirs' | 'instructionFiles'>

const addPaths = (name: string, field: PathList, sample: string, doc: string): Declaration =>
  declare({
    name,
    doc,
    example: `agent.${name} { '${sample}' }`,
    params: { paths: t.list(t.text) },
    when: 'loading',
    run: ({ draft }, { paths }) => draft[field].push(...paths),
  })

/** Asks the filter about every skill in one call, since each entry into Lua has a cost. */
const FILTER_ALL = `local keep, skills = ...
local kept = {}
for index, skill in ipairs(skills) do kept[index] = keep(skill) and true or false end
return kept`

export const context: Group = {
  title: 'Context',
  functions: [
    declare({
      name: 'set_prompts_dir',
      doc: 'Moves the prompts directory, which holds private instructions, templates and skills by project.',
      example: "agent.set_prompts_dir '~/dotfiles/prompts'",
      params: { path: t.text },
      when: 'loading',
      run({ draft }, { path }) {
        draft.promptsDir = path
      },
    }),
    addPaths(
      'add_skill_dirs',
      'skillDirs',
      'tools/skills',
      "Adds folders of skills. Rille looks for a relative path in each directory from the checkout's root down to the working directory.",
    ),
    addPaths(
      'add_skill_files',
      'skillFiles',
      '~/notes/release/SKILL.md',
      'Adds single `SKILL.md` files. They outrank all other skills.',
    ),
    addPaths(
      'add_template_dirs',
      'templateDirs',
      '~/dotfiles/commands',
      'Adds folders whose Markdown files become slash commands.',
    ),
    addPaths(
      'add_instruction_files',
      'instructionFiles',
      '~/notes/style.md',
      'Adds instruction files, which come just before the files found in the repository.',
    ),
    declare({
      name: 'set_system_prompt',
      doc: 'Replaces the built-in prompt. Any `SYSTEM.md` outranks it.',
      example: "agent.set_system_prompt 'You are a careful maintainer. Keep your changes small.'",
      params: { text: t.string },
      when: 'loading',
      run({ draft }, { text }) {
        draft.systemPrompt = text
      },
    }),
    declare({
      name: 'add_prompt_section',
      doc: 'Appends text to the system prompt.',
      example: "agent.add_prompt_section { name = 'tone', text = 'Answer in British English.' }",
      params: {
        section: t.table('PromptSection', {
          name: t.text,
          text: t.described(
            t.either(t.string, t.fn('fun(): string?'), 'a string or a function'),
            'A function is called before each turn.',
          ),
        }),
      },
      when: 'loading',
      run: ({ draft, callback }, { section: { name, text } }) =>
        draft.promptSections.set(name, typeof text === 'string' ? text : callback(text)),
    }),
    declare({
      name: 'set_skill_filter',
      doc: 'Keeps only the skills for which the function returns a true value. It runs before each turn.',
      example: "agent.set_skill_filter(function(skill) return skill.name ~= 'deploy' end)",
      params: { keep: t.fn('fun(skill: rille.Skill): any', shapes.skill) },
      when: 'loading',
      run({ draft, runtime }, { keep }) {
        const filterAll = runtime.compile(FILTER_ALL, 'rille/set_skill_filter')
        draft.skillFilter = async (skills: readonly SkillInfo[], scope) =>
          (await runtime.call(filterAll, [keep, skills], scope))[0] as boolean[]
      },
    }),
  ],
}

export const project: Group = {
  title: 'Project',
  functions: [
    declare({
      name: 'add_project_aliases',
      doc: "Names projects. A key is a remote in any spelling, a pattern with `*`, a derived name or a directory. A repository's config may not call it.",
      example: "agent.add_project_aliases { ['github.com/acme/*'] = 'acme' }",
      params: { aliases: t.map(t.text) },
      when: 'loading',
      run({ draft, loading }, { aliases }) {
        if (loading === 'repository') throw new Error("a repository's config may not set aliases.")
        for (const [key, name] of Object.entries(aliases)) {
          if (key.trim() === '' || safeSegments(name).join('/') !== name.replace(/\/$/, '')) {
            throw new Error(
              `"${name}" cannot name "${key}": a project's name is a path inside the prompts directory, such as acme/widgets.`,
            )
          }
          draft.aliases.set(key, name.replace(/\/$/, ''))
        }
      },
    }),
    declare({
      name: 'get_project',
      doc: 'The project, named by the aliases added so far.',
      example: "if agent.get_project().branch == 'main' then agent.set_options { mode = 'ask' } end",
      params: {},
      returns: t.table('Project', {
        name: t.string,
        root: t.described(t.string, 'The top of this checkout.'),
        remote: t.optional(t.string, 'The address that names it, as `github.com/acme/widgets`.'),
        remotes: t.described(t.map(t.string), "Each remote's address, by the remote's name."),
        branch: t.optional(t.string),
      }),
      waits: true,
      async run({ host, scope, draft }) {
        const checkout = isTurn(scope) && scope.worktree ? scope.context.project : await host.checkout()
        return {
          name: identify(homeOf(checkout), draft.aliases).name,
          root: checkout.root,
          remote: checkout.remotes[0]?.address,
          remotes: Object.fromEntries(checkout.remotes.map(({ name, address }) => [name, address])),
          branch: currentBranch(checkout),
        }
      },
    }),
  ],
}
