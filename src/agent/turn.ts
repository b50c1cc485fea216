import type { Context } from '../context/discover.ts'
import type { Effects } from '../core/effects.ts'
import { HandlersFailed, messageOf } from '../core/errors.ts'
import type { Args, DeniedCall, Reminder, Scope, ToolCall, ToolMessage, Usage, UserMessage } from '../core/types.ts'
import type { Key, Model } from '../models/resolve.ts'
import type { HookEvents, HookName, Hooks } from '../settings/hooks.ts'
import type { Settings } from '../settings/settings.ts'
import type { Tool } from '../tools/tool.ts'
import type { Worktree } from '../worktrees/worktree.ts'
import type { Agent } from './agent.ts'
import type { BackgroundTasks } from './delegate/background.ts'
import type { RepetitionGuard } from './repetition.ts'

/** Thrown at work that the goal does not let start. It ends the turn, and is no failure. */
export class Halted extends Error {}

/** Thrown at a call that a rule, a handler or the user does not allow. */
export class Denied extends Error {}

/** What counts or limits a turn's spending. Each method but `charge` may throw, to keep the work from starting. */
export interface Budget {
  check?(work: 'request' | 'call'): void
  checkModel?(model: Model): Promise<void>
  /** Whether `check` would refuse a request. */
  isSpent?(): boolean
  /** What a model should know of how much is left. */
  reminder?(): Reminder | undefined
  /** Called once for each request, however often it is retried. */
  countStep?(): void
  /** Called after each attempt at a request, a failed one too. */
  charge(usage: Usage | undefined, ms: number): void
}

/** All that the loop knows of goals. */
export interface TurnGoal extends Budget {
  /** The turn works on a goal's behalf. */
  isActive: boolean
  noteResult(call: ToolCall, result: ToolMessage): void
  noteStep(): void
  /** What the main agent is offered and told on its account. */
  tools: readonly Tool[]
  reminder(): Reminder | undefined
}

/** A call whose tool is running, and may ask the policy for more. Each method throws why it may not. */
export interface RunningCall {
  readonly call: ToolCall
  /** Set once it has asked the user something. */
  answered?: true
  authorize(effects: Effects, signal: AbortSignal): Promise<void>
  /** Judges a URL's host, and then its addresses. Gives those that may be connected to, unless only a proxy knows them. */
  authorizeUrl(url: string, signal: AbortSignal): Promise<string[] | undefined>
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
  goal: TurnGoal
  caps?: Budget
  /** Gathers what `turn.end` reports. */
  stats: Budget & { noteDenied(call: DeniedCall): void }
  /** What this agent's final reply has to fit. */
  schema?: Args
  repetition?: RepetitionGuard
  background?: BackgroundTasks
  /** The model that a `request_error` handler has chosen for the rest of this agent's turn. */
  fallbackModel?: string
  /** By provider name, so that a key function runs once a turn. */
  keys: Map<string, Key>
  /** Who its approvals say is asking, if not its agent. */
  asker?: string
  /** The tool call that this work is part of. */
  call?: string
  running?: RunningCall
  /** A `tool_result` handler will see the result of that call, or of one that it is nested in. */
  isReviewed?: boolean
  /** Reports on nested work, under that call. */
  onOutput(text: string): void
  /** Gives `add` the next message that was sent to steer the turn. False if none is waiting. */
  takeSteering?(add: (message: UserMessage) => Promise<void>): Promise<boolean>
  /** Waits until there is such a message. */
  whenSteered?(signal: AbortSignal): Promise<void>
}

export const budgetsOf = ({ goal, caps, stats }: Turn): Budget[] => (caps ? [caps, stats, goal] : [stats, goal])

export function checkBudgets(turn: Turn, work: 'request' | 'call'): void {
  for (const budget of budgetsOf(turn)) budget.check?.(work)
}

export const isTurn = (scope: Scope): scope is Turn => 'agent' in scope

/** The directory of the agent that some work is for, if it is any agent's. */
export const cwdOf = (scope: Scope): string | undefined => (isTurn(scope) ? scope.agent.cwd : undefined)

export function runningCall(scope: Scope): RunningCall {
  if (isTurn(scope) && scope.running) return scope.running
  throw new Error("Only a tool's run function can ask for permission.")
}

/** How Lua's events name the agent. */
export const agentName = ({ agent }: Turn): string | undefined => (agent.id === agent.main.id ? undefined : agent.id)

/** The error for a call that is not allowed. The turn's result lists it. */
export function denial(turn: Turn, { id, name, args }: ToolCall, reason: string): Error {
  turn.stats.noteDenied({ id, name, args, reason, agent: agentName(turn) })
  return new Denied(reason)
}

export const modelOf = (turn: Pick<Turn, 'agent' | 'settings' | 'fallbackModel'>): string | undefined =>
  turn.fallbackModel ?? turn.agent.options.model ?? turn.settings.model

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

type Fire = <Name extends HookName>(
  turn: Turn,
  event: Name,
  payload: HookEvents[Name][0],
) => Promise<HookEvents[Name][1]>

/** Fires an event of any agent's. A handler's failure is shown in the main agent's transcript. */
export const fire: Fire = (turn, event, payload) =>
  fireAndReport(turn.settings.hooks, event, payload, turn, (text) => turn.agent.main.notify('error', text))

/** Fires one of the events that Lua gets for the main agent alone. */
export const fireForMain: Fire = async (turn, event, payload) => (turn.agent.isMain ? fire(turn, event, payload) : {})
