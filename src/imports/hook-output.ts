// What a hook's exit status and output mean.

import { fromJson, isObject } from '../core/json.ts'
import { headAndTail } from '../core/text.ts'
import type { Args } from '../core/types.ts'
import type { Hook, HookEvent } from './entry.ts'

export interface HookResult {
  block?: string
  ask?: string
  allow?: boolean
  input?: Args
  context?: string
  /** What the model gets in place of the tool's result. */
  result?: string
  /** For the user, and not the model. */
  message?: string
  /** The whole turn is to end, for this reason. */
  stop?: string
}

const MAX_CHARS = 10_000
const DECIDES = /"(permissionDecision|decision|behavior)"\s*:\s*"(deny|block|ask)"|"continue"\s*:\s*false/

const READ_KEYS = /^(continue|stopReason|suppressOutput|decision|reason|systemMessage|hookSpecificOutput)$/
const READ_SPECIFIC_KEYS =
  /^(hookEventName|additionalContext|permissionDecision(Reason)?|updated(Input|(MCP)?ToolOutput)|decision|suppressOriginalPrompt)$/
const READ_REQUEST_KEYS = /^(behavior|updatedInput|message|interrupt)$/

/** The keys of a hook's JSON that have no effect here. */
export function unreadKeys(stdout: string): string[] {
  const json: Args = Object(fromJson(stdout))
  const specific: Args = Object(json.hookSpecificOutput)
  const others = (part: unknown, read: RegExp): string[] =>
    isObject(part) ? Object.keys(part).filter((key) => !read.test(key)) : []
  return [
    ...others(json, READ_KEYS),
    ...others(specific, READ_SPECIFIC_KEYS),
    ...others(specific.decision, READ_REQUEST_KEYS),
  ]
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value.trim() ? headAndTail(value.trim(), MAX_CHARS) : undefined

export interface Ended {
  code: number
  stdout: string
  stderr: string
}

/** The text of a result, in the shapes that `resultFields` gives. */
function resultText(result: unknown): string {
  if (Array.isArray(result)) return result.map(resultText).join('\n')
  if (!isObject(result)) return String(result)
  if ('stdout' in result) return [result.stdout, result.stderr].filter(Boolean).join('\n')
  const inner = result.text ?? result.content ?? result.file
  return inner === undefined ? JSON.stringify(result) : resultText(inner)
}

/**
 * JSON counts on every status, but cannot undo the block of status 2. Throws if what looks like a decision is no JSON.
 * @param name how to speak of the hook if it gives no reason
 */
export function readOutput({ event, onFailure }: Hook, { code, stdout, stderr }: Ended, name: string): HookResult {
  const json = fromJson(stdout)
  if (isObject(json)) return readJson(event, json, code === 2, textOf(stderr), name)
  if (code === 2) return readJson(event, {}, true, textOf(stderr), name)
  const isGarbled = event !== 'SessionStart' && /^\s*\{/m.test(stdout) && DECIDES.test(stdout)
  if (isGarbled || (onFailure === 'block' && /^\{.*\}$/s.test(stdout.trim())))
    throw new Error('its output is not one JSON object')
  return code === 0 && (event === 'SessionStart' || event === 'UserPromptSubmit') ? { context: textOf(stdout) } : {}
}

function readJson(
  event: HookEvent,
  json: Args,
  mustBlock: boolean,
  stderr: string | undefined,
  name: string,
): HookResult {
  const specific: Args = Object(json.hookSpecificOutput)
  const request: Args = Object(specific.decision)
  const decision = specific.permissionDecision ?? request.behavior ?? json.decision
  const reason = textOf(specific.permissionDecisionReason ?? request.message ?? json.reason)
  const input = specific.updatedInput ?? request.updatedInput
  const stops = json.continue === false || (decision === 'deny' && request.interrupt === true)
  const denies = decision === 'deny' || decision === 'block'
  const allows = decision === 'allow' || decision === 'approve'
  // A no counts in any spelling, and a yes only in its event's own.
  const grants =
    event === 'PermissionRequest'
      ? request.behavior === 'allow'
      : specific.permissionDecision === 'allow' || json.decision === 'approve'
  // Such as `defer`, after which Claude Code does not run the call either.
  const isUnknown = Boolean(specific.permissionDecision) && !denies && !allows
  // The reason for a yes does not explain a no.
  const why = denies ? (reason ?? (mustBlock ? stderr : undefined)) : (stderr ?? (allows ? undefined : reason))
  const result = specific.updatedToolOutput ?? specific.updatedMCPToolOutput ?? undefined
  return {
    block: denies || mustBlock ? (why ?? `${name} said no`) : undefined,
    ask:
      decision === 'ask'
        ? (reason ?? `${name} asks`)
        : isUnknown
          ? `${name} answered ${textOf(JSON.stringify(decision))}`
          : undefined,
    allow: allows && grants && !mustBlock,
    input: input && typeof input === 'object' ? (input as Args) : undefined,
    context: textOf(specific.additionalContext),
    result: result === undefined ? undefined : resultText(result) || '(no output)',
    message: textOf(json.systemMessage),
    stop: stops ? (textOf(json.stopReason) ?? reason ?? `${name} ended the turn`) : undefined,
  }
}

/** What several hooks said. A no from one outweighs a yes from another, which the caller sees to. */
export function combined(all: HookResult[]): HookResult {
  const joined = (key: 'block' | 'ask' | 'context' | 'message' | 'stop'): string | undefined =>
    all.flatMap((said) => said[key] ?? []).join('\n\n') || undefined
  return {
    block: joined('block'),
    ask: joined('ask'),
    context: joined('context'),
    message: joined('message'),
    stop: joined('stop'),
    allow: all.some(({ allow }) => allow),
    input: all.findLast(({ input }) => input)?.input,
    result: all.findLast(({ result }) => result)?.result,
  }
}
