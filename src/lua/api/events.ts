import { STOP_REASONS } from '../../core/enums.ts'
import type { HookName } from '../../settings/hooks.ts'
import { ACTIONS } from '../../settings/screen.ts'
import * as shapes from './shapes.ts'
import * as t from './types.ts'

interface EventDeclaration {
  doc: string
  payload: t.Type<unknown>
  /** The fields that a handler may return. Without them, what it returns is ignored. */
  returns?: t.Shape
  /** Its handlers decide nothing, so whatever else they return is ignored, and one that fails does not stop the next. */
  onlyInforms?: boolean
  ifItThrows: string
}

const args = t.map(t.json)
const messages = t.list(shapes.message)
const optionalString = t.optional(t.string)
const block = t.optional(t.either(t.string, t.boolean, 'a reason'))
const call = { id: t.string, name: t.string, args }
const agent = t.optional(t.string, "A sub-agent's id, or nil for the main agent.")
export const REPORTED = 'It is reported.'

export const EVENTS: Record<HookName | 'reconfigure', EventDeclaration> = {
  reconfigure: {
    doc: 'After the file that registered it has run, at start and on each reload.',
    payload: t.table('ReconfigureEvent', { reason: t.oneOf(['startup', 'reload']), cwd: t.string }),
    ifItThrows: 'The load fails.',
  },
  input: {
    doc: 'A message, template or skill was typed. Commands and shell shortcuts do not pass through it.',
    payload: t.table('InputEvent', { text: t.string }),
    returns: { text: optionalString, block },
    ifItThrows: 'The text goes back to the editor.',
  },
  turn_start: {
    doc: "Before a turn's first request. `system_prompt` holds for that turn; `context` is added to the user's message.",
    payload: t.table('TurnStartEvent', { text: t.string, system_prompt: t.string }),
    returns: { system_prompt: optionalString, context: optionalString },
    ifItThrows: REPORTED,
  },
  request: {
    doc: 'Before every request, those of sub-agents and compaction too. Changes apply only to that request. `body` is merged into the JSON that the provider is sent.',
    payload: t.table('RequestEvent', {
      model: t.string,
      messages,
      agent,
      purpose: t.described(t.oneOf(['step', 'summary', 'ask']), 'A step of a turn, a compaction, or `ask_model`.'),
    }),
    returns: { model: optionalString, messages: t.optional(messages), body: t.optional(t.map(t.json)) },
    ifItThrows: 'The request is not sent.',
  },
  request_error: {
    doc: "An attempt at a request has failed. `model` moves the request, and the rest of that agent's turn, to a model that has not failed it yet. Without it, the first of `models` that has not, and that has a key, is taken. `wait_ms` waits and tries again, whatever `max_retries` says. With neither, Rille retries, compacts or gives up as usual.",
    payload: t.table('RequestErrorEvent', {
      error: t.string,
      kind: t.described(
        t.oneOf(['transient', 'overflow', 'final']),
        'It may pass, the context window is full, or a retry would not help.',
      ),
      attempt: t.described(t.amount, 'How many attempts at this request have failed, on any model.'),
      failures: t.described(t.amount, 'How many have failed on this model.'),
      retry_in_ms: t.optional(t.amount, 'How long Rille means to wait. Absent if it means to give up on this model.'),
      model: t.string,
      agent,
    }),
    returns: { model: t.optional(t.text), models: t.optional(t.list(t.text)), wait_ms: t.optional(t.integer(0)) },
    ifItThrows: REPORTED,
  },
  step_end: {
    doc: 'Any agent has had a reply, and the calls in it have run. It does not fire for a step that failed or was stopped.',
    payload: t.table('StepEndEvent', { agent, model: t.string, usage: shapes.usage }),
    ifItThrows: REPORTED,
  },
  tool_call: {
    doc: 'Before a call is checked and run. With `ask`, the user is asked even where the mode or a rule would allow it. `update_goal` does not pass through it.',
    payload: t.table('ToolCallEvent', { ...call, agent }),
    returns: { args: t.optional(args), block, ask: block },
    ifItThrows: 'The tool is blocked.',
  },
  tool_result: {
    doc: 'After a tool has run, before the model or the log sees its result. The diff of an edit follows the text, between `⟦` and `⟧`. A tool that has a handler shows no live output. `context` reaches the model as a notice, before its next step.',
    payload: t.table('ToolResultEvent', { ...call, text: t.string, is_error: t.boolean, agent }),
    returns: { text: optionalString, is_error: t.optional(t.boolean), context: optionalString },
    ifItThrows: 'The result is withheld.',
  },
  approval: {
    doc: 'Before the user is asked about a call, and also when there is nobody to ask. For a host that a confined command wants, `name` is `network`.',
    payload: t.table('ApprovalEvent', call),
    returns: { allow: t.optional(t.boolean), block },
    ifItThrows: 'The user is asked.',
  },
  before_finish: {
    doc: 'The model has given its final reply. `continue` sends it more to do, at most five times a turn.',
    payload: t.table('BeforeFinishEvent', { reply: t.string }),
    returns: { continue: optionalString },
    ifItThrows: 'The turn ends.',
  },
  compact: {
    doc: 'Before `messages` are replaced by a summary.',
    payload: t.table('CompactEvent', { reason: t.oneOf(['auto', 'overflow', 'manual']), messages }),
    returns: { summary: optionalString, block },
    ifItThrows: 'The built-in summary is used.',
  },
  goal_check: {
    doc: 'The model claims that the goal is complete. It comes before `--verify`.',
    payload: t.table('GoalCheckEvent', { goal: shapes.goal, evidence: t.string }),
    returns: { block },
    ifItThrows: 'The goal pauses.',
  },
  key: {
    doc: 'A key was pressed in the chat, before the keymap sees it. A handler consumes the key by returning `take`, by waiting, or by returning an `action` to run in its place. Ctrl+C, pastes and keys typed at a dialog do not pass through it.',
    payload: t.table('KeyEvent', {
      key: t.described(t.string, 'A character as it was typed, or a name such as `space` or `ctrl+r`.'),
      text: t.optional(t.string, 'What the key would type.'),
      after_escape: t.optional(t.string, 'A character that came straight after Esc. Many terminals send Alt this way.'),
    }),
    returns: { take: t.optional(t.boolean), action: t.optional(t.oneOf(Object.keys(ACTIONS))) },
    ifItThrows: 'It is reported and turned off, as a slow handler is.',
  },
  session_start: {
    doc: 'A session was opened. `context` reaches the model as a notice with the next message, and again after a compaction.',
    payload: t.table('SessionStartEvent', { id: t.string, reason: t.oneOf(['new', 'resume', 'fork']) }),
    returns: { context: optionalString },
    onlyInforms: true,
    ifItThrows: REPORTED,
  },
  worktree_start: {
    doc: 'A [worktree](agents.md#worktrees) has been made, and nothing has run in it yet. `exec` and `fs` start there. What the handlers make is not merged.',
    payload: t.table('WorktreeStartEvent', {
      path: t.described(t.string, 'Its root.'),
      checkout: t.described(t.string, 'The root of the checkout that it is a copy of.'),
    }),
    ifItThrows: REPORTED,
  },
  session_end: {
    doc: 'A session is closing. Handlers get five seconds.',
    payload: t.table('SessionEndEvent', { id: t.string }),
    ifItThrows: REPORTED,
  },
  message: { doc: 'A message was added to the session.', payload: shapes.message, ifItThrows: REPORTED },
  turn_end: {
    doc: 'A turn is over. The fields are those of the `turn.end` event. During a goal it fires each time that the model stops, with the totals so far.',
    payload: t.table('TurnEndEvent', {
      status: t.oneOf(['done', 'failed', 'stopped']),
      reply: t.string,
      error: optionalString,
      turn: t.string,
      session: t.string,
      stop_reason: t.oneOf(STOP_REASONS),
      goal: t.optional(shapes.goal),
      usage: shapes.usage,
      steps: t.described(t.amount, 'Its requests, with those of sub-agents, compaction and Lua.'),
      ms: t.amount,
      changes: t.list(t.table('ChangedFile', { path: t.string, status: t.oneOf(['added', 'modified', 'deleted']) })),
      denied: t.list(t.table('DeniedCall', { ...call, reason: t.string, agent })),
      output: t.optional(t.json, 'With a schema: the reply as a value that fits it.'),
    }),
    ifItThrows: REPORTED,
  },
  status_change: {
    doc: 'The session started working, started waiting for an answer, or became idle. A session is also idle when it opens. It stays `running` through a whole goal, and while input is queued.',
    payload: t.table('StatusChangeEvent', {
      status: t.oneOf(['idle', 'running', 'waiting']),
      question: t.optional(t.string, 'When waiting: the title of the question.'),
      outcome: t.optional(t.oneOf(['done', 'failed', 'refused', 'stopped']), 'When idle: how the last input ended.'),
      ms: t.optional(t.amount, 'When idle: how long it was busy.'),
    }),
    ifItThrows: REPORTED,
  },
  goal_change: {
    doc: 'A goal was set, or its status changed.',
    payload: t.table('GoalChangeEvent', { goal: shapes.goal }),
    ifItThrows: REPORTED,
  },
}

export type EventName = keyof typeof EVENTS
