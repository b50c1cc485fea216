import type { Context } from '../context/discover.ts'
import { HandlersFailed, messageOf } from '../core/errors.ts'
import type { Args, DeniedCall, Notice, Scope, ToolCall, ToolMessage, Usage, UserMessage } from '../core/types.ts'
import type { Key, Model } from '../models/resolve.ts'
import type { HookEvents, HookName, Hooks } from '../settings/hooks.ts'
import type { Settings, Touches } from '../settings/settings.ts'
import type { Tool } from '../tools/tool.ts'
import type { Worktree } from '../worktrees/worktree.ts'
import type { Agent } from './agent.ts'
import type { RepetitionGuard } from './repetition.ts'

/** Thrown at work that its supervisor does not let start. It ends the turn, and is no failure. */
export class Halted extends Error {}

/** All that the loop knows of goals. */
export interface Supervisor {
  /** The turn works on a goal's behalf. */
  hasGoal: boolean
  /** Called before each request and each tool call. Throws `Halted` to keep it from starting. */
  admit(what: 'request' | 'call'): void
  charge(usage: Usage | undefined, ms: number): void
  noteResult(call: ToolCall, result: ToolMessage): void
  noteStep(): void
  /** What the main agent is offered and told on its account. */
  tools: readonly Tool[]
  notice(): Notice | undefined
}

/** Counts what any agent does towards the result of the turn that it is part of. */
export interface Meter {
  /** Under a cap, each of these three throws to keep a request from starting. */
  admitModel?(model: Model): Promise<void>
  admitAttempt?(): void
  /** Called once for each request, however often it is retried. */
  countStep(): void
  charge(usage: Usage): void
  noteDenied(call: DeniedCall): void
  noteOutput(value: unknown): void
}

/** A call whose tool is running, and may ask the policy for more. Each method throws why it may not. */
export interface RunningCall {
  authorize(touches: Touches, signal: AbortSignal): Promise<void>
  /** Judges a URL's host, and then its addresses. Gives those that may be connected to, unless only a proxy knows them. */
  admitUrl(url: string, signal: AbortSignal): Promise<string[] | undefined>
  /** Tells of something that happened on the way, such as a merge. False if the call has ended. */
  addToResult(text: string, diff?: string): boolean
}

/** An agent, and all that stays fixed from a user's message to the final reply. Nested work gets a deeper copy. */
export interface Turn extends Scope {
  agent: Agent
  settings: Settings
  context: Context
  /** Set if the context's project is a sub-agent's worktree. */
  worktree?: Worktree
  systemPrompt: string
  supervisor: Supervisor
  meter: Meter
  /** What this agent's final reply has to fit. */
  schema?: Args
  repetition?: RepetitionGuard
  /** By provider name, so that a key function runs once a turn. */
  keys: Map<string, Key>
  /** Who its approvals say is asking, if not its agent. */
  asker?: string
  /** The tool call that this work is part of. */
  call?: string
  running?: RunningCall
  /** Reports on nested work, under that call. */
  onOutput(text: string): void
  /** Gives `add` the next message that was sent to steer the turn. False if none is waiting. */
  takeSteering?(add: (message: UserMessage) => Promise<void>): Promise<boolean>
}

export const isTurn = (scope: Scope): scope is Turn => 'agent' in scope

/** The directory of the agent that some work is for, if it is any agent's. */
export const cwdOf = (scope: Scope): string | undefined => (isTurn(scope) ? scope.agent.cwd : undefined)

export function runningCall(scope: Scope): RunningCall {
  if (isTurn(scope) && scope.running) return scope.running
  throw new Error("Only a tool's run function can ask the policy for leave.")
}

/** How Lua's events name the agent. */
export const agentName = ({ agent }: Turn): string | undefined => (agent.id === agent.main.id ? undefined : agent.id)

/** The error for a call that is not allowed. The turn's result lists it. */
export function denial(turn: Turn, { id, name, args }: ToolCall, reason: string): Error {
  turn.meter.noteDenied({ id, name, args, reason, agent: agentName(turn) })
  return new Error(reason)
}

export const modelOf = ({ agent, settings }: Turn): string | undefined => agent.options.model ?? settings.model

/** Fires an event whose handlers' failure is only reported. */
export async function fireAndReport<Name extends HookName>(
  hooks: Hooks,
  event: Name,
  payload: HookEvents[Name][0],
  scope: Scope,
  report: (text: string) => void,
): Promise<HookEvents[Name][1]> {
  if (!hooks.has(event)) return {}
  try {
    return await hooks.fire(event, payload, scope)
  } catch (error) {
    if (!scope.signal.aborted)
      report(`${/^[aeiou]/.test(event) ? 'An' : 'A'} ${event} handler failed: ${messageOf(error)}`)
    return error instanceof HandlersFailed ? error.changes : {}
  }
}

/** Fires one of the events that Lua gets for the main agent alone. */
export async function fireForMain<Name extends HookName>(
  turn: Turn,
  event: Name,
  payload: HookEvents[Name][0],
): Promise<HookEvents[Name][1]> {
  const { agent, settings } = turn
  return agent.isMain ? fireAndReport(settings.hooks, event, payload, turn, (text) => agent.notify('error', text)) : {}
}
