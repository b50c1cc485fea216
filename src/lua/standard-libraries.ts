import { lauxlib, lua, lualib, type State } from 'fengari'

// All but `io`, which prelude.lua supplies: fengari's would open stdin.
const LIBRARIES = ['base', 'package', 'coroutine', 'table', 'os', 'string', 'math', 'utf8', 'debug', 'fengari'] as const

export function openStandardLibraries(L: State): void {
  for (const name of LIBRARIES) {
    lauxlib.luaL_requiref(L, Buffer.from(name === 'base' ? '_G' : name), lualib[`luaopen_${name}`], true)
    lua.lua_pop(L, 1)
  }
}
