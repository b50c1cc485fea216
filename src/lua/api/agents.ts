import type { Args } from '../../core/types.ts'
import { declare, type Group } from './declare.ts'
import { asSchema } from './schema.ts'
import * as t from './types.ts'
import { addWorktree } from './worktrees.ts'

export const agents: Group = {
  title: 'Sub-agents',
  functions: [
    declare({
      name: 'add_agent',
      doc: 'Defines a kind of [sub-agent](agents.md), or replaces the one of that name.',
      example: `agent.add_agent {
  name = 'reviewer',
  description = 'Looks for bugs in a change.',
  prompt = 'Report only faults that you can point to.',
  read_only = true,
}`,
      params: {
        kind: t.table('AgentKind', {
          name: t.matching(/^[\w.:-]{1,64}$/, 'up to 64 letters, digits, dots, colons, hyphens and underscores'),
          description: t.described(t.text, 'Tells the model when to use it.'),
          prompt: t.optional(t.string, 'Added to its system prompt.'),
          model: t.optional(t.text, "Default: the session's."),
          tools: t.optional(t.list(t.string), 'The only tools that it may use.'),
          read_only: t.optional(
            t.boolean,
            'It can change nothing, whatever the mode, so several can run side by side.',
          ),
          worktree: t.optional(t.boolean, 'It works in a worktree of its own.'),
        }),
      },
      when: 'loading',
      run({ draft }, { kind }) {
        const name = kind.name.toLowerCase()
        draft.agentKinds.set(name, { ...kind, name })
      },
    }),
    declare({
      name: 'run',
      doc: "Runs a sub-agent and returns its reply. It has a conversation of its own, and shares the session's permissions, handlers, usage and goal budget.",
      example: "local reply = agent.run { prompt = 'List the entry points.', tools = { 'read', 'grep' } }",
      params: {
        task: t.table('SubAgent', {
          prompt: t.text,
          agent: t.optional(t.text, 'The name of a kind, which gives the defaults for the other fields.'),
          read_only: t.optional(t.boolean, 'It may only read, so it can run in parallel with other readers.'),
          worktree: t.optional(t.boolean, 'It works in a worktree of its own.'),
          background: t.optional(
            t.boolean,
            "Returns at once, with a line for the model, which gets the reply later as a notice. It works only in a tool's `run`, and not with `cwd`.",
          ),
          cwd: t.optional(
            t.text,
            'Its working directory. One outside the checkout is judged by the policy, unless it is in a worktree that Lua holds.',
          ),
          model: t.optional(t.text),
          tools: t.optional(
            t.list(t.string),
            'The tools it may use. Without this, all but those that delegate, as `task` does.',
          ),
          system_prompt: t.optional(t.text, "In place of the session's."),
          schema: t.optional(
            t.map(t.json),
            'A JSON Schema. The result is then a value that fits it. A reply that does not fit is sent back, twice at most.',
          ),
        }),
      },
      returns: { ...t.json, lua: 'string|any' },
      when: 'live',
      waits: true,
      fallible: true,
      async run({ host, scope }, { task }) {
        const { runSubAgent } = await import('../../agent/delegate/sub-agent.ts')
        const schema = asSchema(task.schema) as Args | undefined
        return host.within(scope, task.prompt, (turn) => runSubAgent(turn, { ...task, schema }))
      },
    }),
    addWorktree,
  ],
}
