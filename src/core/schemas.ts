// The shapes that leave the process: in the session log, in events and over the gateway.
// Import types from types.ts instead of this file, which loads zod.
import * as z from 'zod'
import { CALL_ERROR_CAUSES, CALL_KINDS, DIFF_SCOPES, GOAL_STATUSES, MODES, STOP_REASONS } from './enums.ts'

const count = z.number().int().nonnegative()
const json = z.record(z.string(), z.unknown())
const providerData = json.optional().describe('Opaque. Sent back only to the model that made it.')

export const usage = z
  .object({
    input: count.describe('All input tokens, the cached ones among them.'),
    output: count,
    cached: count.describe('Input tokens read from the cache.'),
    cost: z.number().nullable().describe('US dollars, or null where a price is unknown.'),
    estimated: z.boolean().describe('The provider reported no usage, so Rille estimated it.'),
  })
  .meta({ id: 'Usage' })

export const goal = z
  .object({
    objective: z.string(),
    status: z.enum(GOAL_STATUSES).meta({ id: 'GoalStatus' }),
    token_budget: count.nullable(),
    tokens_used: count,
    tokens_cached: count.describe('The part of tokens_used that was read from the cache.'),
    provider_ms: count,
    evidence: z.string().nullable(),
    blocker: z.string().nullable(),
    reason: z.string().nullable().describe('Why the host stopped the goal.'),
    verify: z.string().nullable(),
    verified: z.boolean(),
  })
  .meta({ id: 'Goal' })

/** Not `nullable()`, which would make Goal itself nullable in the OpenAPI document. */
export const goalOrNull = z.union([goal, z.null()])

export const image = z.object({ media_type: z.string(), data: z.string().describe('Base64.') }).meta({ id: 'Image' })

export const notice = z
  .object({
    kind: z.string().describe('What it is about, such as environment, goal, job or files.'),
    job: z.string().optional().describe('The id of the job that it is about.'),
    text: z.string(),
  })
  .meta({ id: 'Notice' })

const notices = z.array(notice).optional().describe('What had changed by then. The model is sent these after the text.')

export const callDetails = z
  .object({
    kind: z.enum(CALL_KINDS),
    subject: z.string().describe('The command, path or pattern that says most about the call.'),
    path: z.string().optional().describe('The absolute path that it is about.'),
  })
  .meta({ id: 'CallDetails' })

export const part = z
  .object({
    type: z.enum(['text', 'reasoning', 'tool_call']),
    text: z.string().optional().describe('For text and reasoning.'),
    id: z.string().optional().describe('For a tool call: its id in tool_calls.'),
    provider_data: providerData,
  })
  .meta({ id: 'Part' })

export const toolCall = z
  .object({
    id: z.string(),
    name: z.string(),
    args: json,
    details: callDetails.optional(),
    invalid: z.string().optional().describe('Why the arguments could not be read. The call does not run.'),
    provider_data: providerData,
  })
  .meta({ id: 'ToolCall' })

export const userMessage = z
  .object({
    role: z.literal('user'),
    text: z.string().describe('What the model is sent.'),
    shown: z.string().optional().describe('What people see, where that differs from text.'),
    origin: z.enum(['shell', 'host']).optional().describe('Absent when the user wrote it.'),
    id: z.string().optional().describe('For a ! shortcut: the id of its tool.start.'),
    is_error: z.boolean().optional().describe('For a ! shortcut: whether it failed.'),
    hidden: z.boolean().optional().describe('Kept from the model.'),
    steer: z.boolean().optional().describe('It joined a turn that was under way.'),
    notices,
    images: z.array(image).optional(),
  })
  .meta({ id: 'UserMessage' })

export const assistantMessage = z
  .object({
    role: z.literal('assistant'),
    text: z.string(),
    reasoning: z.array(z.object({ text: z.string(), provider_data: providerData })).optional(),
    tool_calls: z.array(toolCall).optional(),
    parts: z.array(part).optional().describe('The pieces of the reply, in the order they came.'),
    model: z.string().optional(),
    usage: usage.optional(),
    cut_off: z.enum(['stopped', 'length', 'filtered']).optional(),
    provider_data: providerData,
  })
  .meta({ id: 'AssistantMessage' })

export const toolMessage = z
  .object({
    role: z.literal('tool'),
    id: z.string(),
    name: z.string(),
    text: z.string(),
    is_error: z.boolean(),
    cause: z
      .enum(CALL_ERROR_CAUSES)
      .optional()
      .describe('Why it is an error, unless the call itself failed. A skipped call never began.'),
    images: z.array(image).optional(),
    diff: z.string().optional().describe('The hunks of a unified diff, for people.'),
    job: z.string().optional().describe('The command had not finished, and went on as this job.'),
    ms: count.optional(),
    notices,
  })
  .meta({ id: 'ToolMessage' })

export const message = z
  .discriminatedUnion('role', [userMessage, assistantMessage, toolMessage])
  .meta({ id: 'Message' })

export const summary = z
  .object({
    id: z.string(),
    project: z.string(),
    cwd: z.string(),
    title: z.string(),
    status: z.enum(['idle', 'running', 'waiting']),
    model: z.string().nullable(),
    mode: z.enum(MODES).nullable().describe('Null unless the session is open.'),
    usage,
    goal: goalOrNull,
    message_count: count,
    created_at: z.string(),
    updated_at: z.string(),
    // Only lists of sessions and gateways add these.
    needs: z
      .string()
      .optional()
      .describe('Why it needs the user: a question, or work that ended unfinished and that nobody has seen to.'),
    branch: z.string().optional().describe('The branch that its directory is on now.'),
    detached: z.boolean().optional().describe('It is a chat to which no terminal is attached.'),
    open_in: z
      .enum(['gateway', 'terminal', 'program'])
      .optional()
      .describe('Where it is open: in this gateway, in a chat, or in another Rille that a program runs.'),
    view_only: z
      .boolean()
      .optional()
      .describe('Another Rille has it open and has not shared it, so it takes no input.'),
    waiting_for: z.string().optional().describe('The title of the first question that is open.'),
    failure: z.string().optional().describe('While it is open: why its last turn failed, if it did.'),
    held: count.optional().describe('How many inputs wait for /queue send, if any do.'),
    follows: z.array(z.string()).optional().describe('The ids of the sessions that its chat had open before it.'),
  })
  .meta({ id: 'Summary' })

export const lines = z
  .array(
    z.array(
      z
        .object({
          text: z.string().describe('Plain text, never markup.'),
          style: z.string().optional().describe('Theme roles and theme words, separated by spaces.'),
        })
        .meta({ id: 'Span' }),
    ),
  )
  .describe('What Lua has drawn. Each line is a list of spans.')

export const pluginWindow = z
  .object({
    id: z.string(),
    title: z.string(),
    lines,
    keys: z.array(z.object({ key: z.string(), description: z.string().optional() }).meta({ id: 'WindowKey' })),
    ids: z.array(z.string()).optional().describe('What each line stands for. The cursor stays on its id.'),
    line: count.optional().describe('The line to move the cursor to, from 1.'),
    markdown: z.boolean().optional().describe('The text of its lines is Markdown.'),
    passive: z.boolean().optional().describe('It is only read, so a question goes in front of it.'),
  })
  .meta({ id: 'Window' })

export const question = z
  .object({
    id: z.string(),
    kind: z.enum(['approval', 'confirm', 'select', 'input']),
    title: z.string(),
    detail: z.string().optional(),
    diff: z.string().optional(),
    options: z.array(z.object({ value: z.string(), label: z.string(), hint: z.string().optional() })).optional(),
    initial: z.string().optional().describe('The starting text, or the option to start on.'),
    secret: z.boolean().optional(),
    multi: z.boolean().optional().describe('Several options may be chosen.'),
    has_preview: z.boolean().optional().describe('Each option has a preview, which can be asked for.'),
    deliberate: z.boolean().optional().describe('It comes unasked, so no stray key or tap should answer it.'),
    rules: z.array(z.string()).optional().describe('For an approval: the rules that a lasting yes would add.'),
    tool_call: toolCall.optional(),
    agent: z.string().optional().describe('The id of the sub-agent that asks, if one does.'),
  })
  .meta({ id: 'Question' })

export const suggestion = z
  .object({
    value: z.string().describe('The text to put in the draft.'),
    label: z.string(),
    hint: z.string().optional(),
    usage: z.string().optional().describe('For a command: the arguments that it takes.'),
  })
  .meta({ id: 'Suggestion' })

export const answer = z
  .object({
    value: z.string().nullable().describe("An option's value, the text asked for, or null to dismiss."),
    values: z.array(z.string()).optional().describe('Where several options may be chosen: all of them.'),
    reason: z.string().optional().describe('With a refused approval: what to tell the model.'),
    rules: z.array(z.string()).optional().describe('With a lasting yes: the rules to add, in place of those offered.'),
  })
  .meta({ id: 'Answer' })

/** `turn.start` is `TurnStartEvent` in the OpenAPI document. */
const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z
    .object({ type: z.literal(type), ...shape })
    .meta({ id: `${type.replace(/(?:^|\.)(.)/g, (_, first: string) => first.toUpperCase())}Event` })

const client = z.string().optional().describe('The `client` that sent it, if it named one.')

export const queued = z
  .object({
    turn: z.string(),
    text: z.string(),
    steer: z.boolean().optional().describe("It will join the running turn, with that turn's next request."),
    client,
  })
  .meta({ id: 'Queued' })

export const changedFile = z
  .object({
    path: z.string().describe("Relative to the checkout's root when inside it."),
    status: z.enum(['added', 'modified', 'deleted']),
  })
  .meta({ id: 'ChangedFile' })

export const shownDiff = z
  .object({
    path: changedFile.shape.path,
    status: z.enum(['added', 'modified', 'deleted', 'renamed']),
    from: z.string().optional().describe('Where a renamed file was.'),
    diff: z.string().describe('The hunks of a unified diff.'),
    remarks: z.array(z.string()).describe('What the hunks do not say, such as that it is a binary file.'),
    digest: z.string().describe('Names exactly these changes, for a revert.'),
  })
  .meta({ id: 'FileDiff' })

export const deniedCall = z
  .object({
    id: z.string(),
    name: z.string(),
    args: json,
    reason: z.string(),
    agent: z.string().optional().describe('The id of the sub-agent that made it, if one did.'),
  })
  .meta({ id: 'DeniedCall' })

const entry = count.optional().describe("Its id in the session's log, if it is kept there.")

/** What any agent does, the main one or a sub-agent. */
export const agentEvent = z.discriminatedUnion('type', [
  event('turn.start', { turn: z.string(), text: z.string() }),
  event('turn.end', {
    turn: z.string(),
    status: z.enum(['done', 'failed', 'refused', 'stopped']),
    error: z.string().optional(),
    reply: z.string().describe("The model's last words in this turn, or the evidence for a goal that it completed."),
    goal: goalOrNull,
    // Optional, because older logs lack them and a sub-agent's end has only `stop_reason` and `ms`.
    session: z.string().optional().describe("The session's id."),
    stop_reason: z.enum(STOP_REASONS).meta({ id: 'StopReason' }).optional(),
    usage: usage.optional(),
    steps: count.optional().describe('Its requests, with those of sub-agents, compaction and Lua.'),
    ms: count.optional().describe('How long it worked.'),
    changes: z.array(changedFile).optional(),
    denied: z.array(deniedCall).optional().describe('The calls that a rule, a handler or the user did not allow.'),
    output: z.unknown().optional().describe('With a schema: the reply as a value that fits it.'),
    entry,
  }),
  event('text.delta', { text: z.string() }),
  event('reasoning.delta', { text: z.string() }),
  event('message', { message }),
  event('tool.start', { id: z.string(), name: z.string(), args: json, details: callDetails.optional() }),
  event('tool.output', { id: z.string(), text: z.string() }),
  event('retry', { attempt: count, attempts: count, delay_ms: count, reason: z.string(), entry }),
  event('progress', { text: z.string().nullable() }),
  event('notice', { level: z.enum(['info', 'warning', 'error']), text: z.string(), entry }),
])

export const sessionUpdated = event('session.updated', { session: summary })

export const sessionEvent = z.discriminatedUnion('type', [
  ...agentEvent.options,
  event('agent.event', {
    agent: z.string().describe("The sub-agent's id."),
    name: z.string().optional().describe('Its kind and its number in the session, as "explore 2".'),
    call: z.string().optional().describe('The id of the tool call that started it.'),
    event: agentEvent,
  }),
  event('report', { title: z.string(), text: z.string() }),
  event('question', { question }),
  event('question.closed', { id: z.string() }),
  event('queue', { items: z.array(queued), held: z.boolean() }),
  event('input.returned', { text: z.string(), images: z.array(image).optional(), client }),
  event('review.requested', { scope: z.enum(DIFF_SCOPES), client: z.string() }),
  event('goal.changed', { goal: goalOrNull }),
  sessionUpdated,
  event('transcript.reset', {}),
  event('widget', {
    key: z.string(),
    place: z.enum(['above', 'side']),
    lines: lines.describe('No lines means that it is gone.'),
  }),
  event('window', { window: pluginWindow }),
  event('window.closed', { id: z.string() }),
  event('call.drawn', {
    message: count.describe('How many messages come before the reply that made the call.'),
    call: count.describe("How many of that reply's calls come before it."),
    lines: lines
      .optional()
      .describe("A renderer's lines, to show in place of the result. Absent, the result is shown."),
  }),
])
