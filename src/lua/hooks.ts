import { HandlersFailed, messageOf } from '../core/errors.ts'
import { merged } from '../core/merge.ts'
import type { Args, Scope } from '../core/types.ts'
import { isAmong } from '../policy/rules.ts'
import type { NamedCallback } from '../settings/callback.ts'
import type { HookEvents, HookName, Hooks } from '../settings/hooks.ts'
import { EVENTS, type EventName } from './api/events.ts'
import * as t from './api/types.ts'
import type { Runtime } from './runtime.ts'
import { type LuaFunction, lazyList } from './values.ts'

/** The fields that a handler changed. It may hand back the whole payload, edited. */
function changesIn(returned: unknown, event: EventName): Args {
  const { returns, payload, onlyInforms } = EVENTS[event]
  if (!returns || returned === undefined || returned === false) return {}
  const known = (fields: object): Args => Object.fromEntries(Object.entries(fields).filter(([key]) => key in returns))
  if (onlyInforms) return t.table(event, returns).check(known(Object(returned)), 'what it returned')
  const ignored = Object.fromEntries(Object.keys(payload.fields ?? {}).map((key) => [key, t.optional(t.json)]))
  const checked = t.table(event, { ...ignored, ...returns }).check(returned, 'what it returned')
  const changes = known(checked)
  if (changes.block === false) delete changes.block
  else if (changes.block === true || changes.block === '') changes.block = `a ${event} handler said no`
  if (changes.ask === false) delete changes.ask
  else if (changes.ask === true || changes.ask === '') changes.ask = `a ${event} handler asks`
  return changes
}

/** A later change replaces an earlier one, but `context` and `body` add up. */
function addChanges(changes: Args, changed: Args): void {
  const { context, body } = changes
  Object.assign(changes, changed)
  // A handler that hands back its whole payload has added nothing.
  if (context && changed.context !== context) changes.context = [context, changed.context].filter(Boolean).join('\n\n')
  if (body && changed.body) changes.body = merged(body, changed.body)
}

/** The event handlers of one Lua state. */
export class Handlers implements Hooks {
  private readonly byEvent = new Map<EventName, Set<LuaFunction>>()
  /** The tools that a handler is limited to. */
  private readonly tools = new WeakMap<LuaFunction, string[]>()
  private readonly names = new Map<LuaFunction, string>()

  constructor(private readonly runtime: Runtime) {}

  add(event: EventName, handler: LuaFunction, tools?: string[]): () => void {
    if (tools) this.tools.set(handler, tools)
    const handlers = this.byEvent.get(event) ?? new Set()
    this.byEvent.set(event, handlers.add(handler))
    return () => handlers.delete(handler)
  }

  has(event: HookName, tool?: string): boolean {
    return this.handlersOf(event, tool).length > 0
  }

  private handlersOf(event: HookName, tool?: string): LuaFunction[] {
    const all = [...(this.byEvent.get(event) ?? [])]
    return tool === undefined ? all : all.filter((handler) => isAmong(this.tools.get(handler), tool))
  }

  each<Name extends HookName>(event: Name): NamedCallback<HookEvents[Name][0], HookEvents[Name][1]>[] {
    return this.handlersOf(event).map((handler) => ({
      name: this.nameOf(event, handler),
      call: async (payload, scope) => changesIn((await this.runtime.call(handler, [payload], scope))[0], event),
    }))
  }

  /** Handlers that one line made, as in a loop, are told apart by a number. */
  private nameOf(event: HookName, handler: LuaFunction): string {
    const known = this.names.get(handler)
    if (known) return known
    const plain = `The ${event} handler at ${this.runtime.definedAt(handler)}`
    const taken = new Set(this.names.values())
    let name = plain
    for (let count = 2; taken.has(name); count++) name = `${plain} (${count})`
    this.names.set(handler, name)
    return name
  }

  counts(): Map<string, number> {
    return new Map([...this.byEvent].map(([event, { size }]) => [event, size]))
  }

  /** Fires the `reconfigure` handlers added since the last call, and any that they add. */
  async reconfigure(payload: { reason: string; cwd: string }, scope: Scope): Promise<void> {
    for (const handler of this.byEvent.get('reconfigure') ?? []) await this.runtime.call(handler, [payload], scope)
    this.byEvent.delete('reconfigure')
  }

  async fire<Name extends HookName>(
    event: Name,
    payload: HookEvents[Name][0],
    scope: Scope,
  ): Promise<HookEvents[Name][1]> {
    const changes: Args = {}
    const failures: string[] = []
    const decides = EVENTS[event].returns && !EVENTS[event].onlyInforms
    for (const handler of this.handlersOf(event, 'name' in payload ? payload.name : undefined)) {
      const current: Args = { ...payload, ...changes }
      if (Array.isArray(current.messages)) current.messages = lazyList(current.messages)
      try {
        const [returned, problem] = await this.runtime.call(handler, [current], scope)
        // Lua's usual way to fail. A guard that takes it must not pass for one that agreed.
        if (!returned && typeof problem === 'string' && decides) throw new Error(problem)
        const changed = this.runtime.blaming(handler, () => changesIn(returned, event))
        addChanges(changes, changed)
      } catch (error) {
        // One observer's failure is no reason for the next to miss the event.
        if (decides || scope.signal.aborted) throw error
        failures.push(messageOf(error))
      }
      if (changes.block) break
    }
    if (failures.length > 0) throw new HandlersFailed(failures.join('\n'), changes)
    return changes
  }
}
