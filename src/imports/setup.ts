// Claude Code's settings as they were last read. Only a session that has such files loads this.

import type { Settings } from '../settings/settings.ts'
import { stampOf, statOf } from '../system/files.ts'
import type { Entry } from './entry.ts'
import { HookEvents } from './hook-events.ts'
import type { HookHost } from './hook-runner.ts'
import { type Gate, type InForce, inForce } from './in-force.ts'
import type { Site, Source } from './places.ts'
import { readPlugin } from './read-plugin.ts'
import { readSettings } from './read-settings.ts'
import { readServerFile, readState } from './servers.ts'
import { needsTrust, scriptsIn, TrustDecisions } from './trust.ts'

const restricts = ({ effect }: Entry): boolean => ['deny', 'ask', 'fence'].includes(effect?.kind ?? '')

function entriesOf(source: Source, site: Site): Entry[] {
  if (source.plugin) return readPlugin(source.plugin, source, site)
  if (source.kind === 'servers') return readServerFile(source.path, source, site)
  return source.kind === 'state' ? readState(source, site) : readSettings(source, site)
}

export class Setup {
  /** The faults of settings files that have been broken since the start, so that their restrictions are not known. */
  unknownGuards: Entry[] = []
  private entries: Entry[] = []
  private root = ''
  decisions?: TrustDecisions
  private readonly lastGood = new Map<string, Entry[]>()
  private readonly postponed = new Set<string>()
  private readonly events: HookEvents

  constructor(host: HookHost) {
    this.events = new HookEvents(host)
  }

  /**
   * Gives the other files that the entries depend on, each with its stamp.
   * @param present the sources that exist
   */
  read(present: Source[], site: Site, isAtStart: boolean): [string, string][] {
    const unknown = this.unknownGuards
    this.unknownGuards = []
    const sources = present.filter(({ plugin }, at) => !plugin || plugin !== present[at - 1]?.plugin)
    for (const path of this.lastGood.keys()) if (!present.some((each) => each.path === path)) this.lastGood.delete(path)
    this.entries = sources.flatMap((source) => {
      const { path } = source
      const entries = entriesOf(source, site)
      const fault = entries.find((entry) => entry.fault === 'guards')
      if (!fault) {
        this.lastGood.set(path, entries)
        return entries
      }
      if (isAtStart || unknown.some((each) => each.path === path)) this.unknownGuards.push(fault)
      // Of a broken file, only what restricts is believed.
      const kept = this.lastGood.get(path)?.filter(({ effect }) => effect)
      const added = entries.filter((entry) => restricts(entry) && !kept?.some(({ what }) => what === entry.what))
      const outcome = kept ? 'What it held before stays in force' : 'Some of its deny rules may be missing'
      return [{ ...fault, reason: `${fault.reason}. ${outcome}` }, ...(kept ?? []), ...added]
    })
    this.root = site.root
    const shellScripts = this.entries.flatMap(({ effect }) => (effect?.kind === 'hook' ? effect.hook.shellScripts : []))
    const files = new Set([...this.entries.flatMap((entry) => [entry.path, ...scriptsIn(entry)]), ...shellScripts])
    const stamps = [...files].map((path): [string, string] => [path, stampOf(statOf(path))])
    this.decisions = new TrustDecisions(this.entries, site.root, this.postponed)
    return stamps
  }

  /** @param trust `all` for a run that the user has vouched for, and `none` while their config cannot be known */
  apply(own: Settings, trust: 'all' | 'stored' | 'none'): InForce {
    const gate: Gate = (entry) => {
      if (!needsTrust(entry) || trust === 'all') return undefined
      if (trust === 'none') return { status: 'unused', reason: 'your config did not load' }
      if (this.decisions?.isTrusted(entry)) return undefined
      return this.decisions?.isRefused(entry)
        ? { status: 'unused', reason: 'you refused it; see /trust' }
        : { status: 'waiting' }
    }
    const found = inForce(this.entries, own, this.root, gate)
    if (found.hooks.length === 0) return found
    const hooks = this.events.around(own.hooks, found.hooks, found.settings, this.root)
    return { ...found, settings: { ...found.settings, hooks } }
  }
}
