// The one door to Claude Code's settings. Where there are none, it costs a few stats and loads nothing more.

import { describeItems, type ImportedItem } from '../context/imported.ts'
import { UsageError } from '../core/errors.ts'
import { atMost, plural } from '../core/text.ts'
import type { Answer, NoticeLevel, Question, Scope, Warning } from '../core/types.ts'
import type { Settings } from '../settings/settings.ts'
import { stampOf, statOf } from '../system/files.ts'
import { shortPath } from '../system/paths.ts'
import type { HookHost } from './hook-runner.ts'
import { type Site, sourcesOf } from './places.ts'
import type { Setup } from './setup.ts'

export interface ImportNeeds {
  options: { cwd: string; config?: { repository: boolean }; trustImports?: boolean }
  frontEnd: { attended: boolean }
  events: { notify(level: NoticeLevel, text: string): void; warn(warnings: Warning[], replaced?: Warning[]): void }
  questions: { ask(question: Omit<Question, 'id'>, signal: AbortSignal): Promise<Answer> }
  hookHost: HookHost
}

export type Asking = 'never' | 'if-new' | 'always'

const MAX_NAMED = 8

export class Imports {
  /** Each file that could change what is imported, with its stamp when it was read. */
  files = new Map<string, string>()
  /** What came of each entry, as of the last `apply`. */
  items: ImportedItem[] = []
  /** Set while the user's config has failed to load. It might turn all this off, so nothing runs until it is mended. */
  lacksConfig = false
  private setup?: Setup
  private site?: string
  private passedOver: ImportedItem[] = []
  /** What the user was last told. */
  private summary?: string
  private faults: Warning[] = []

  constructor(private readonly needs: ImportNeeds) {}

  /** Whether a settings file has been broken since the start. */
  get lacksGuards(): boolean {
    return Boolean(this.setup?.unknownGuards.length)
  }

  lacksGuardsOf(path: string): boolean {
    return this.setup?.unknownGuards.some((fault) => fault.path === path) ?? false
  }

  /** Reads the files again if they have changed, and offers what waits for trust. False if all is as it was. */
  async update(place: Omit<Site, 'plugins'>, own: Settings, asking: Asking, { signal }: Scope): Promise<boolean> {
    const { options, questions, hookHost } = this.needs
    const site = { root: place.root, mainRoot: place.mainRoot, cwd: place.cwd, plugins: [...own.plugins.values()] }
    const whyOff =
      options.config?.repository === false
        ? '--no-config or --bare was given'
        : !own.options.other_tools_dirs && 'other_tools_dirs is off'
    const key = JSON.stringify([site.root, whyOff, site.plugins.map(({ dir, name }) => [dir, name])])
    const hasChanged = key !== this.site || [...this.files].some(([path, stamp]) => stampOf(statOf(path)) !== stamp)
    if (hasChanged || asking === 'always') {
      const sources = sourcesOf(site)
      const files = new Map(sources.map(({ path }) => [path, stampOf(statOf(path))]))
      const present = sources.filter(({ path }) => files.get(path))
      if (!whyOff && present.length > 0) this.setup ??= new (await import('./setup.ts')).Setup(hookHost)
      const more = this.setup?.read(whyOff ? [] : present, site, this.site === undefined) ?? []
      this.passedOver = whyOff
        ? present.map(({ path }) => ({ path, what: 'all of it', status: 'unused', reason: whyOff }))
        : []
      this.files = new Map(whyOff ? [] : [...more, ...files])
      this.site = key
    }
    if (!this.setup || asking === 'never' || options.trustImports || this.lacksConfig) return hasChanged
    await this.setup.decisions?.offer((question) => questions.ask(question, signal), asking === 'always')
    return true
  }

  /** The config's settings, with what is in force of the imported ones. */
  apply(own: Settings): Settings {
    const trust = this.lacksConfig ? 'none' : this.needs.options.trustImports ? 'all' : 'stored'
    const found = own.options.other_tools_dirs ? this.setup?.apply(own, trust) : undefined
    this.items = [...(found?.items ?? []), ...this.passedOver]
    return found?.settings ?? own
  }

  /** With no chat to mend it in, a run does not start without the deny rules that it was meant to have. */
  requireGuards(): void {
    const [fault] = this.setup?.unknownGuards ?? []
    if (!fault) return
    throw new UsageError(
      `${shortPath(fault.path)}${fault.line ? `:${fault.line}` : ''}: ${fault.what} ${fault.reason}. It may hold deny rules, so nothing was run. Mend it, or set other_tools_dirs = false.`,
    )
  }

  /** Names each fault once, and sums up the rest in one line whenever that changes. */
  sumUp(items: ImportedItem[]): void {
    const { events, frontEnd } = this.needs
    this.tellFaults(items)
    const count = (wanted: string): number =>
      items.filter((item) => item.status === wanted && !this.passedOver.includes(item)).length
    const [waiting, unused] = [count('waiting'), frontEnd.attended ? count('unused') : 0]
    const parts = [
      waiting > 0 &&
        `${plural(waiting, 'item')} waiting for ${frontEnd.attended ? '/trust' : 'trust (pass --trust-imports)'}`,
      unused > 0 && `${plural(unused, 'item')} not used`,
    ].filter(Boolean)
    const summary =
      parts.length > 0
        ? `From other agents: ${parts.join(', ')}. See ${frontEnd.attended ? '/context' : 'rille check'}.`
        : undefined
    if (summary && summary !== this.summary) events.notify(waiting > 0 ? 'warning' : 'info', summary)
    this.summary = summary
  }

  private tellFaults(items: ImportedItem[]): void {
    const faults = describeItems(items.filter(({ status }) => status === 'broken'))
    this.needs.events.warn(faults, this.faults)
    this.faults = faults
  }

  /** Says what has come into force (+), what has left it (−), and what is newly at fault. */
  tellChanges(before: ImportedItem[]): void {
    this.tellFaults(this.items)
    const used = (items: ImportedItem[]): Set<string> =>
      new Set(items.flatMap(({ status, what }) => (status === 'used' ? what : [])))
    const [then, now] = [used(before), used(this.items)]
    const changes = [
      ...[...then].flatMap((what) => (now.has(what) ? [] : `−${what}`)),
      ...[...now].flatMap((what) => (then.has(what) ? [] : `+${what}`)),
    ]
    if (changes.length > 0)
      this.needs.events.notify('info', `From Claude Code: ${atMost(changes, MAX_NAMED).join(', ')}.`)
  }
}
