import { oneLine } from '../../core/text.ts'
import type { Session } from '../../session/session.ts'
import { infoOf } from '../../session/status.ts'
import type { StatusText } from '../../settings/settings.ts'

const LATER_MS = 300

/** The footer's pieces, as Lua last gave them. */
export class Statuses {
  values = new Map<string, string>()
  private state: 'unstarted' | 'fresh' | 'refreshing' | 'overtaken' = 'unstarted'
  private timer?: NodeJS.Timeout

  constructor(
    private readonly session: Session,
    private readonly redraw: () => void,
  ) {}

  /** Until this, a starting session's many changes cost no Lua. */
  start(): Promise<void> {
    this.state = 'fresh'
    return this.refresh()
  }

  /** For changes that come in floods, as the messages of many sub-agents do. */
  refreshLater(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined
      void this.refresh()
    }, LATER_MS)
  }

  async refresh(): Promise<void> {
    if (this.state === 'unstarted') return
    if (this.state !== 'fresh') {
      this.state = 'overtaken'
      return
    }
    this.state = 'refreshing'
    const values = new Map<string, string>()
    for (const [key, source] of new Map([...this.session.settings.statuses, ...this.session.statuses])) {
      const text = await this.evaluate(key, source)
      if (text) values.set(key, oneLine(text, 120))
    }
    const wasOvertaken = (this.state as Statuses['state']) === 'overtaken'
    this.values = values
    this.state = 'fresh'
    this.redraw()
    // By a timer, so that a function which itself changes the session cannot spin the screen.
    if (wasOvertaken) setTimeout(() => this.refresh(), 16)
  }

  private async evaluate(key: string, source: StatusText): Promise<string | undefined> {
    if (typeof source === 'string') return source
    const { session } = this
    const text = await session.watchdog.run(`The status "${key}"`, (scope) => source(infoOf(session), scope))
    return text ? String(text) : undefined
  }
}
