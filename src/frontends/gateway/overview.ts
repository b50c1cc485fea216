import { type FSWatcher, watch } from 'node:fs'
import type { Summary } from '../../core/types.ts'
import { presences } from '../../store/presence.ts'
import { privateDir } from '../../system/data-file.ts'
import { Feed } from './feed.ts'
import type { Hub } from './hub.ts'

type Change = { type: 'session.updated'; session: Summary } | { type: 'session.deleted'; id: string }

/** Changes that come together are passed on as one. */
const SETTLE_MS = 30
/** A Rille that is killed leaves its files as they are, so only asking after it shows that. */
const CHECK_MS = 2000

/** Tells of each change to any session's summary, whichever Rille made it. */
export class Overview {
  readonly feed = new Feed<Change>()
  readonly listeners = new Set<(summary: Summary, before?: Summary) => void>()
  private readonly told = new Map<string, Summary>()
  private readonly due = new Set<string>()
  private settling?: NodeJS.Timeout
  private readonly checker = setInterval(() => this.checkOnPeers(), CHECK_MS).unref()
  private readonly watchers: FSWatcher[] = []

  constructor(private readonly hub: Hub) {
    hub.onChange((id) => {
      this.due.add(id)
      this.settling ??= setTimeout(() => this.tell(), SETTLE_MS).unref()
    })
    this.checkOnPeers()
  }

  /** Throws if the system has no watches to spare. Changes by other Rilles then show within seconds, or on a reload. */
  watch(): void {
    const follow = (folder: string, idOf: (file: string, kind: string) => string | undefined): number =>
      this.watchers.push(
        watch(privateDir(folder), { persistent: false }, (kind, file) => {
          const id = file && idOf(file, kind)
          if (id) this.hub.changed(id)
        }).on('error', () => {}),
      )
    follow('live', (file) => presences.nameOf(file))
    // Not each write to a log, which would mean reading all of it again.
    follow('sessions', (file, kind) => (kind === 'rename' ? /^(.+)\.jsonl$/ : /^(.+)\.index$/).exec(file)?.[1])
  }

  close(): void {
    clearInterval(this.checker)
    for (const watcher of this.watchers) watcher.close()
  }

  private checkOnPeers(): void {
    const elsewhere = [...this.told.values()].filter(({ open_in }) => open_in && open_in !== 'gateway')
    for (const id of new Set([...presences.names(), ...elsewhere.map(({ id }) => id)]))
      if (!this.hub.ifOpen(id)) this.hub.changed(id)
  }

  private tell(): void {
    this.settling = undefined
    for (const id of this.due) {
      this.due.delete(id)
      const [before, session] = [this.told.get(id), this.read(id)]
      if (session && JSON.stringify(session) === JSON.stringify(before)) continue
      if (session) this.told.set(id, session)
      else this.told.delete(id)
      this.feed.add(session ? { type: 'session.updated', session } : { type: 'session.deleted', id })
      if (!session) continue
      if (!session.open_in && before?.open_in !== 'gateway') this.hub.noteWrittenElsewhere(session)
      for (const listener of this.listeners) listener(session, before)
    }
  }

  private read(id: string): Summary | undefined {
    try {
      return this.hub.find(id)
    } catch {
      // The list leaves out a session that cannot be read, too.
      return undefined
    }
  }
}
