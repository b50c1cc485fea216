// Copies plain values between Lua and JavaScript. fengari-interop would hand out live proxies instead.
import { type Handle, lauxlib, lua, luaconf, type Native, type State } from 'fengari'

export const MAX_STRING_BYTES = 16_000_000
const MAX_DEPTH = 100

/** A Lua value that the host holds on to without looking inside. */
export class LuaRef {
  constructor(readonly push: Handle) {}
}

export class LuaFunction extends LuaRef {}

/** The host's own functions, whose errors reach Lua as text. */
export const hostFunctions = new WeakSet<Native>()

export const foreignFunction = (fn: Native): LuaRef => new LuaRef((L) => lua.lua_pushcfunction(L, fn))

export function nativeFunction(fn: Native): LuaRef {
  hostFunctions.add(fn)
  return foreignFunction(fn)
}

/** A native function that returns nothing to Lua. */
export const nativeProcedure = (procedure: (L: State) => unknown): LuaRef =>
  nativeFunction((L) => {
    procedure(L)
    return 0
  })

/** `agent.json.null`: what stands for null in a list, where nil would leave a hole. */
const NULL = {}
export const JSON_NULL = new LuaRef((L) => lua.lua_pushlightuserdata(L, NULL))

/** Tables that are lists even when empty. */
const lists = new WeakSet<object>()
/** Tables that stand in for a list of the host's, with the way to read it back. */
const standIns = new WeakMap<object, (read: (item: LuaRef) => unknown) => unknown[]>()

export const hold = (L: State, index: number): LuaRef => new LuaRef(lua.lua_toproxy(L, index))

export function toBytes(L: State, index: number): Buffer {
  const bytes = lua.lua_tolstring(L, index) ?? new Uint8Array()
  if (bytes.length > MAX_STRING_BYTES) throw new Error(`a string is over the limit of ${MAX_STRING_BYTES / 1e6} MB`)
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
}

export const typeName = (L: State, index: number): string =>
  Buffer.from(lua.lua_typename(L, lua.lua_type(L, index))).toString()

function tableToJs(L: State, index: number, ancestors: object[]): unknown {
  const table = lua.lua_topointer(L, index)
  if (ancestors.includes(table)) throw new Error('a table contains itself')
  if (ancestors.length >= MAX_DEPTH) throw new Error(`tables are nested more than ${MAX_DEPTH} deep`)
  lauxlib.luaL_checkstack(L, 4, null)
  const path = [...ancestors, table]
  const takeTop = (): unknown => {
    const value = toJs(L, -1, path)
    lua.lua_pop(L, 1)
    return value
  }
  const standIn = standIns.get(table)
  if (standIn) {
    return standIn((item) => {
      item.push(L)
      return takeTop()
    })
  }

  const entries: [string | number, unknown][] = []
  lua.lua_pushnil(L)
  while (lua.lua_next(L, index)) {
    const value = takeTop()
    const keyType = lua.lua_type(L, -1)
    if (keyType !== lua.LUA_TSTRING && keyType !== lua.LUA_TNUMBER)
      throw new Error(`a table has a ${typeName(L, -1)} as a key`)
    entries.push([keyType === lua.LUA_TNUMBER ? lua.lua_tonumber(L, -1) : String(toBytes(L, -1)), value])
  }
  const isList = entries.every(([key]) => Number.isInteger(key) && +key >= 1 && +key <= entries.length)
  if (!isList || (entries.length === 0 && !lists.has(table))) return Object.fromEntries(entries)
  return entries.sort(([a], [b]) => +a - +b).map(([, value]) => value)
}

/** Bytes that are not UTF-8 become U+FFFD. Throws the cause for a value that has no plain form. */
export function toJs(L: State, index: number, ancestors: object[] = []): unknown {
  switch (lua.lua_type(L, index)) {
    case lua.LUA_TNONE:
    case lua.LUA_TNIL:
      return undefined
    case lua.LUA_TBOOLEAN:
      return lua.lua_toboolean(L, index)
    case lua.LUA_TNUMBER: {
      const number = lua.lua_tonumber(L, index)
      if (Number.isFinite(number)) return number
      throw new Error('a number is infinite or not a number')
    }
    case lua.LUA_TSTRING:
      return String(toBytes(L, index))
    case lua.LUA_TTABLE:
      return tableToJs(L, lua.lua_absindex(L, index), ancestors)
    case lua.LUA_TFUNCTION:
      return new LuaFunction(lua.lua_toproxy(L, index))
    default:
      if (lua.lua_touserdata(L, index) === NULL) return null
      throw new Error(`a ${typeName(L, index)} cannot be passed to the host`)
  }
}

/** Not the limit itself, which a larger number may have been rounded to. */
const isInteger = (value: number): boolean => Number.isInteger(value) && Math.abs(value) < luaconf.LUA_MAXINTEGER

/** A null field becomes nil. Buffers become strings of the same bytes. */
export function push(L: State, value: unknown, depth = 0): void {
  lauxlib.luaL_checkstack(L, 4, null)
  if (depth > MAX_DEPTH) throw new Error(`a value is nested more than ${MAX_DEPTH} deep`)
  if (value === undefined || value === null) lua.lua_pushnil(L)
  else if (typeof value === 'boolean') lua.lua_pushboolean(L, value)
  else if (typeof value === 'number') (isInteger(value) ? lua.lua_pushinteger : lua.lua_pushnumber)(L, value)
  else if (typeof value === 'string') lua.lua_pushstring(L, Buffer.from(value))
  else if (value instanceof Uint8Array) lua.lua_pushstring(L, value)
  else if (value instanceof LuaRef) value.push(L)
  else if (Array.isArray(value)) {
    lua.lua_createtable(L, 0, 0)
    lists.add(lua.lua_topointer(L, -1))
    for (const [index, item] of value.entries()) {
      push(L, item ?? JSON_NULL, depth + 1)
      lua.lua_rawseti(L, -2, index + 1)
    }
  } else {
    lua.lua_createtable(L, 0, 0)
    for (const [key, item] of Object.entries(value)) {
      push(L, key)
      push(L, item, depth + 1)
      lua.lua_rawset(L, -3)
    }
  }
}

/** Pushes each value and returns how many, as a native function must. */
export function results(L: State, ...values: unknown[]): number {
  for (const value of values) push(L, value)
  return values.length
}

/** A list whose items enter Lua only when read, so that a hook costs the same however long the session is. */
export const lazyList = (source: readonly unknown[]): LuaRef =>
  new LuaRef((L) => {
    const touched = new Map<number, LuaRef>()
    let { length } = source
    const pushItem = (L: State, key: number): number => {
      if (touched.has(key) || !(key >= 1 && key <= length)) return results(L, touched.get(key))
      push(L, source[key - 1])
      touched.set(key, hold(L, -1))
      return 1
    }
    const next = nativeFunction((L) => {
      const key = lua.lua_tonumber(L, 2) + 1
      return key > length ? results(L, undefined) : results(L, key) + pushItem(L, key)
    })
    lua.lua_createtable(L, 0, 0)
    standIns.set(lua.lua_topointer(L, -1), (read) =>
      Array.from({ length }, (_, index) => {
        const item = touched.get(index + 1)
        return item ? read(item) : source[index]
      }).filter((item) => item !== undefined),
    )
    push(L, {
      __len: nativeFunction((L) => results(L, length)),
      __index: nativeFunction((L) => pushItem(L, lua.lua_tonumber(L, 2))),
      __pairs: nativeFunction((L) => results(L, next, hold(L, 1), 0)),
      __newindex: nativeProcedure((L) => {
        const key = lua.lua_tonumber(L, 2)
        const isNil = lua.lua_type(L, 3) === lua.LUA_TNIL
        // table.remove clears position 0 of an empty list.
        if (isNil && (key < 1 || key > length)) return
        if (!Number.isInteger(key) || key < 1 || key > length + 1)
          throw new Error(`a list of ${length} has no such position`)
        touched.set(key, hold(L, 3))
        if (key === length && isNil) length--
        else if (key > length && !isNil) length++
      }),
    })
    lua.lua_setmetatable(L, -2)
  })
