// What readers need of each record. Not zod, which would cost every resume its loading time.

import { isObject } from '../core/json.ts'
import { isEntry, type Stamped } from './records.ts'

type Check = (value: unknown) => boolean

const string: Check = (value) => typeof value === 'string'
const number: Check = (value) => typeof value === 'number'
const boolean: Check = (value) => typeof value === 'boolean'
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value)
const nullable =
  (check: Check): Check =>
  (value) =>
    value === null || check(value)
const list =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check)

function object(fields: Record<string, Check>): Check {
  const checks = Object.entries(fields)
  return (value) => isObject(value) && checks.every(([name, check]) => check(value[name]))
}

/** An object whose fields depend on its `key`. One of a kind that is not listed passes, and readers skip it. */
function oneOf(key: string, kinds: Record<string, Record<string, Check>>): Check {
  const checks = new Map<unknown, Check>(Object.entries(kinds).map(([kind, fields]) => [kind, object(fields)]))
  return (value) => isObject(value) && string(value[key]) && (checks.get(value[key])?.(value) ?? true)
}

const text = optional(string)
const usage = object({ input: number, output: number, cached: number, cost: nullable(number) })
const images = optional(list(object({ media_type: string, data: string })))
const notices = optional(list(object({ kind: string, text: string })))
const seen = { path: string, digest: string }
const goal = object({ objective: string, status: string, token_budget: nullable(number), tokens_used: number })
const site = object({
  name: string,
  cwd: string,
  root: string,
  mainRoot: string,
  remotes: list(object({ name: string, address: string })),
})
const details = optional(object({ kind: string, subject: string }))

const files = list(object({ path: string, before: nullable(string), after: nullable(string) }))
const sides = { before: nullable(string), after: nullable(string) }
const moved = list(object({ name: string, ...sides }))
const git = optional(list(object({ path: string, refs: moved, index: moved, files: moved, tip: object(sides) })))
const restore = {
  restore: string,
  by: string,
  text,
  root: string,
  files,
  git,
  index: optional(list(object({ path: string, before: list(string), after: list(string) }))),
}

const message = oneOf('role', {
  user: { text: string, shown: text, images, notices },
  tool: { text: string, id: string, name: string, diff: text, images, notices },
  assistant: {
    text: string,
    model: text,
    usage: optional(usage),
    tool_calls: optional(list(object({ id: string, name: string, args: isObject, details }))),
    reasoning: optional(list(object({ text: string }))),
    parts: optional(list(object({ type: string, text }))),
  },
})

const body = oneOf('type', {
  turn: { text: string },
  message: {
    message: (value) => message(value) && /^(user|tool|assistant)$/.test(Object(value).role),
    seen: optional(object(seen)),
    instructions: optional(list(string)),
  },
  seen,
  watch: { watch: string, root: string, snapshot: text },
  changes: {
    files,
    git,
    unwatched: optional(list(string)),
    heads: optional(list(object({ path: string, before: string, after: string }))),
    stashes: optional(list(object({ path: string, before: list(string) }))),
  },
  compaction: { text: string, kept: number, notices },
  trim: { cause: string, results: list(object({ of: number, text: string })) },
  spawn: { child: string, name: text, task: text },
  event: {
    event: oneOf('type', {
      notice: { level: string, text: string },
      retry: { reason: string, delay_ms: number },
      'turn.end': { status: string, error: text },
    }),
  },
  restoring: restore,
  restored: restore,
  session: { site },
  site: { site },
  name: { name: string },
  usage: { usage },
  goal: { goal },
  state: { key: string },
  choices: { model: text, options: optional(isObject) },
  queued: {
    turn: string,
    input: object({
      text: string,
      attachment: text,
      images,
      schema: optional(isObject),
      client: text,
      generated: optional(boolean),
    }),
  },
  dequeued: { turn: string },
})

const links = object({ id: number, parent: nullable(number), agent: string })
const move = object({ head: nullable(number) })

export function isWholeRecord(value: unknown, version: number): value is Stamped {
  if (!body(value)) return false
  const record = value as Stamped
  if (version === 1) return true
  return isEntry(record) ? links(record) : !['undo', 'redo', 'rewind'].includes(record.type) || move(record)
}

export const isSiteList = list(site)

export const isWholeIndex = object({
  summary: object({
    id: string,
    cwd: string,
    title: string,
    usage,
    goal: nullable(goal),
    message_count: number,
    updated_at: string,
  }),
  locations: isSiteList,
  queue: list(object({ turn: string, text: string })),
})
