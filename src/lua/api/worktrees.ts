import type { HeldWorktree } from '../../agent/delegate/worktree/held.ts'
import { declare, declareHandle } from './declare.ts'
import { asChange, change } from './review.ts'
import * as t from './types.ts'

const made = 'local worktree = assert(agent.add_worktree())'

const worktreeType = declareHandle<HeldWorktree>('Worktree', (method) => [
  method({
    name: 'worktree:get_path',
    doc: 'Returns the root of the worktree. A sub-agent that has this path as its `cwd` works there, and nothing is merged when the sub-agent ends.',
    example: `${made}\nagent.run { prompt = 'Try the upgrade.', cwd = worktree:get_path() }`,
    params: {},
    returns: t.string,
    run: (_, __, { path }) => path,
  }),
  method({
    name: 'worktree:call_tool',
    doc: 'Works like `agent.call_tool`, with the worktree as the root. In `sandbox` mode a command is confined to it.',
    example: `${made}\nlocal output, failure = worktree:call_tool('bash', { command = 'git status' })`,
    params: { name: t.text, args: t.optional(t.map(t.json)) },
    returns: t.string,
    waits: true,
    fallible: true,
    async run({ host, scope }, { name, args = {} }, worktree) {
      const { text, is_error } = await host.within(scope, name, (turn) => worktree.callTool(turn, name, args))
      if (is_error) throw new Error(text)
      return text
    },
  }),
  method({
    name: 'worktree:verify',
    doc: "Runs a shell command there like a goal's check: no rule applies, and `sandbox` mode confines it. Use it only for a command that the user gave.",
    example: `${made}\nprint(assert(worktree:verify 'git diff --check').code)`,
    params: { command: t.text },
    returns: t.table('Verified', { code: t.amount, output: t.string }),
    waits: true,
    fallible: true,
    async run({ host, scope }, { command }, worktree) {
      const { ok, code, text } = await host.within(scope, command, (turn) => worktree.verify(turn, command))
      // One that ran out of time may still have exited with 0.
      return { code: ok ? 0 : code || 1, output: text }
    },
  }),
  method({
    name: 'worktree:get_changes',
    doc: 'Returns the files that have changed in the worktree since it was set up.',
    example: `${made}\nprint(#worktree:get_changes())`,
    params: {},
    returns: t.list(change),
    waits: true,
    fallible: true,
    run: async (_, __, worktree) => (await worktree.patches()).map(asChange),
  }),
  method({
    name: 'worktree:merge',
    doc: 'Merges the changes into the checkout as an edit, and removes the worktree. After a conflict or a refusal, nothing is applied and the worktree stays.',
    example: `${made}\nassert(worktree:merge())`,
    params: {},
    waits: true,
    fallible: true,
    run: ({ host, scope }, _, worktree) => host.within(scope, 'Merge a worktree', (turn) => worktree.merge(turn)),
  }),
  method({
    name: 'worktree:release',
    doc: 'Releases the worktree. If it has changes, Rille keeps it for `/worktrees` and tells the user. Otherwise Rille removes it.',
    example: `${made}\nworktree:release()`,
    params: {},
    waits: true,
    run: (_, __, worktree) => worktree.letGo(),
  }),
  method({
    name: 'worktree:remove',
    doc: 'Removes the worktree and its changes. This fails while a sub-agent or a call is working there.',
    example: `${made}\nassert(worktree:remove())`,
    params: {},
    waits: true,
    fallible: true,
    run: (_, __, worktree) => worktree.remove(),
  }),
])

export const addWorktree = declare({
  name: 'add_worktree',
  doc: 'Makes a [worktree](agents.md#worktrees) from the checkout as it is now, or as it was after a turn. It is released when the turn is stopped, the config is reloaded or the session ends. Rille then removes it, or keeps it and tells the user if it has changes.',
  example: "local worktree, problem = agent.add_worktree { label = 'Try the upgrade' }",
  params: {
    options: t.optional(
      t.table('WorktreeOptions', {
        label: t.optional(t.text, 'What `/worktrees` says it is for.'),
        turn: t.optional(
          t.integer(0),
          'It holds the files as they were after this turn, numbered as in `/rewind`. 0 is before the first.',
        ),
        before: t.optional(t.boolean, 'With `turn`: the files as they were when that turn began.'),
        scratch: t.optional(t.boolean, 'When it is released, it is removed even if it has changes.'),
      }),
    ),
  },
  returns: worktreeType,
  when: 'live',
  waits: true,
  fallible: true,
  async run({ host, scope, runtime, handle }, { options }) {
    const { HeldWorktree } = await import('../../agent/delegate/worktree/held.ts')
    const signals = [scope.taskSignal ?? scope.signal, runtime.scope.signal]
    const held = await host.within(scope, 'Add a worktree', (turn) => HeldWorktree.create(turn, signals, options))
    return handle(worktreeType, held)
  },
})
