import { messageOf, UsageError } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import type { Questions } from '../events/questions.ts'
import { type Asking, type ImportNeeds, Imports } from '../imports/imports.ts'
import type { LanguageServers } from '../lsp/servers.ts'
import { type LoadRequest, LuaConfig, userConfigPath } from '../lua/config.ts'
import type { Host } from '../lua/host.ts'
import { contextWindow } from '../models/facts.ts'
import { resolveModel } from '../models/resolve.ts'
import type { Trial } from '../plugins/manager/manager.ts'
import type { Pins } from '../plugins/pins.ts'
import type { Settings } from '../settings/settings.ts'
import { addedDirs } from '../store/added-dirs.ts'
import { modeLockOf, setModeLock } from '../store/mode-lock.ts'
import type { Choices } from '../store/records.ts'
import type { SessionLog } from '../store/session-log.ts'
import { stampOf, statOf } from '../system/files.ts'
import type { McpServers } from '../tools/mcp/servers.ts'
import type { FrontEnd, SessionOptions } from './options.ts'
import { Preferences } from './preferences.ts'
import { Trust } from './trust.ts'
import { checkToolNames, idleGuards } from './warnings.ts'
import type { ConfigWatcher } from './watcher.ts'

interface Needs extends Pick<ImportNeeds, 'hookHost'> {
  options: SessionOptions
  frontEnd: FrontEnd
  events: Events
  questions: Questions
  mcp: McpServers
  lsp: LanguageServers
  luaHost: Host
  checkout(): Promise<{ root: string; mainRoot: string; cwd: string }>
  log(): SessionLog | undefined
  /** Runs a chore once no turn is running. */
  between(chore: (scope: Scope) => Promise<unknown>): void
  onChange(): void
  /** Called when another config has taken over, before it starts anything. */
  onSwap(): void
}

/** The config in force, and the settings that follow from it. Only a load that succeeds whole replaces it. */
export class LiveConfig {
  current: LuaConfig
  /** Set while the files on disk are not what is running: the cause, or where to find one that was already shown. */
  problem?: string
  /** The model's context window, as of the last `lookUpWindow`. */
  knownWindow?: number
  /** Counts the loads that the user asked for, by saving a file or with `/reload`. */
  version = 0
  readonly trust: Trust
  readonly imports: Imports
  readonly preferences: Preferences
  private cachedSettings?: Settings
  /** The files of the last attempt, whether it succeeded or not, each with its stamp. */
  private files = new Map<string, string>()
  private watcher?: ConfigWatcher
  private isLive = false
  private isClosed = false

  constructor(private readonly needs: Needs) {
    this.current = new LuaConfig(needs.luaHost)
    this.trust = new Trust(needs)
    this.imports = new Imports(needs)
    this.preferences = new Preferences(
      needs.options,
      needs.frontEnd.interactive && process.platform === 'linux' ? 'sandbox' : 'edit',
    )
  }

  get settings(): Settings {
    const { draft, handlers, runtime } = this.current
    const log = this.needs.log()
    this.cachedSettings ??= this.imports.apply({
      ...this.preferences.settings(draft, handlers, log?.choices, modeLockOf(log) !== undefined),
      addedDirs: addedDirs(log),
    })
    runtime.timeoutMs = this.cachedSettings.options.lua_timeout_ms
    return this.cachedSettings
  }

  /** Changes the model or options for this session. */
  choose(choices: Choices): void {
    const log = this.needs.log()
    log?.record({ type: 'choices', ...choices })
    if (log && choices.options?.mode) setModeLock(log, undefined)
    this.preferences.choose(choices)
    this.refresh()
  }

  /** Notes the model in the log, however it came to be in force, so that a resumed session stays with it. */
  keepModel(): void {
    const log = this.needs.log()
    const { model } = this.settings
    if (model && model !== log?.choices.model) log?.record({ type: 'choices', model })
  }

  /** To be called when one of the sources of the settings has changed. */
  refresh(): void {
    this.cachedSettings = undefined
    if (this.settings.options.mode === 'sandbox') this.needs.lsp.endUnconfined()
    this.needs.onChange()
  }

  /** It may load the price data, so the start does not wait for it. */
  async lookUpWindow(): Promise<number | undefined> {
    const { model, providers } = this.settings
    const isKnown = providers.has(model?.split('/')[0] ?? '') && /\/./.test(model ?? '')
    this.knownWindow = isKnown ? await contextWindow(resolveModel(model, providers)) : undefined
    return this.knownWindow
  }

  /** A broken config throws, except in the chat, which opens on the defaults so that it can be mended. */
  async loadAtStart(scope: Scope): Promise<void> {
    const { frontEnd } = this.needs
    const screen = frontEnd.screen && !frontEnd.inBackground
    try {
      this.current = await this.loadOrInstall(this.current, 'startup', screen ? 'if-new' : 'never', scope)
    } catch (error) {
      if (!screen) throw error
      this.problem = messageOf(error)
      this.preferences.isUnguarded = this.imports.lacksConfig = true
      this.current = new LuaConfig(this.current.host)
      await this.current.load({ reason: 'startup', bare: this.needs.options.bare }, this.current.runtime.scope)
    }
    this.cachedSettings = undefined
    if (!this.problem) checkToolNames(this.current.draft, this.needs.options.tools)
    await this.followImports(screen ? 'if-new' : 'never', scope)
  }

  /** Brings what is imported from another agent up to date with its files. It needs no new Lua state. */
  async followImports(asking: Asking, scope: Scope): Promise<void> {
    const { imports, settings } = this
    const before = imports.items
    if (!(await imports.update(await this.needs.checkout(), settings, asking, scope))) return
    this.preferences.lacksRules = imports.lacksGuards
    this.cachedSettings = undefined
    if (!this.isLive) return
    this.refresh()
    // Following them would start one that has failed again, each time that any of the files is saved.
    if (JSON.stringify([...settings.mcpServers]) !== JSON.stringify([...this.settings.mcpServers])) this.followServers()
    imports.tellChanges(before)
  }

  /** Starts what the config has been holding back: its tasks and its MCP servers. */
  goLive(): void {
    const { events } = this.needs
    const { settings } = this
    for (const warning of idleGuards(settings)) events.notify('warning', warning)
    this.isLive = true
    this.current.goLive()
    this.needs.lsp.follow(settings.languageServers)
    this.followServers()
  }

  /** Starts the MCP servers that are new, have changed or have failed. */
  followServers(): void {
    const { mcp, options } = this.needs
    const { settings } = this
    const fromFrontEnd = (options.mcpServers ?? []).filter(({ name }) => !settings.mcpServers.has(name))
    mcp.follow([...settings.mcpServers.values(), ...fromFrontEnd])
  }

  /** To be run between turns. */
  async reload(scope: Scope, { askTrust = false, quietly = false } = {}): Promise<void> {
    const { frontEnd, events } = this.needs
    const old = this.current
    const asking = askTrust ? 'always' : frontEnd.attended ? 'if-new' : 'never'
    let next = new LuaConfig(old.host)
    try {
      next = await this.loadOrInstall(next, 'reload', asking, scope)
    } catch (error) {
      scope.signal.throwIfAborted()
      this.problem = '/reload shows why.'
      throw new UsageError(`${messageOf(error)}\nThe config that was running stays in force.`)
    } finally {
      void this.watch()
    }
    old.runtime.close()
    this.current = next
    if (!quietly) this.version++
    this.problem = undefined
    this.preferences.isUnguarded = this.imports.lacksConfig = false
    this.refresh()
    this.needs.onSwap()
    this.goLive()
    if (!quietly) events.notify('info', (await import('./changes.ts')).describeChanges(old, next))
    await this.followImports(asking, scope).finally(() => this.watch())
  }

  /** For a config that was loaded before there was a screen. It has the default keys and colours until it can be loaded again. */
  async gainScreen(): Promise<void> {
    const { draft, host } = this.current
    const defaults = new LuaConfig(host)
    await defaults.load({ reason: 'startup', bare: true }, defaults.runtime.scope)
    defaults.runtime.close()
    const actions = [...defaults.draft.keymaps].filter(([, bound]) => typeof bound === 'string')
    draft.keymaps = new Map([...actions, ...draft.keymaps])
    draft.theme = { ...defaults.draft.theme, ...draft.theme }
    this.refresh()
    this.needs.between((scope) => this.reload(scope, { quietly: true }))
  }

  /** Loads the config with these commits of its plugins, to see what comes of it. It never goes live. */
  async tryWith(pins: Pins, scope: Scope): Promise<Trial> {
    const trial = new LuaConfig({ ...this.current.host, notify: () => {} })
    trial.plugins.pins = pins
    const repository = async () => this.current.sources.repository
    const problem = await trial
      .load({ reason: 'startup', ...this.userConfig, repository }, scope)
      .then(() => undefined, messageOf)
    trial.runtime.close()
    scope.signal.throwIfAborted()
    return { wanted: [...trial.plugins.wanted.values()], problem }
  }

  /** Lua that was stopped in mid-step keeps serving, guards and all, until a fresh state can take over between turns. */
  rebuildIfDamaged(): void {
    if (!this.current.runtime.isDamaged || this.isClosed) return
    this.current.runtime.isDamaged = false
    this.needs.between(async (scope) => {
      await this.reload(scope, { quietly: true })
      if (this.needs.frontEnd.draws)
        this.needs.events.notify('info', 'The config was loaded afresh, which ended its tasks, programs and windows.')
    })
  }

  async watch(): Promise<void> {
    const { frontEnd, events } = this.needs
    if (!frontEnd.attended || !this.settings.options.auto_reload) return this.watcher?.close()
    try {
      const { ConfigWatcher } = await import('./watcher.ts')
      if (this.isClosed) return
      this.watcher ??= new ConfigWatcher(() => this.needs.between(this.reloadIfChanged))
      this.watcher.follow(new Map([...this.files, ...this.imports.files]))
    } catch (error) {
      events.notify('warning', `Saving the config will not reload it: ${messageOf(error)}`)
    }
  }

  close(): void {
    this.isClosed = true
    this.watcher?.close()
    this.current.runtime.close()
  }

  readonly reloadIfChanged = async (scope: Scope): Promise<void> => {
    if ([...this.files].some(([path, stamp]) => stampOf(statOf(path)) !== stamp)) await this.reload(scope)
    else await this.followImports('if-new', scope).finally(() => this.watch())
  }

  private get userConfig(): Pick<LoadRequest, 'user' | 'bare'> {
    const { config, bare } = this.needs.options
    const own = config?.own === false ? [] : [{ path: userConfigPath(), isRequired: false }]
    return { user: [...own, ...(config?.named ?? [])], bare }
  }

  /** Gives the state that loaded, which is a fresh one if plugins had to be installed first. */
  private async loadOrInstall(
    into: LuaConfig,
    reason: LoadRequest['reason'],
    asking: Asking,
    scope: Scope,
  ): Promise<LuaConfig> {
    try {
      await this.load(into, reason, asking, scope)
      return into
    } catch (error) {
      if (asking === 'never' || into.plugins.missing.size === 0) throw error
      const { offerInstall } = await import('./plugin-manager.ts')
      if (!(await offerInstall({ ...this.needs, config: this }, scope))) throw error
    }
    const fresh = new LuaConfig(into.host)
    await this.load(fresh, reason, asking, scope)
    return fresh
  }

  private async load(into: LuaConfig, reason: LoadRequest['reason'], asking: Asking, scope: Scope): Promise<void> {
    const request = { reason, ...this.userConfig }
    const files = into.sources.read
    this.files = files
    // A module may first be required long after loading.
    into.sources.onRead = () => into.loading || setImmediate(() => this.watch())
    if (this.needs.options.config?.repository === false) return into.load(request, scope)
    const repository: LoadRequest['repository'] = async () => {
      const { root } = await into.host.checkout()
      const lua = await this.trust.check(root, asking, scope)
      for (const path of lua?.files.keys() ?? []) files.set(path, stampOf(statOf(path)))
      return lua
    }
    await into.load({ ...request, repository }, scope)
  }
}
