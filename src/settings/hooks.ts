// The events that a config can handle, and how the host fires them.

import type { Args, EventOf, Message, Reminder, Scope, Summary, ToolOutput, Usage } from '../core/types.ts'
import type { NamedCallback } from './callback.ts'

/** What each event gives its handlers, and which fields they may return. */
export interface HookEvents {
  input: [{ text: string }, { text?: string; block?: string }]
  turn_start: [{ text: string; system_prompt: string }, { system_prompt?: string; context?: string }]
  request: [
    { model: string; messages: readonly Message[]; agent?: string; purpose: string },
    { model?: string; messages?: Message[]; body?: Args },
  ]
  request_error: [
    {
      error: string
      kind: string
      attempt: number
      failures: number
      retry_in_ms?: number
      model: string
      agent?: string
    },
    { model?: string; models?: string[]; wait_ms?: number },
  ]
  step_end: [{ agent?: string; model?: string; usage?: Usage }, object]
  tool_call: [{ id: string; name: string; args: Args; agent?: string }, { args?: Args; block?: string; ask?: string }]
  tool_result: [
    { id: string; name: string; args: Args; text: string; is_error: boolean; agent?: string },
    { text?: string; is_error?: boolean; context?: string },
  ]
  approval: [{ id: string; name: string; args: Args }, { allow?: boolean; block?: string }]
  before_finish: [{ reply: string }, { continue?: string }]
  compact: [{ reason: string; messages: readonly Message[] }, { summary?: string; block?: string }]
  goal_check: [{ goal: Summary['goal']; evidence: string }, { block?: string }]
  key: [{ key: string; text?: string; after_escape?: string }, { take?: boolean; action?: string }]
  session_start: [{ id: string; reason: string }, { context?: string }]
  worktree_start: [{ path: string; checkout: string }, object]
  session_end: [{ id: string }, object]
  message: [Message, object]
  turn_end: [Omit<EventOf<'turn.end'>, 'type'>, object]
  status_change: [{ status: Summary['status']; question?: string; outcome?: string; ms?: number }, object]
  goal_change: [{ goal: Summary['goal'] }, object]
}

export type HookName = keyof HookEvents

export type HookedCall = HookEvents['approval'][0]

export interface Hooks {
  /** @param tool counts only the handlers that get this tool's calls */
  has(event: HookName, tool?: string): boolean
  /** The handlers one by one, for a caller that guards each. */
  each<Name extends HookName>(event: Name): NamedCallback<HookEvents[Name][0], HookEvents[Name][1]>[]
  /** Runs the handlers in order and returns the fields they changed. Rejects when one throws. */
  fire<Name extends HookName>(event: Name, payload: HookEvents[Name][0], scope: Scope): Promise<HookEvents[Name][1]>
  /** For imported hooks: whether they spare the user a question, which they may only if `mayAllow`. Throws if they refuse. */
  approves?(call: HookedCall, mayAllow: boolean, scope: Scope): Promise<boolean>
  /** For imported hooks, which change only what the model gets and so need not hold back live output. */
  afterCall?(call: HookedCall, output: ToolOutput, scope: Scope): Promise<ToolOutput>
  /** The variables that imported hooks have set so far. */
  exported?: NodeJS.ProcessEnv
  afterCompaction?(scope: Scope): Promise<Reminder[]>
}
