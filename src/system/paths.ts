import { accessSync, constants, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { lazy } from '../core/async.ts'

function xdg(variable: string, fallback: string): string {
  const value = process.env[variable]
  return join(value && isAbsolute(value) ? value : join(homedir(), fallback), 'rille')
}

export const configDir = lazy(() => xdg('XDG_CONFIG_HOME', '.config'))
export const cacheDir = lazy(() => xdg('XDG_CACHE_HOME', '.cache'))
export const dataDir = lazy(() => xdg('XDG_DATA_HOME', '.local/share'))

export function isWritable(path: string | Buffer): boolean {
  try {
    accessSync(path, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** Beside the bundle where that is writable, as Python keeps its bytecode. */
export const installationCacheDir = (dist: string): string => (isWritable(dist) ? join(dist, '.cache') : cacheDir())

export const signInDir = (): string => join(dataDir(), 'sign-ins')
export const liveDir = (): string => join(dataDir(), 'live')
export const worktreesDir = (): string => join(dataDir(), 'worktrees')
/** Has a file for each sandbox whose commands have not been inspected yet. */
export const uninspectedDir = (): string => join(cacheDir(), 'sandbox', 'uninspected')
export const KEPT_OUTPUT = 'output'
export const keptOutputDir = (session: string): string => join(dataDir(), KEPT_OUTPUT, session)

export const pluginLockPath = (): string => join(configDir(), 'plugins.lock.json')

/** A file that ships with Rille. Both dist/chunks and src/system are two levels below the package. */
export const shipped = (...parts: string[]): string => join(__dirname, '..', '..', ...parts)

export const expandHome = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir())

export const resolvePath = (base: string, path: string): string => resolve(base, expandHome(path))

export const isInside = (dir: string, path: string): boolean =>
  path === dir || path.startsWith(dir.endsWith(sep) ? dir : dir + sep)

/** The path with symlinks resolved as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path)
  } catch {
    const parent = dirname(path)
    return parent === path ? path : join(realPath(parent), basename(path))
  }
}

/** Every directory from `top` down to `bottom`, both included. */
export function directoriesDown(top: string, bottom: string): string[] {
  const dirs = [bottom]
  for (let dir = bottom; dir !== top && dirname(dir) !== dir; dir = dirname(dir)) dirs.push(dirname(dir))
  return dirs.reverse()
}

/** A path as people read it: relative when under `cwd`, with `~` for home. */
export function shortPath(path: string, cwd?: string): string {
  if (cwd && cwd !== sep && path !== cwd && isInside(cwd, path)) return path.slice(cwd.length + 1)
  const home = homedir()
  return home !== sep && isInside(home, path) ? `~${path.slice(home.length)}` : path
}
