import { setMaxListeners } from 'node:events'
import { Script } from 'node:vm'
import { lauxlib, lua, type Native, type State } from 'fengari'
import { codeOf, messageOf } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import { namingLookalike } from './lookalikes.ts'
import { MAX_LUA_BYTES, Meter } from './meter.ts'
import { openStandardLibraries } from './standard-libraries.ts'
import { hold, LuaFunction, LuaRef, nativeProcedure, push, results, toBytes, toJs, typeName } from './values.ts'

/** A Lua function that is running or waiting. */
interface Task {
  scope: Scope
  /** Its coroutine, then those of the user's own that are running inside it. */
  threads: State[]
  /** JavaScript called it, and needs its result at once. */
  isCallback?: boolean
  waitingFor?: Promise<unknown>
  /** Pushes the outcome of the wait. */
  wake?: Native
}

/** What the host yields. prelude.lua has the user's own coroutines pass it up. */
const WAIT = {}
export const WAIT_SENTINEL = new LuaRef((L) => lua.lua_pushlightuserdata(L, WAIT))

// The meter cannot see JavaScript that Lua calls. V8's own timeout stops anything, but counts time spent suspended too.
const WALL_CLOCK_GRACE_MS = 10_000
const SLICE = Symbol.for('rille.lua')
const runSlice = new Script(`globalThis[Symbol.for('rille.lua')]()`)

function withinTime<T>(timeout: number, work: () => T): T {
  Reflect.set(globalThis, SLICE, work)
  try {
    return runSlice.runInThisContext({ timeout })
  } finally {
    Reflect.set(globalThis, SLICE, undefined)
  }
}

/** Lua was stopped in mid-step, at a limit on time or memory. */
export class LimitPassed extends Error {}

/** One Lua state, whose functions run as coroutines under limits on time and memory. */
export class Runtime {
  timeoutMs = 2000
  /** Lua was stopped in mid-step, so its tables may be half-updated. */
  isDamaged = false
  /** The last error that ended a task, with its calls. */
  lastTraceback?: string
  /** The task that is computing now. */
  current?: Task
  private readonly L = lauxlib.luaL_newstate()
  private readonly lifetime = new AbortController()
  private readonly cancels = new Set<() => void>()
  private readonly sourceNames = new Set<string>()
  private stoppedAt = ''
  private readonly meter = new Meter(this.L, () => {
    this.stoppedAt = this.currentPosition()
  })

  /** @param afterSlice runs whenever Lua hands back control, out of the time limit's reach */
  constructor(
    private readonly afterSlice: () => void,
    private readonly showsTracebacks = (): boolean => false,
  ) {
    setMaxListeners(0, this.lifetime.signal)
    openStandardLibraries(this.L)
    lua.lua_atnativeerror(this.L, this.errorAsText)
  }

  /** Turns what JavaScript threw into a Lua error. */
  readonly errorAsText: Native = (L) => results(L, `${this.position(L)}${messageOf(lua.lua_touserdata(L, 1))}`)

  /** For work that lasts as long as this state. */
  get scope(): Scope {
    return { signal: this.lifetime.signal, depth: 0 }
  }

  /** Ends every task. */
  close(): void {
    this.lifetime.abort(new Error('The config was reloaded.'))
    for (const cancel of this.cancels) cancel()
  }

  /** A function's bytecode, which `compile` takes back. */
  dump(fn: LuaFunction): Buffer {
    const pieces: Buffer[] = []
    const write = (_: State, bytes: Uint8Array, size: number): number => {
      pieces.push(Buffer.from(bytes.slice(0, size)))
      return 0
    }
    fn.push(this.L)
    lua.lua_dump(this.L, write, null, false)
    lua.lua_pop(this.L, 1)
    return Buffer.concat(pieces)
  }

  /** @param source text, or bytecode from `dump` */
  compile(source: string | Buffer, name: string): LuaFunction {
    this.sourceNames.add(name)
    const [bytes, mode] = typeof source === 'string' ? [Buffer.from(source.replace(/^#.*/, '')), 't'] : [source, 'b']
    const status = lauxlib.luaL_loadbufferx(this.L, bytes, bytes.length, Buffer.from(`@${name}`), Buffer.from(mode))
    const compiled = toJs(this.L, -1)
    lua.lua_pop(this.L, 1)
    if (status !== lua.LUA_OK || !(compiled instanceof LuaFunction))
      throw new Error(namingLookalike(this.withFullNames(String(compiled)), String(source)))
    return compiled
  }

  /** Runs a function to its end and gives what it returned. Stop abandons it, so no pcall can swallow that. */
  call(fn: LuaRef, args: unknown[], outer: Scope): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      outer.signal.throwIfAborted()
      this.lifetime.signal.throwIfAborted()
      const thread = lua.lua_newthread(this.L)
      lua.lua_pop(this.L, 1)
      const task: Task = { scope: outer, threads: [thread] }
      const finish = (): void => {
        this.cancels.delete(cancel)
        outer.signal.removeEventListener('abort', cancel)
      }
      const cancel = (): void => {
        finish()
        reject(outer.signal.reason ?? this.lifetime.signal.reason)
      }
      this.cancels.add(cancel)
      outer.signal.addEventListener('abort', cancel)

      const advance = (pushArgs: () => number): void => {
        if (!this.cancels.has(cancel)) return
        try {
          const returned = this.resume(task, thread, pushArgs)
          if (!returned) return void task.waitingFor?.then(advanceSoon)
          resolve(returned)
        } catch (error) {
          reject(error)
        }
        finish()
      }
      // A turn of the event loop between slices, so that Lua which waits in a loop cannot starve the screen.
      // A task that has ended takes none, which would keep its state in memory.
      const advanceSoon = (): unknown => this.cancels.has(cancel) && setImmediate(advance, () => 0)
      const start = (): void => advance(() => results(thread, fn, ...args) - 1)
      if (this.current) queueMicrotask(start)
      else start()
    })
  }

  /**
   * Runs the function on a new thread's stack for JavaScript, outside any task. False if it raised an error.
   * @param spentMs how long callbacks have computed since the event loop last turned
   */
  callBack(thread: State, spentMs: number): boolean {
    return this.compute({ scope: this.scope, threads: [thread], isCallback: true }, this.timeoutMs - spentMs, () => {
      const status = lua.lua_resume(thread, null, lua.lua_gettop(thread) - 1)
      this.meter.throwIfPassed()
      if (status === lua.LUA_YIELD) push(thread, 'coroutine.yield was called outside a coroutine')
      return status === lua.LUA_OK
    })
  }

  /** Suspends the calling Lua until `start`'s promise settles, then has it push the outcome. */
  wait(L: State, what: string, start: () => Promise<Native>): number {
    const task = this.current
    if (task?.isCallback)
      throw new Error(`${what} has to wait, which a callback from JavaScript cannot do; call it inside agent.spawn`)
    if (!task || !lua.lua_isyieldable(L)) {
      throw new Error(
        `${what} has to wait, which Lua cannot do inside a callback such as that of table.sort or string.gsub`,
      )
    }
    // Started once Lua has yielded, where the time limit cannot cut the host's own work in half.
    task.waitingFor = Promise.resolve()
      .then(start)
      .catch(
        (error): Native =>
          () => {
            throw error
          },
      )
      .then((wake) => {
        task.wake = wake
      })
    push(L, WAIT_SENTINEL)
    return lua.lua_yieldk(L, 1, 0, (L) => task.wake?.(L) ?? 0)
  }

  /** Lets prelude.lua say which of the user's coroutines is running, for the line in a time-out. */
  readonly tracking = {
    enter: nativeProcedure((L) => this.current?.threads.push(lua.lua_tothread(L, 1))),
    leave: nativeProcedure(() => this.current?.threads.pop()),
  }

  /** Runs a check of what `fn` returned, putting the function's own line on a failure. */
  blaming<T>(fn: LuaRef, check: () => T): T {
    try {
      return check()
    } catch (error) {
      throw new Error(`${this.definedAt(fn)}: ${messageOf(error)}`)
    }
  }

  /** `file:line` of a function. */
  definedAt(fn: LuaRef): string {
    const info = new lua.lua_Debug()
    fn.push(this.L)
    lua.lua_getinfo(this.L, Buffer.from('>S'), info)
    return this.withFullNames(`${Buffer.from(info.short_src)}:${info.linedefined}:`).slice(0, -1)
  }

  /** Undefined when the task has stopped to wait. */
  private resume(task: Task, thread: State, pushArgs: () => number): unknown[] | undefined {
    task.waitingFor = undefined
    return this.compute(task, this.timeoutMs, () => {
      const status = lua.lua_resume(thread, null, pushArgs())
      this.meter.throwIfPassed()
      if (status === lua.LUA_OK)
        return Array.from({ length: lua.lua_gettop(thread) }, (_, index) => toJs(thread, index + 1))
      if (status !== lua.LUA_YIELD) throw new Error(this.describeError(thread))
      if (!task.waitingFor) throw new Error(`${this.position(thread)}coroutine.yield was called outside a coroutine`)
      lua.lua_settop(thread, 0)
      return undefined
    })
  }

  /** One stretch of computing, under the limits. */
  private compute<T>(task: Task, limitMs: number, work: () => T): T {
    this.current = task
    this.meter.start(limitMs)
    try {
      return withinTime(this.timeoutMs + WALL_CLOCK_GRACE_MS, work)
    } catch (error) {
      const { passed } = this.meter
      if (!passed && codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
      this.isDamaged = true
      const cause =
        passed === 'memory'
          ? `stopped at the limit of ${MAX_LUA_BYTES / 1e6} MB of memory`
          : `stopped after computing for ${this.timeoutMs} ms without waiting (option lua_timeout_ms)`
      throw new LimitPassed((passed ? this.stoppedAt : this.currentPosition()) + cause)
    } finally {
      this.meter.stop()
      this.current = undefined
      this.afterSlice()
    }
  }

  private currentPosition(): string {
    return this.current?.threads.map((L) => this.position(L)).findLast(Boolean) ?? ''
  }

  /** `file:line: ` of the innermost Lua that the user wrote, or else of the innermost at all. */
  position(L: State): string {
    const frame = new lua.lua_Debug()
    let innermost = ''
    for (let level = 0; level < 50 && lua.lua_getstack(L, level, frame); level++) {
      lua.lua_getinfo(L, Buffer.from('Sl'), frame)
      if (!(frame.currentline > 0)) continue
      const source = Buffer.from(frame.source).toString()
      const position = `${source.startsWith('@') ? source.slice(1) : Buffer.from(frame.short_src)}:${frame.currentline}: `
      if (!source.startsWith('@rille/')) return position
      innermost ||= position
    }
    return innermost
  }

  private describeError(L: State): string {
    const position = this.position(L)
    let text = `an error that is a ${typeName(L, -1)}`
    try {
      const error = hold(L, -1)
      // On the main thread: the failed one can no longer call a __tostring.
      error.push(this.L)
      lauxlib.luaL_callmeta(this.L, -1, Buffer.from('__tostring'))
      const value = lua.lua_type(this.L, -1) === lua.LUA_TSTRING ? String(toBytes(this.L, -1)) : toJs(this.L, -1)
      if (value !== undefined) text = typeof value === 'string' ? value : `${text}: ${JSON.stringify(value)}`
    } catch {
      // It has no plain form, so its type is all there is to say.
    }
    lauxlib.luaL_traceback(this.L, L, null, 0)
    const calls = this.withFullNames(String(toBytes(this.L, -1))).replaceAll('\t', '  ')
    lua.lua_settop(this.L, 0)
    text = this.withFullNames(text.slice(0, 4000))
    const message = /^[^\n]*:\d+: /.test(text) ? text : position + text
    this.lastTraceback = `${message}\n${calls}`
    return this.showsTracebacks() ? this.lastTraceback : message
  }

  /** Lua keeps only the end of a long file name. */
  private withFullNames(message: string): string {
    return message.replace(
      /\.\.\.([^:\n]+)(?=:\d+[:>])/g,
      (cut, end: string) => [...this.sourceNames].find((name) => name.endsWith(end)) ?? cut,
    )
  }
}
