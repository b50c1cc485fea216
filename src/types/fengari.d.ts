declare module 'fengari' {
  export interface State {
    readonly thread: unique symbol
  }
  export type Bytes = Uint8Array
  export type Native = (L: State) => number
  /** Pushes the value it stands for. Holding it keeps that value alive. */
  export type Handle = (L: State) => void

  export interface Debug {
    source: Bytes
    short_src: Bytes
    currentline: number
    linedefined: number
  }

  export const lua: {
    LUA_OK: number
    LUA_YIELD: number
    LUA_ERRRUN: number
    LUA_MULTRET: number
    LUA_TNONE: number
    LUA_TNIL: number
    LUA_TBOOLEAN: number
    LUA_TNUMBER: number
    LUA_TSTRING: number
    LUA_TTABLE: number
    LUA_TFUNCTION: number
    lua_Debug: new () => Debug
    lua_absindex(L: State, index: number): number
    lua_atnativeerror(L: State, handler: Native): void
    lua_createtable(L: State, items: number, fields: number): void
    lua_getfield(L: State, index: number, key: Bytes): number
    lua_getmetatable(L: State, index: number): boolean
    lua_getinfo(L: State, what: Bytes, into: Debug): number
    lua_getstack(L: State, level: number, into: Debug): number
    lua_gettop(L: State): number
    lua_isyieldable(L: State): boolean
    lua_newthread(L: State): State
    lua_next(L: State, index: number): number
    lua_dump(L: State, write: (L: State, bytes: Uint8Array, size: number) => number, data: null, strip: boolean): number
    lua_pcall(L: State, args: number, results: number, handler: number): number
    lua_pop(L: State, count: number): void
    lua_remove(L: State, index: number): void
    lua_pushboolean(L: State, value: boolean): void
    lua_pushcfunction(L: State, fn: Native): void
    lua_pushinteger(L: State, value: number): void
    lua_pushlightuserdata(L: State, value: unknown): void
    lua_pushnil(L: State): void
    lua_pushnumber(L: State, value: number): void
    lua_pushstring(L: State, value: Bytes): void
    lua_rawset(L: State, index: number): void
    lua_rawseti(L: State, index: number, key: number): void
    lua_resume(L: State, from: State | null, args: number): number
    lua_setmetatable(L: State, index: number): void
    lua_settop(L: State, index: number): void
    lua_toboolean(L: State, index: number): boolean
    lua_tocfunction(L: State, index: number): Native
    lua_tolstring(L: State, index: number): Bytes | null
    lua_tonumber(L: State, index: number): number
    lua_topointer(L: State, index: number): object
    lua_toproxy(L: State, index: number): Handle
    lua_tothread(L: State, index: number): State
    lua_touserdata(L: State, index: number): unknown
    lua_type(L: State, index: number): number
    lua_typename(L: State, type: number): Bytes
    lua_xmove(from: State, to: State, count: number): void
    lua_yieldk(L: State, results: number, context: number, continuation: Native): number
  }

  export const luaconf: { LUA_MAXINTEGER: number }

  export const lauxlib: {
    luaL_callmeta(L: State, index: number, event: Bytes): boolean
    luaL_checkstack(L: State, slots: number, message: Bytes | null): void
    luaL_loadbufferx(L: State, source: Bytes, size: number, name: Bytes, mode: Bytes): number
    luaL_traceback(L: State, of: State, message: Bytes | null, level: number): void
    luaL_newstate(): State
    luaL_requiref(L: State, name: Bytes, open: Native, isGlobal: boolean): void
  }

  type Library = 'base' | 'coroutine' | 'debug' | 'fengari' | 'math' | 'os' | 'package' | 'string' | 'table' | 'utf8'
  export const lualib: Record<`luaopen_${Library}`, Native>
}

declare module 'fengari-interop' {
  import type { Native, State } from 'fengari'

  export const luaopen_js: Native
  export function push(L: State, value: unknown): void
  export function tojs(L: State, index: number): unknown
}
