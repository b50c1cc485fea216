import { join } from 'node:path'
import { lua, type Native, type State } from 'fengari'
import { configDir } from '../system/paths.ts'
import { runAs } from '../system/uncaught.ts'
import { Callbacks } from './callbacks.ts'
import type { Host } from './host.ts'
import type { Runtime } from './runtime.ts'
import { foreignFunction, hostFunctions, LuaRef, nativeFunction, results, toBytes } from './values.ts'

/** fengari's private record of a state. The patch in patches/ has fengari-interop call Lua through its `pcall`. */
type Patched = State & { l_G: { pcall?: Callbacks['pcall'] } }

function isThrownByHost(L: State): boolean {
  const thrower = new lua.lua_Debug()
  if (!lua.lua_getstack(L, 1, thrower)) return false
  lua.lua_getinfo(L, Buffer.from('f'), thrower)
  return hostFunctions.has(lua.lua_tocfunction(L, -1))
}

/** The loader behind `require('js')`: fengari-interop, with `js.require` and `js.await` added. */
export const jsModule = (runtime: Runtime, host: Host): LuaRef =>
  nativeFunction((L) => {
    // Not an import, which would cost every start, nor an import(), which cannot be waited for here.
    const interop: typeof import('fengari-interop') = require('fengari-interop')
    const live = (value: unknown): LuaRef => new LuaRef((L) => interop.push(L, value))
    // From the config folder, so that npm packages are the user's and never a repository's.
    const requireModule = process.getBuiltinModule('node:module').createRequire(join(configDir(), 'config.lua'))
    const callbacks = new Callbacks(runtime, host, interop.tojs)
    const { l_G: state } = L as Patched
    state.pcall = callbacks.pcall.bind(callbacks)
    /** Whatever JavaScript goes on to do is put down to the line of Lua that set it going. */
    const owned = (fn: Native): LuaRef =>
      foreignFunction((L) => runAs(callbacks.ownerAt(runtime.position(L)), () => fn(L)))
    const own = (field: string): void => {
      lua.lua_getfield(L, -1, Buffer.from(field))
      const fn = lua.lua_tocfunction(L, -1)
      lua.lua_pop(L, 1)
      results(L, field, owned(fn))
      lua.lua_rawset(L, -3)
    }
    const extras = {
      require: owned((L) => results(L, live(requireModule(String(toBytes(L, 1)))))),
      await: foreignFunction((L) => {
        const promise = interop.tojs(L, 1)
        return runtime.wait(L, 'js.await', async () => {
          const value = await promise
          return (L) => results(L, live(value))
        })
      }),
    }
    interop.luaopen_js(L)
    // It would have the host's errors arrive as JavaScript's objects too.
    lua.lua_atnativeerror(L, (L) =>
      isThrownByHost(L) ? runtime.errorAsText(L) : results(L, live(lua.lua_touserdata(L, 1))),
    )
    for (const [name, fn] of Object.entries(extras)) {
      results(L, name, fn)
      lua.lua_rawset(L, -3)
    }
    own('new')
    interop.push(L, globalThis)
    lua.lua_getmetatable(L, -1)
    own('__call')
    lua.lua_pop(L, 2)
    return 1
  })
