// Fires Claude Code's hooks at Rille's events, beside the Lua handlers.

import { HandlersFailed } from '../core/errors.ts'
import type { Args, Scope } from '../core/types.ts'
import type { HookEvents as Events, HookedCall, HookName, Hooks } from '../settings/hooks.ts'
import type { Settings } from '../settings/settings.ts'
import type { Hook, HookEvent } from './entry.ts'
import { resultFields, runsFor } from './hook-calls.ts'
import type { HookResult } from './hook-output.ts'
import { type HookHost, type HookRun, HookRunner } from './hook-runner.ts'
import { matches } from './read-hooks.ts'
import { ownArgs, theirInput } from './tool-names.ts'

type Handlers = { [Name in HookName]?: (payload: Events[Name][0], scope: Scope) => Promise<Events[Name][1]> }

const FIRED_AT: Partial<Record<HookName, HookEvent>> = {
  tool_call: 'PreToolUse',
  input: 'UserPromptSubmit',
  before_finish: 'Stop',
  compact: 'PreCompact',
  session_start: 'SessionStart',
  session_end: 'SessionEnd',
}

const joined = (...texts: (string | undefined)[]): string | undefined => texts.filter(Boolean).join('\n\n') || undefined

/** It lasts as long as the session, while the hooks themselves change with each reload. */
export class HookEvents {
  private readonly runner: HookRunner
  private hasStarted = false
  /** The turns that a Stop hook has continued. */
  private readonly continued = new WeakSet<Scope>()
  /** By id, the calls that a PreToolUse hook has allowed, each with the input that it saw or gave. */
  private readonly allowed = new Map<string, string>()

  constructor(private readonly host: HookHost) {
    this.runner = new HookRunner(host)
  }

  around(lua: Hooks, hooks: Hook[], { env = {} }: Settings, root: string): Hooks {
    const { runner, host, allowed, continued } = this
    const of = (event: HookEvent | undefined): Hook[] => hooks.filter((hook) => hook.event === event)
    const inputOf = ({ name, args }: HookedCall, scope: Scope): Args =>
      theirInput(name, args, runner.agentOf(scope).cwd)
    const tell = (scope: Scope, text?: string): void => void (text && runner.agentOf(scope).pendingContext.push(text))
    const warn = (text?: string): void => void (text && host.main().notify('warning', text))
    const fire = (event: HookEvent, subject: string, fields: Args, scope: Scope): Promise<HookResult> => {
      const runs = of(event).flatMap((hook): HookRun[] => (matches(hook.matcher, subject) ? [[hook, fields]] : []))
      return runner.run(runs, env, scope)
    }
    const fireOnCall = async (event: HookEvent, call: HookedCall, scope: Scope, more?: Args): Promise<HookResult> => {
      const { cwd } = runner.agentOf(scope)
      const said = await runner.run(await runsFor(of(event), call, { cwd, root }, more), env, scope)
      tell(scope, said.context)
      warn(said.stop && `A hook ended the turn: ${said.stop}`)
      if (said.stop) host.stop()
      return { ...said, block: said.stop ?? said.block }
    }
    const start = async (source: string, scope: Scope): Promise<string | undefined> => {
      const { context, block } = await fire('SessionStart', source, { source }, scope)
      warn(block)
      return context
    }

    const handlers: Handlers = {
      // The Lua handlers come last, so that a guard among them sees the arguments that will be used.
      async tool_call(call, scope) {
        const { block, ask, allow, input } = await fireOnCall('PreToolUse', call, scope)
        if (block) return { block }
        const args = input ? ownArgs(call.name, { ...inputOf(call, scope), ...input }) : call.args
        if (allow) allowed.set(call.id, JSON.stringify(inputOf({ ...call, args }, scope)))
        return { args, ask, ...(await lua.fire('tool_call', { ...call, args }, scope)) }
      },
      async input(payload, scope) {
        const changed = await lua.fire('input', payload, scope)
        if (changed.block) return changed
        const prompt = changed.text ?? payload.text
        const { stop, block = stop, context } = await fire('UserPromptSubmit', '', { prompt }, scope)
        if (!block) tell(scope, context)
        return { ...changed, block }
      },
      async before_finish(payload, scope) {
        const changed = await lua.fire('before_finish', payload, scope)
        if (changed.continue) return changed
        const fields = { stop_hook_active: continued.has(scope), last_assistant_message: payload.reply }
        const { context, block, stop } = await fire('Stop', '', fields, scope)
        warn(stop)
        const feedback = joined(block, context)
        if (!feedback || stop) return {}
        continued.add(scope)
        return { continue: feedback }
      },
      async compact(payload, scope) {
        const trigger = payload.reason === 'manual' ? 'manual' : 'auto'
        const { stop, block = stop } = await fire('PreCompact', trigger, { trigger, custom_instructions: '' }, scope)
        return block ? { block } : lua.fire('compact', payload, scope)
      },
      session_start: async (payload, scope) => {
        const source = payload.reason !== 'new' ? 'resume' : this.hasStarted ? 'clear' : 'startup'
        this.hasStarted = true
        const context = await start(source, scope)
        const own = await lua.fire('session_start', payload, scope).catch((error) => {
          if (!(error instanceof HandlersFailed)) throw error
          const changes: { context?: string } = error.changes
          throw new HandlersFailed(error.message, { context: joined(context, changes.context) })
        })
        return { context: joined(context, own.context) }
      },
      async session_end(payload, scope) {
        const ending = fire('SessionEnd', 'other', { reason: 'other' }, scope)
        await Promise.all([ending.then(({ block }) => warn(block)), lua.fire('session_end', payload, scope)])
        return {}
      },
    }

    return {
      has: (event, tool) => lua.has(event, tool) || of(FIRED_AT[event]).length > 0,
      exported: runner.exported,
      each: (event) => lua.each(event),
      fire(event, payload, scope) {
        const handler = of(FIRED_AT[event]).length > 0 ? handlers[event] : undefined
        return handler ? handler(payload, scope) : lua.fire(event, payload, scope)
      },
      async approves(call, mayAllow, scope) {
        if (mayAllow && allowed.get(call.id) === JSON.stringify(inputOf(call, scope))) return true
        const { block, allow, input } = await fireOnCall('PermissionRequest', call, scope)
        if (block) throw new Error(`Blocked: ${block}`)
        // Approval of other arguments does not cover these, and it is too late to change them.
        const isSame = !input || Object.entries(input).every(([key, value]) => inputOf(call, scope)[key] === value)
        return mayAllow && isSame && allow === true
      },
      async afterCall(call, output, scope) {
        allowed.delete(call.id)
        const event = output.is_error ? 'PostToolUseFailure' : 'PostToolUse'
        if (scope.signal.aborted || of(event).length === 0) return output
        const fields = resultFields(call, output, runner.agentOf(scope).cwd)
        // The tool has run, so Stop must not cost its result.
        const said = await fireOnCall(event, call, scope, fields).catch((): HookResult => ({}))
        if (!said.stop) tell(scope, said.block)
        const { result: text = output.text } = said
        return text === output.text ? output : { ...output, text, images: undefined }
      },
      async afterCompaction(scope) {
        const { isMain, sessionContext } = runner.agentOf(scope)
        const text = isMain ? await start('compact', scope) : undefined
        return text && !sessionContext?.includes(text) ? [{ kind: 'context', text }] : []
      },
    }
  }
}
