// Tables that the host hands to Lua, declared for the stubs and for checking those that come back.
import type { Effects } from '../../core/effects.ts'
import { CALL_ERROR_CAUSES, GOAL_STATUSES, MODES } from '../../core/enums.ts'
import { hostNameOf } from '../../policy/hosts.ts'
import { REBUILD_CAUSES } from '../../store/records.ts'
import { resolvePath } from '../../system/paths.ts'
import * as t from './types.ts'

const optionalString = t.optional(t.string)
const anyTable = t.map(t.json)

export const usage = t.table('Usage', {
  input: t.amount,
  output: t.amount,
  cached: t.amount,
  cost: t.optional(t.amount, 'US dollars; nil where a price is unknown.'),
  estimated: t.boolean,
})

export const goal = t.table('Goal', {
  objective: t.string,
  status: t.oneOf(GOAL_STATUSES),
  token_budget: t.optional(t.amount),
  tokens_used: t.amount,
  tokens_cached: t.amount,
  provider_ms: t.amount,
  evidence: optionalString,
  blocker: optionalString,
  reason: optionalString,
  verify: optionalString,
  verified: t.boolean,
})

const toolCall = t.table('ToolCall', {
  id: t.string,
  name: t.string,
  args: anyTable,
  details: t.optional(anyTable),
  invalid: optionalString,
  provider_data: t.optional(t.json),
})

const notice = t.table('Notice', { kind: t.string, text: t.string, job: optionalString })

const rebuild = t.table('CacheRebuild', { at: t.string, cause: t.oneOf(REBUILD_CAUSES), usage })

export const message = t.table('Message', {
  role: t.oneOf(['user', 'assistant', 'tool']),
  text: t.string,
  tool_calls: t.optional(t.list(toolCall), 'assistant'),
  parts: t.optional(t.list(anyTable), 'assistant: its pieces in order. Changes to the other fields outrank it.'),
  reasoning: t.optional(t.list(anyTable), 'assistant'),
  model: t.optional(t.string, 'assistant'),
  usage: t.optional(anyTable, 'assistant'),
  cut_off: t.optional(t.string, 'assistant'),
  provider_data: t.optional(t.json, 'assistant'),
  id: t.optional(t.string, 'tool: the call that it answers'),
  name: t.optional(t.string, 'tool'),
  is_error: t.optional(t.boolean, 'tool'),
  cause: t.optional(t.oneOf(CALL_ERROR_CAUSES), 'tool: why it is an error, unless the call itself failed'),
  diff: t.optional(t.string, 'tool'),
  ms: t.optional(t.amount, 'tool'),
  job: t.optional(t.string, 'tool: the job that its command became'),
  images: t.optional(t.list(anyTable), 'user and tool'),
  notices: t.optional(t.list(notice), 'user and tool: what the model is told after the text'),
  steer: t.optional(t.boolean, 'user: it joined a turn that was under way'),
  shown: t.optional(t.string, 'user: what people see, where that differs from text'),
  origin: t.optional(t.oneOf(['shell', 'host']), 'user: nil when the user wrote it'),
  hidden: t.optional(t.boolean, 'user: kept from the model'),
})

export const session = t.table('Session', {
  id: t.string,
  project: t.string,
  branch: optionalString,
  cwd: t.string,
  title: t.string,
  status: t.oneOf(['idle', 'running', 'waiting']),
  model: optionalString,
  mode: t.oneOf(MODES),
  usage,
  goal: t.optional(goal),
  context_tokens: t.described(t.amount, 'About the size of the next request.'),
  context_window: t.optional(t.amount),
  message_count: t.amount,
  created_at: t.string,
  updated_at: t.string,
  messages: t.optional(t.list(message), 'From get_session only: what the model is sent.'),
  cache_rebuilds: t.optional(
    t.list(rebuild),
    "From get_session only: the requests that the provider's cache could not serve.",
  ),
})

export const listedSession = t.table('ListedSession', {
  id: t.string,
  project: t.string,
  cwd: t.string,
  title: t.string,
  status: t.oneOf(['idle', 'running', 'waiting']),
  needs: t.optional(t.string, 'Why it needs the user, if it does.'),
  waiting_for: t.optional(t.string, 'The title of its first open question.'),
  open_in: t.optional(t.string, 'Nil once it is closed.'),
  detached: t.optional(t.boolean, 'It is a chat with no terminal.'),
  view_only: t.optional(t.boolean, 'Another Rille runs it, and has not shared it with browsers.'),
  branch: t.optional(t.string, 'From `sessions.list` only.'),
  worktree: t.optional(t.string, 'From `sessions.list` only: its name for `--worktree`.'),
  checkout: t.optional(t.string, "From `sessions.list` only: the root of its repository's main checkout."),
  model: optionalString,
  mode: t.optional(t.oneOf(MODES)),
  usage,
  goal: t.optional(goal),
  message_count: t.amount,
  created_at: t.string,
  updated_at: t.string,
})

export const skill = t.table('Skill', { name: t.string, description: t.string, path: t.string, scope: t.string })

export const touches = t.table('Touches', {
  read: t.optional(t.list(t.text), 'Paths of files or folders.'),
  write: t.optional(t.list(t.text)),
  hosts: t.optional(t.list(t.text), 'Each is a host, `host:port` or a URL. Rules name it as `TOOL:host`.'),
})

export function effectsOf({ read, write, hosts }: ReturnType<typeof touches.check>, cwd: string): Effects {
  const paths = (given?: string[]) => (given?.length ? given.map((path) => resolvePath(cwd, path)) : undefined)
  return { reads: paths(read), writes: paths(write), hosts: hosts?.length ? hosts.map(hostNameOf) : undefined }
}
