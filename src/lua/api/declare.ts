import { lua, type Native, type State } from 'fengari'
import { messageOf, UsageError } from '../../core/errors.ts'
import type { Scope } from '../../core/types.ts'
import type { Callback } from '../../settings/callback.ts'
import type { Draft } from '../../settings/settings.ts'
import type { Handlers } from '../hooks.ts'
import type { Host } from '../host.ts'
import type { Plugins } from '../plugins.ts'
import type { Printer } from '../printer.ts'
import type { Runtime } from '../runtime.ts'
import { type LuaFunction, LuaRef, nativeFunction, push, results, toBytes, toJs } from '../values.ts'
import { boolean, type Checked, type Shape, type Type } from './types.ts'

/** What the functions of one Lua state work on. */
export interface Plugin {
  readonly runtime: Runtime
  readonly host: Host
  readonly handlers: Handlers
  readonly printer: Printer
  readonly draft: Draft
  readonly plugins: Plugins
  /** Which file is loading; undefined once the config is in force. */
  loading?: 'defaults' | 'user' | 'repository'
  /** Run once the config is in force, so that a load which fails has started nothing. */
  readonly onceLive: (() => void)[]
}

export interface Call extends Plugin {
  scope: Scope
  /** Changes the scope for the rest of the calling task. */
  rescope(change: Partial<Scope>): void
  /** A Lua function as the host calls it, giving its first result. */
  callback<In>(fn: LuaFunction): Callback<In>
  /** The table that stands for `self` in Lua, with the methods of its class. */
  handle<Self>(type: HandleType<Self>, self: Self): object
}

export interface Declaration<S extends Shape = Shape, Self = unknown> {
  /** Below `agent`, as `set_model` or `fs.read`. A method's is like `window:close`. */
  name: string
  doc: string
  /** A few lines of Lua for the reference. A test runs them. */
  example: string
  params: S
  returns?: Type<unknown>
  /** `loading`: at top level and in `reconfigure`. `live`: only afterwards. Absent: both. */
  when?: 'loading' | 'live'
  /** It waits, so it can be stopped, and cannot be called where Lua cannot yield. */
  waits?: boolean
  /** An ordinary failure returns `nil, message` instead of raising. Without `returns`, success is `true`. */
  fallible?: boolean
  /** Without it, the function is written in Lua, and prelude.lua has the host only check its arguments. */
  run?(call: Call, args: Checked<S>, self: Self): unknown
}

export interface Group {
  title: string
  functions: Declaration[]
}

export const declare = <S extends Shape>(declaration: Declaration<S>): Declaration => declaration as Declaration

/** A class of things that Lua holds and calls methods on, such as a window. */
interface HandleType<Self> extends Type<unknown> {
  methods: Declaration<Shape, Self>[]
}

export function declareHandle<Self>(
  name: string,
  methods: (method: <S extends Shape>(declaration: Declaration<S, Self>) => Declaration) => Declaration[],
): HandleType<Self> {
  return { lua: `rille.${name}`, methods: methods((method) => method as Declaration), check: (value) => value }
}

/** What a function that waits returns in order to give Lua any number of values. */
export class Values {
  constructor(readonly all: unknown[]) {}
}

export const returnType = ({ returns, fallible }: Declaration): Type<unknown> | undefined =>
  returns ?? (fallible ? boolean : undefined)

const handles = new WeakSet<object>()
/** `agent` and the tables in it, whose functions take no `self`. */
export const namespaces = new WeakSet<object>()

const isMethod = ({ name }: Declaration): boolean => name.includes(':')

export const fullName = (declaration: Declaration): string =>
  isMethod(declaration) ? declaration.name : `agent.${declaration.name}`

function dropSelf(L: State, { name }: Declaration): void {
  if (lua.lua_type(L, 1) !== lua.LUA_TTABLE || !handles.has(lua.lua_topointer(L, 1)))
    throw new Error(`${name} must be called with a colon, not a dot.`)
  lua.lua_remove(L, 1)
}

function readArguments(L: State, declaration: Declaration): Checked<Shape> {
  const [name, { params }] = [fullName(declaration), declaration]
  if (isMethod(declaration)) dropSelf(L, declaration)
  const hasColon = (): boolean => lua.lua_type(L, 1) === lua.LUA_TTABLE && namespaces.has(lua.lua_topointer(L, 1))
  const refusal = (message: string): Error =>
    new Error(hasColon() ? `${name} is no method. Call it with a dot, not a colon.` : message)
  const entries = Object.entries(params)
  const extra = Array.from({ length: lua.lua_gettop(L) - entries.length }, (_, at) =>
    lua.lua_type(L, entries.length + at + 1),
  )
  // Numbers pass, since a gsub in last place brings its count along.
  if (extra.some((type) => type !== lua.LUA_TNIL && type !== lua.LUA_TNUMBER)) {
    throw refusal(`${name} was given too many arguments; it takes (${Object.keys(params).join(', ')}).`)
  }
  try {
    const read = (type: Type<unknown>, at: number): unknown =>
      type.isOpaque
        ? undefined
        : type.isBinary && lua.lua_type(L, at) === lua.LUA_TSTRING
          ? toBytes(L, at)
          : toJs(L, at)
    return Object.fromEntries(entries.map(([param, type], index) => [param, type.check(read(type, index + 1), param)]))
  } catch (error) {
    throw error instanceof Error ? refusal(`${name}: ${error.message}`) : error
  }
}

function checkTiming({ name, when }: Declaration, { loading }: Plugin): void {
  if (when === 'loading' && !loading) {
    throw new Error(
      `agent.${name} works only while the config loads: call it at top level or in a 'reconfigure' handler.`,
    )
  }
  if (when === 'live' && loading) {
    throw new Error(
      `agent.${name} cannot run while the config loads: call it from a command or a 'session_start' handler.`,
    )
  }
}

function handleFor<Self>({ methods }: HandleType<Self>, plugin: Plugin, self: Self): LuaRef {
  const bound = methods.map((method) => [
    method.name.split(':')[1],
    nativeFunction(bind(method as Declaration, plugin, self)),
  ])
  return new LuaRef((L) => {
    // The table itself stays empty, so a handler that ends in `return agent.spawn(…)` changes nothing.
    push(L, {})
    push(L, { __index: Object.fromEntries(bound) })
    lua.lua_setmetatable(L, -2)
    handles.add(lua.lua_topointer(L, -1))
  })
}

/** The Lua function for a declaration. What it throws is raised at the caller's line. */
export const bind =
  (declaration: Declaration, plugin: Plugin, self?: unknown): Native =>
  (L) => {
    const { runtime } = plugin
    const [name, { returns, fallible, waits, run }] = [fullName(declaration), declaration]
    checkTiming(declaration, plugin)
    const args = readArguments(L, declaration)
    if (!run) return 0
    const task = runtime.current
    const call: Call = {
      ...plugin,
      scope: task?.scope ?? runtime.scope,
      rescope(change) {
        if (task) task.scope = { ...task.scope, ...change }
      },
      callback: (fn) => async (input, scope) => (await runtime.call(fn, [input], scope))[0],
      handle: (type, self) => handleFor(type, plugin, self),
    }
    const succeeded = (value: unknown): unknown[] => {
      if (returns) return value instanceof Values ? value.all : [value]
      return fallible ? [true] : waits ? [undefined] : []
    }
    const failed = (error: unknown): unknown[] => {
      if (fallible) return [undefined, messageOf(error), ...(error instanceof UsageError ? ['refused'] : [])]
      throw new Error(`${name}: ${messageOf(error)}`)
    }
    if (waits) {
      return runtime.wait(L, name, async () => {
        const values = await (async () => succeeded(await run(call, args, self)))().catch(failed)
        return (L) => results(L, ...values)
      })
    }
    let values: unknown[]
    try {
      values = succeeded(run(call, args, self))
    } catch (error) {
      values = failed(error)
    }
    return results(L, ...values)
  }
