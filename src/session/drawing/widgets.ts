import { isDeepStrictEqual } from 'node:util'
import type { Watchdog } from '../../config/watchdog.ts'
import type { Emit, EventOf } from '../../core/types.ts'
import type { SessionInfo, Widget } from '../../settings/settings.ts'

/** Changes come in bursts, and a widget that itself changes the session must not spin. */
const REFRESH_MS = 30

/** The panels that Lua keeps beside the transcript. Each is announced only when it looks different. */
export class Widgets {
  private readonly sources = new Map<string, Widget>()
  private readonly shown = new Map<string, EventOf<'widget'>>()
  private timer?: NodeJS.Timeout

  /** @param info gives nothing while no session is open */
  constructor(
    private readonly emit: Emit,
    private readonly watchdog: Watchdog,
    private readonly info: () => SessionInfo | undefined,
  ) {}

  get events(): EventOf<'widget'>[] {
    return [...this.shown.values()]
  }

  set(key: string, widget: Widget | undefined): void {
    if (widget) this.sources.set(key, widget)
    else this.sources.delete(key)
    this.refresh()
  }

  clear(): void {
    for (const key of this.sources.keys()) this.set(key, undefined)
  }

  /** To be called when the session has changed. */
  refresh(): void {
    if (this.sources.size + this.shown.size === 0) return
    this.timer ??= setTimeout(() => {
      this.timer = undefined
      for (const key of new Set([...this.sources.keys(), ...this.shown.keys()])) void this.draw(key)
    }, REFRESH_MS).unref()
  }

  private async draw(key: string): Promise<void> {
    const source = this.sources.get(key)
    const { content, place = 'above' } = source ?? {}
    const info = typeof content === 'function' ? this.info() : undefined
    const lines =
      typeof content === 'function'
        ? info && (await this.watchdog.run(`The widget "${key}"`, (scope) => content(info, scope)))
        : content
    const event = { type: 'widget', key, place, lines: lines ?? [] } as const
    const isSame = isDeepStrictEqual(event, this.shown.get(key) ?? { ...event, lines: [] })
    if (isSame || this.sources.get(key) !== source) return
    if (event.lines.length > 0) this.shown.set(key, event)
    else this.shown.delete(key)
    this.emit(event)
  }
}
