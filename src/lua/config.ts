import { dirname, join } from 'node:path'
import type { State } from 'fengari'
import { messageOf, UsageError } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import { type Command, Draft } from '../settings/settings.ts'
import { readText, statOf } from '../system/files.ts'
import { configDir, resolvePath, shipped, shortPath } from '../system/paths.ts'
import type { Plugin } from './api/declare.ts'
import { asCommand } from './api/extend.ts'
import { agentTable } from './api/index.ts'
import { Handlers } from './hooks.ts'
import type { Host } from './host.ts'
import { jsModule } from './interop.ts'
import { Plugins } from './plugins.ts'
import { Printer } from './printer.ts'
import { Runtime, WAIT_SENTINEL } from './runtime.ts'
import { type Chunk, type RepositoryLua, Sources } from './sources.ts'
import { type LuaFunction, LuaRef, nativeFunction, nativeProcedure, results, toBytes } from './values.ts'

/** A file, which may be absent unless it was named on the command line, or Lua that is in no file. */
export type UserConfig = { path: string; isRequired: boolean } | { name: string; text: string }

export interface LoadRequest {
  reason: 'startup' | 'reload'
  /** Run in order. */
  user?: UserConfig[]
  /** `require` does not look in the config folder. */
  bare?: boolean
  /** Asked once the user's config has loaded. Gives the repository's Lua if it is trusted. */
  repository?(): Promise<RepositoryLua | undefined>
}

export const userConfigPath = (): string => join(configDir(), 'config.lua')

/** One fresh Lua state and the config that was loaded into it. */
export class LuaConfig implements Plugin {
  readonly draft = new Draft()
  readonly printer: Printer
  readonly runtime = new Runtime(
    () => this.printer.flush(),
    () => this.host.inForce(this.loading && this.draft).options.lua_tracebacks,
  )
  readonly handlers = new Handlers(this.runtime)
  readonly sources: Sources
  readonly plugins: Plugins
  readonly onceLive: (() => void)[] = []
  loading: Plugin['loading'] = 'defaults'

  constructor(readonly host: Host) {
    this.printer = new Printer((level, text) => host.notify(level, text))
    const warn = (text: string): void => host.notify('warning', text)
    this.sources = new Sources(this.runtime, host.cwd, this.draft.plugins, warn)
    this.plugins = new Plugins(this.draft.plugins, this.sources, warn)
  }

  /** Runs the config files. Throws a UsageError with file, line and cause, after which this state is of no use. */
  async load({ reason, user = [], bare = false, repository }: LoadRequest, scope: Scope): Promise<void> {
    const run = async (stage: Plugin['loading'], file: LuaFunction | undefined): Promise<void> => {
      if (!file) return
      this.loading = stage
      await this.runtime.call(file, [], scope)
      await this.handlers.reconfigure({ reason, cwd: this.host.cwd }, scope)
      // A pcall may have caught the first word of it.
      this.plugins.throwIfMissing()
    }
    this.sources.isBare = bare
    try {
      await this.runtime.call(this.sources.shipped('lua/rille/prelude.lua'), [this.internals()], scope)
      await run('defaults', this.sources.shipped('defaults/config.lua'))
      for (const command of [...this.shippedCommands(), ...this.host.commands])
        this.draft.commands.set(command.name, command)
      for (const config of user) {
        this.plugins.base = 'path' in config ? dirname(config.path) : this.host.cwd
        await run('user', this.compile(config))
      }
      this.sources.repository = await repository?.()
      await run('repository', this.sources.fromRepository('config.lua'))
    } catch (error) {
      this.runtime.close()
      scope.signal.throwIfAborted()
      throw new UsageError(messageOf(error))
    }
  }

  /** Ends the loading phase and starts what was waiting for it. */
  goLive(): void {
    this.loading = undefined
    for (const start of this.onceLive.splice(0)) start()
  }

  /** What an expression or statement gives in this state, written out for people. */
  async evaluate(source: string, scope: Scope): Promise<string> {
    const [text] = await this.runtime.call(this.sources.shipped('lua/rille/evaluate.lua'), [source], scope)
    return String(text)
  }

  /** They are listed as data, since adding them from Lua would cost every start several milliseconds. */
  private shippedCommands(): Command[] {
    type Listed = Omit<Command, 'run'> & { module: string; chat_only?: boolean }
    const listed: Listed[] = JSON.parse(readText(shipped('lua/rille/commands/index.json')))
    const run = new LuaRef((L) => this.sources.shipped('lua/rille/commands/run.lua').push(L))
    return listed
      .filter(({ chat_only }) => this.host.screen || !chat_only)
      .map(({ module, ...command }) => ({
        ...command,
        run: asCommand(this, run, module, command.name),
        complete: async (_, scope) => (await this.runtime.call(run, [module, command.name], scope))[0],
      }))
  }

  private compile(config: UserConfig): LuaFunction | undefined {
    if ('text' in config) return this.runtime.compile(config.text, config.name)
    const file = this.sources.user(config.path)
    if (file) return file
    if (config.isRequired) throw new Error(`There is no config file at ${shortPath(config.path)}.`)
    const asInNeovim = join(dirname(config.path), 'init.lua')
    if (statOf(asInNeovim))
      this.host.notify('warning', `${shortPath(asInNeovim)} is not loaded. To use it, rename it to config.lua.`)
    return undefined
  }

  /** What prelude.lua builds the standard library's replacements from. */
  private internals(): object {
    const { runtime, sources, plugins, printer, host } = this
    const text = (L: State): string => String(toBytes(L, 1))
    const pushChunk = (L: State, chunk: Chunk | undefined): number =>
      results(L, chunk?.run, chunk?.done && nativeProcedure(chunk.done))
    return {
      agent: agentTable(this),
      WAIT: WAIT_SENTINEL,
      ...runtime.tracking,
      open_js: jsModule(runtime, host),
      find_module: nativeFunction((L) => {
        const found = sources.module(text(L), String(toBytes(L, 2)))
        return typeof found === 'string' ? results(L, found) : pushChunk(L, found)
      }),
      plugin_scripts: nativeFunction((L) => {
        const scripts = plugins.scripts()
        return results(
          L,
          nativeFunction((L) => pushChunk(L, scripts.next().value)),
        )
      }),
      compile_file: nativeFunction((L) => {
        try {
          return results(L, sources.user(resolvePath(host.cwd, text(L))))
        } catch (error) {
          // Raised, it would gain the position of the caller, ahead of the file's own.
          return results(L, undefined, messageOf(error))
        }
      }),
      write: nativeProcedure((L) => printer.write(text(L))),
    }
  }
}
