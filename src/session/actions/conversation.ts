// The actions that read the conversation, add to it, or take some of it back.
import { DIFF_SCOPES, REWIND_PARTS } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import type { Args, Message } from '../../core/types.ts'
import { asSchema } from '../../lua/api/schema.ts'
import * as shapes from '../../lua/api/shapes.ts'
import * as t from '../../lua/api/types.ts'
import { MAIN_AGENT } from '../../store/records.ts'
import { resolvePath } from '../../system/paths.ts'
import { action } from './action.ts'

const turnNumber = t.integer(0)
const rest = t.optional(t.boolean, 'Skip the files that are in the way, and ask nothing.')

const turn = t.table('TurnInfo', {
  number: t.described(turnNumber, 'As `undo` and `rewind` take it.'),
  text: t.described(t.string, 'The input that began it.'),
  kind: t.described(
    t.oneOf(['turn', 'abandoned', 'end']),
    'A rewind leaves turns `abandoned`. An `end` is the place after the last turn of such a branch.',
  ),
  at: t.optional(t.string, 'When it began.'),
  files: t.described(t.list(t.string), 'The absolute paths of the files that it changed.'),
})

const turnResult = t.table('TurnOutcome', {
  status: t.oneOf(['done', 'failed', 'refused', 'stopped']),
  reply: t.string,
  error: t.optional(t.string),
  output: t.optional(t.json, 'With a schema: the reply as a value that fits it.'),
})

export const CONVERSATION = {
  run_turn: action({
    doc: 'Sends a message to the model, and waits for the end of its turn. The text is never read as a command.',
    params: { text: t.text, schema: t.optional(t.map(t.json), 'A JSON Schema that the final reply has to fit.') },
    returns: turnResult,
    isQueued: true,
    async run({ queue }, { text, schema }) {
      const input = { text, schema: asSchema(schema) as Args | undefined, literal: true, generated: true }
      const { status, reply, error, output } = await queue.runTurn(input)
      return { status, reply, error, output }
    },
  }),
  list_messages: action({
    doc: 'The messages of the conversation, with those that a compaction has replaced.',
    params: {
      from: t.optional(t.integer(1), 'The number of the first. Without it, the list ends with the last message.'),
      limit: t.optional(t.integer(1)),
      agent: t.optional(t.text, "A sub-agent's id, for its messages."),
      images: t.optional(t.boolean, 'Include the images.'),
    },
    returns: t.list(t.inOpenApi<Message>(shapes.message, 'Message')),
    run({ agents }, { from, limit = Number.POSITIVE_INFINITY, agent = MAIN_AGENT, images }) {
      const all = agents.log.conversations.get(agent)?.messages
      if (!all) throw new UsageError(`There is no sub-agent ${agent}.`)
      const listed = from ? all.slice(from - 1, from - 1 + limit) : all.slice(-limit)
      return images ? listed : listed.map((each) => ('images' in each ? { ...each, images: undefined } : each))
    },
  }),
  export_atif: action({
    doc: "Writes the session as a trajectory in Harbor's format, ATIF. It replaces any file at that path.",
    params: { path: t.text },
    run: async ({ agents, options }, { path }) =>
      (await import('./export.ts')).exportTrajectory(agents.log, resolvePath(options.cwd, path)),
  }),
  list_turns: action({
    doc: 'The turns of the conversation in order, and then those that rewinds have left behind.',
    params: {},
    returns: t.list(turn),
    run: async (call) => (await import('./rewind.ts')).listTurns(call),
  }),
  rewind: action({
    doc: 'Goes back to before a turn. Without `turn`, it asks which.',
    params: {
      turn: t.optional(turnNumber),
      part: t.optional(t.oneOf(REWIND_PARTS), 'What goes back. Default: `both`.'),
      rest,
    },
    isQueued: true,
    button: 'Rewind…',
    run: async (call, args) => (await import('./rewind.ts')).rewind(call, args),
  }),
  undo: action({
    doc: 'Takes back the last turn or revert.',
    params: {
      turn: t.optional(turnNumber, 'Take back the files of this turn alone, and keep the conversation.'),
      revert: t.optional(t.boolean, 'Take back the last revert, even if turns have followed it.'),
      rest,
    },
    isQueued: true,
    button: 'Undo the last turn or revert',
    run: async (call, args) => (await import('./undo.ts')).undo(call, args),
  }),
  redo: action({
    doc: 'Brings back what `undo` or `rewind` took.',
    params: { rest },
    isQueued: true,
    run: async (call, args) => (await import('./undo.ts')).redo(call, args),
  }),
  revert: action({
    doc: 'Takes back the changes to one file, or one hunk of them, unless the file has changed since they were listed.',
    params: {
      digest: t.described(t.text, "From the file's entry in the list of changes."),
      scope: t.optional(t.oneOf(DIFF_SCOPES), 'That of the list. Default: `session`.'),
      hunk: t.optional(t.integer(0), 'How many hunks come before it.'),
    },
    run: async (call, { scope = 'session', ...which }) =>
      (await import('./review.ts')).revertShown(call, { scope, ...which }, call.scope.signal),
  }),
  compact: action({
    doc: 'Replaces the conversation so far with a summary.',
    params: { focus: t.optional(t.string, 'What the summary should keep above all.') },
    isQueued: true,
    button: 'Compact',
    async run({ agents, mcp, scope }, { focus = '' }) {
      const { compact } = await import('../../agent/compaction.ts')
      // The request for the summary has to offer the same tools as the one before.
      await mcp.settle(scope.signal)
      await compact(await agents.beginTurn(scope), 'manual', focus)
    },
  }),
}
