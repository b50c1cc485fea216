import { existsSync, readdirSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { causeOf } from '../core/errors.ts'
import type { LoadedPlugin } from '../settings/settings.ts'
import { uptimeMs } from '../system/clock.ts'
import { readText, stampOf, statOf } from '../system/files.ts'
import { configDir, resolvePath, shipped, shortPath } from '../system/paths.ts'
import { pluginBytecode, shippedBytecode } from './bytecode.ts'
import type { Runtime } from './runtime.ts'
import type { LuaFunction } from './values.ts'

/** A trusted repository's Lua, exactly as it was when its hash was checked. By absolute path. */
export interface RepositoryLua {
  dir: string
  files: ReadonlyMap<string, string>
}

/** A compiled file. */
export interface Chunk {
  run: LuaFunction
  /** For a plugin's: to be called once it has run, to end its load time. */
  done?(): void
}

interface Candidate {
  path: string
  plugin?: LoadedPlugin
  exists: boolean
  /** Whether the user might create it. */
  isUsers?: boolean
  load(): Chunk | undefined
}

/** A file as errors name it. */
const labelOf = (path: string, plugin?: LoadedPlugin): string =>
  plugin ? `[plugin ${plugin.name}] ${shortPath(path)}` : shortPath(path)

function textOf(path: string, stats: Stats, label: string): string {
  try {
    return readText(path, stats)
  } catch (error) {
    throw new Error(`Cannot read ${label}: ${causeOf(error)}.`)
  }
}

/** Finds and compiles a state's Lua files, and remembers which of the user's it has looked at. */
export class Sources {
  /** Each path with its stamp when it was read. A missing one is here too, since creating it changes the config. */
  readonly read = new Map<string, string>()
  onRead?: (path: string) => void
  repository?: RepositoryLua
  /** The config folder's modules are not to be found. */
  isBare = false
  /** The time that has been counted for any plugin. What one spends on loading another counts for that other alone. */
  private chargedMs = 0

  constructor(
    private readonly runtime: Runtime,
    private readonly cwd: string,
    private readonly plugins: ReadonlyMap<string, LoadedPlugin>,
    private readonly warn: (text: string) => void,
  ) {}

  /** Makes a path part of the config, so that a change to it reloads. */
  watch(path: string): Stats | undefined {
    const stats = statOf(path)
    this.read.set(path, stampOf(stats))
    this.onRead?.(path)
    return stats
  }

  /** Undefined when there is no such file. */
  user(path: string): LuaFunction | undefined {
    const stats = this.watch(path)
    return stats && this.runtime.compile(textOf(path, stats, shortPath(path)), shortPath(path))
  }

  /** @param path below the package's root */
  shipped(path: string): LuaFunction {
    const file = { path: shipped(path), stamp: stampOf(statOf(shipped(path))), name: `rille/${path}` }
    return shippedBytecode.compile(this.runtime, file, () => readText(file.path))
  }

  fromRepository(path: string): LuaFunction | undefined {
    const file = join(this.repository?.dir ?? '', path)
    const text = this.repository?.files.get(file)
    return text === undefined ? undefined : this.runtime.compile(text, shortPath(file))
  }

  /** A plugin's `plugin/*.lua`, in sorted order. Each is compiled when its turn comes. */
  *scriptsOf(plugin: LoadedPlugin): Generator<Chunk> {
    const dir = join(plugin.dir, 'plugin')
    // So that a new script reloads the config too.
    if (!plugin.commit) this.watch(dir)
    let names: string[]
    try {
      names = statOf(dir)?.isDirectory() ? readdirSync(dir) : []
    } catch (error) {
      throw new Error(`Cannot read ${labelOf(dir, plugin)}: ${causeOf(error)}.`)
    }
    for (const name of names.filter((name) => /^[^.].*\.lua$/.test(name)).sort()) {
      const chunk = this.pluginChunk(plugin, join(dir, name))
      if (!chunk) throw new Error(`Cannot read ${labelOf(join(dir, name), plugin)}: it is gone, or links to nothing.`)
      yield chunk
    }
  }

  /**
   * What `require` loads, or else where it looked.
   * Only `package.path` can make that the working directory, which may be a stranger's repository.
   */
  module(name: string, packagePath: string): Chunk | string {
    const candidates = this.candidates(name, packagePath)
    const [first, ...others] = candidates.filter(({ exists }) => exists)
    const shadowed = others.filter(({ plugin }) => plugin !== first?.plugin)
    for (const { path, plugin } of shadowed)
      this.warn(
        `The module ${name} in ${labelOf(path, plugin)} is shadowed by ${labelOf(first?.path ?? '', first?.plugin)}.`,
      )
    const found = first?.load()
    if (found) return found
    const creatable = candidates.filter(({ isUsers }) => isUsers)
    for (const { path } of creatable) if (!path.endsWith('/init.lua')) this.watch(path)
    const looked = candidates.filter(({ isUsers, plugin }) => isUsers || plugin)
    return looked.map(({ path }) => `\n\tno file '${shortPath(path)}'`).join('')
  }

  /** Every file that could hold a module, in the order of precedence. */
  private candidates(name: string, packagePath: string): Candidate[] {
    const stem = join(...name.split(/[./]/))
    const files = [`lua/${stem}.lua`, `lua/${stem}/init.lua`]
    const chunk = (run: LuaFunction | undefined): Chunk | undefined => run && { run }
    const inRepository = (path: string): boolean => this.repository?.files.has(path) ?? false
    const ofUser = (path: string): Candidate => ({
      path,
      isUsers: true,
      exists: existsSync(path),
      load: () => chunk(this.user(path)),
    })
    const ofRille = (file: string): Candidate => {
      const path = shipped(file)
      return { path, exists: existsSync(path), load: () => chunk(this.shipped(file)) }
    }
    const ofPlugin = (plugin: LoadedPlugin, path: string): Candidate => {
      const exists = plugin.byRepository ? inRepository(path) : existsSync(path)
      return { path, plugin, exists, isUsers: !plugin.commit, load: () => this.pluginChunk(plugin, path) }
    }
    const ofRepository = (file: string): Candidate => {
      const path = `${this.repository?.dir}/${file}`
      return { path, exists: inRepository(path), load: () => chunk(this.fromRepository(file)) }
    }
    const onPackagePath = (packagePath.match(/[^;]+/g) ?? []).map((template) => template.split('?').join(stem))
    return [
      ...(this.isBare ? [] : files).map((file) => ofUser(`${configDir()}/${file}`)),
      ...files.map(ofRille),
      ...[...this.plugins.values()].flatMap((plugin) => files.map((file) => ofPlugin(plugin, `${plugin.dir}/${file}`))),
      ...files.map(ofRepository),
      ...onPackagePath.map((path) => ofUser(resolvePath(this.cwd, path))),
    ]
  }

  private pluginChunk(plugin: LoadedPlugin, path: string): Chunk | undefined {
    const started = uptimeMs() - this.chargedMs
    const done = (): void => {
      const ms = uptimeMs() - this.chargedMs - started
      plugin.loadMs += ms
      this.chargedMs += ms
    }
    const run = this.fromPlugin(plugin, path)
    return run && { run, done }
  }

  private fromPlugin(plugin: LoadedPlugin, path: string): LuaFunction | undefined {
    const name = labelOf(path, plugin)
    if (plugin.byRepository) {
      const trusted = this.repository?.files.get(path)
      return trusted === undefined ? undefined : this.runtime.compile(trusted, name)
    }
    // A commit's files never change, so they are not watched.
    const stats = plugin.commit ? statOf(path) : this.watch(path)
    return (
      stats &&
      pluginBytecode.compile(this.runtime, { path, stamp: stampOf(stats), name }, () => textOf(path, stats, name))
    )
  }
}
