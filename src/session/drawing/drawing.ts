import type { Watchdog } from '../../config/watchdog.ts'
import type { Message, SessionEvent } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'
import type { SessionInfo, Settings } from '../../settings/settings.ts'
import { Renderers } from './renderers.ts'
import { Widgets } from './widgets.ts'
import { Windows } from './windows.ts'

interface Needs {
  events: Events
  watchdog: Watchdog
  /** Whether the front end shows any of it. If not, no Lua is run to draw. */
  draws: boolean
  settings(): Settings
  /** Gives nothing while no session is open. */
  info(): SessionInfo | undefined
  messages(): readonly Message[]
}

/** All that Lua draws. It reaches every front end as events, and none of it is stored. */
export class Drawing {
  readonly widgets: Widgets
  readonly windows: Windows
  private readonly renderers: Renderers

  constructor(private readonly needs: Needs) {
    const { events, watchdog, draws } = needs
    this.widgets = new Widgets(events.emit, watchdog, () => (draws ? needs.info() : undefined))
    this.windows = new Windows(events, draws)
    this.renderers = new Renderers(events.emit, watchdog, () => needs.settings().renderers)
    if (draws) events.subscribe((event) => this.follow(event))
  }

  /** What a client that joins now needs in order to show the same. */
  get events(): SessionEvent[] {
    return [...this.renderers.events, ...this.widgets.events, ...this.windows.opened]
  }

  /** Takes down what the last config drew. */
  startOver(): void {
    this.widgets.clear()
    this.windows.closeAll()
    if (this.needs.draws) void this.renderers.redraw(this.needs.messages())
  }

  private follow(event: SessionEvent): void {
    if (event.type === 'message') this.renderers.add(event.message)
    if (event.type === 'transcript.reset') void this.renderers.redraw(this.needs.messages())
    if (['message', 'transcript.reset', 'session.updated'].includes(event.type)) this.widgets.refresh()
  }
}
