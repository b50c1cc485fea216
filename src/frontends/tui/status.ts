import { oneLine } from '../../core/text.ts'
import type { ChatSession } from '../../session/chat-session.ts'

const LATER_MS = 300

/** The footer's pieces, as Lua last gave them. */
export class Statuses {
  values = new Map<string, string>()
  private state: 'unstarted' | 'fresh' | 'refreshing' | 'overtaken' = 'unstarted'
  private timer?: NodeJS.Timeout

  constructor(
    private readonly session: ChatSession,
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
    for (const [key, text] of await this.session.statuses()) if (text) values.set(key, oneLine(String(text), 120))
    const wasOvertaken = (this.state as Statuses['state']) === 'overtaken'
    this.values = values
    this.state = 'fresh'
    this.redraw()
    // By a timer, so that a function which itself changes the session cannot spin the screen.
    if (wasOvertaken) setTimeout(() => this.refresh(), 16)
  }
}
