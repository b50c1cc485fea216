// The queries about what a session has been given: its context, its commands and its surroundings.
import { WORK_KINDS } from '../../core/enums.ts'
import * as t from '../../lua/api/types.ts'
import { resolveModel } from '../../models/resolve.ts'
import { ACTIONS, type Action } from '../../settings/screen.ts'
import { listCommands } from '../input/listing.ts'
import { action } from './action.ts'

const context = () => import('./context.ts')

const command = t.table('CommandInfo', { name: t.string, description: t.string, hint: t.optional(t.string) })

const binding = t.table('KeyInfo', { key: t.string, description: t.optional(t.string) })

const skill = t.table('SkillInfo', {
  name: t.string,
  description: t.string,
  path: t.string,
  scope: t.string,
  unlisted: t.optional(t.string, 'How it is reached, if the prompt does not list it.'),
  allowed_tools: t.optional(t.string),
})

const project = t.table('ProjectInfo', {
  name: t.string,
  root: t.string,
  remote: t.optional(t.string),
  source: t.described(t.oneOf(['remote', 'alias', 'folder']), 'What its name comes from.'),
  note: t.optional(t.string, 'What is odd about that.'),
  dirs: t.table('Dirs', {
    config: t.string,
    prompts: t.string,
    project: t.described(t.string, "This project's private folder, in the prompts directory."),
    sessions: t.string,
  }),
})

const quota = t.table('Quota', {
  name: t.string,
  limit: t.optional(t.amount),
  remaining: t.optional(t.amount),
  resets_in_ms: t.optional(t.amount, '0 once it has reset.'),
})

const finding = t.table('Finding', { level: t.oneOf(['ok', 'warning', 'error']), subject: t.string, message: t.string })

export const INSPECTION = {
  list_commands: action({
    doc: 'What can follow a slash: the commands, the templates and the prompts of MCP servers.',
    params: {},
    returns: t.list(command),
    async run(call) {
      const { workspace, mcp, frontEnd, scope } = call
      await workspace.discover(scope)
      // Where this is the only input, no server has had the time to start.
      if (!frontEnd.attended) await mcp.listed('prompts', scope.signal)
      return listCommands(call)
    },
  }),
  list_keys: action({
    doc: 'The keys that are bound, each with what it does.',
    params: {},
    returns: t.list(binding),
    run: ({ config }) =>
      [...config.settings.keymaps].map(([key, bound]) => ({
        key,
        description: typeof bound === 'string' ? (ACTIONS[bound as Action] ?? bound) : bound.description,
      })),
  }),
  list_skills: action({
    doc: 'The skills in force.',
    params: {},
    returns: t.list(skill),
    run: async (call) => (await context()).listSkills(call),
  }),
  get_memory_files: action({
    doc: 'The path of the instruction file for each of `project`, `repository`, `prompts` and `user`. It need not exist.',
    params: {},
    returns: t.map(t.string),
    run: async (call) => (await context()).memoryFiles(call),
  }),
  describe_project: action({
    doc: "The project's name, and the folders in which Rille keeps its files.",
    params: {},
    returns: project,
    run: async (call) => (await context()).describeProject(call),
  }),
  get_context: action({
    doc: 'What the model is given, and from where, as `rille context --json` prints it.',
    params: {},
    returns: t.map(t.json),
    run: async (call) => (await context()).factsOf(call),
  }),
  explain_context: action({
    doc: 'The same in words, as `/context` shows it.',
    params: {},
    returns: t.string,
    run: async (call) => (await context()).explain(call),
  }),
  explain_sandbox: action({
    doc: 'What confined commands can read, write and reach, as `/sandbox` shows it.',
    params: {},
    returns: t.string,
    isQueued: true,
    run: async (call) => (await import('./sandbox.ts')).explainSandbox(call),
  }),
  get_spending: action({
    doc: "Where the session's money went, as `/usage` shows it.",
    params: {},
    returns: t.table('Spending', {
      work: t.list(t.table('SpentOn', { kind: t.oneOf(WORK_KINDS), requests: t.amount, cost: t.optional(t.amount) })),
      costs: t.optional(
        t.table('Costs', { cache_reads: t.amount, new_input: t.amount, output: t.amount }),
        'In US dollars. Absent if a price is unknown.',
      ),
      trimmed_tokens: t.described(t.amount, 'About how many tokens trimming has kept out of all requests together.'),
      trimming_saved: t.optional(t.number, 'An estimate in US dollars, less what its rebuilds of the cache cost.'),
    }),
    run: async (call) => (await import('./spending.ts')).spending(call),
  }),
  get_limits: action({
    doc: "The quotas that the model's provider reported with its last reply.",
    params: {},
    returns: t.table('Limits', {
      provider: t.string,
      quotas: t.optional(t.list(quota), 'Absent until it has replied.'),
    }),
    run({ agents, config: { settings } }) {
      const { name: provider } = resolveModel(settings.model, settings.providers).provider
      const quotas = agents.quotas.get(provider)?.map(({ resetsAt, ...quota }) => ({
        ...quota,
        resets_in_ms: resetsAt && Math.max(0, resetsAt - Date.now()),
      }))
      return { provider, quotas }
    },
  }),
  check: action({
    doc: 'Checks the config, the key, the servers, the sandbox and the programs that Rille needs, as `rille check` does.',
    params: {},
    returns: t.list(finding),
    run: async (call) => (await import('./check.ts')).check(call),
  }),
}
