import { isDeepStrictEqual } from 'node:util'
import type { Watchdog } from '../../config/watchdog.ts'
import type { Emit, EventOf, Message } from '../../core/types.ts'
import type { DrawnCall, Settings } from '../../settings/settings.ts'

/** A session that is opened again has only its latest calls drawn, so that it opens as fast at any length. */
const MAX_REDRAWN = 200

interface Placed extends Pick<EventOf<'call.drawn'>, 'message' | 'call'> {
  drawn: DrawnCall
}

/** Has Lua draw the main agent's tool calls, once when each is made and once when it has ended. */
export class Renderers {
  private readonly shown = new Map<string, EventOf<'call.drawn'>>()
  private messages = 0
  /** The calls of the last reply. */
  private latest: Placed[] = []
  /** Rises when the transcript starts over, which voids what is still being drawn. */
  private generation = 0

  constructor(
    private readonly emit: Emit,
    private readonly watchdog: Watchdog,
    private readonly renderers: () => Settings['renderers'],
  ) {}

  get events(): EventOf<'call.drawn'>[] {
    return [...this.shown.values()]
  }

  add(message: Message): void {
    for (const placed of this.take(message)) void this.draw(placed)
  }

  /** For another transcript, or another config. */
  async redraw(messages: readonly Message[]): Promise<void> {
    const generation = ++this.generation
    for (const { lines: _, ...event } of this.shown.values()) this.emit(event)
    this.shown.clear()
    this.messages = 0
    const calls = [...new Set(messages.flatMap((message) => this.take(message)))]
    for (const placed of calls.slice(-MAX_REDRAWN).reverse()) {
      // Keys and frames come in between.
      await new Promise(setImmediate)
      if (generation === this.generation) await this.draw(placed)
    }
  }

  /** Counts a message in, and gives the calls that have to be drawn because of it. */
  private take(message: Message): Placed[] {
    const index = this.messages++
    if (message.role === 'user') return []
    if (message.role === 'assistant') {
      const calls = (message.tool_calls ?? []).map(({ id, name, args }, call) => ({
        message: index,
        call,
        drawn: { id, name, args },
      }))
      this.latest = calls
      return calls.filter(({ drawn }) => this.renderers().has(drawn.name))
    }
    const { id, text, is_error, diff, ms } = message
    const placed = this.latest.find(({ drawn }) => drawn.id === id && !drawn.result)
    if (placed) placed.drawn = { ...placed.drawn, result: { text, is_error, diff, ms } }
    return placed && this.renderers().has(placed.drawn.name) ? [placed] : []
  }

  private async draw(placed: Placed): Promise<void> {
    const { generation } = this
    const { message, call, drawn } = placed
    const render = this.renderers().get(drawn.name)
    const lines = render && (await this.watchdog.run(`The renderer of ${drawn.name}`, (scope) => render(drawn, scope)))
    const key = `${message} ${call}`
    if (
      generation !== this.generation ||
      drawn !== placed.drawn ||
      isDeepStrictEqual(lines, this.shown.get(key)?.lines)
    )
      return
    const event = { type: 'call.drawn', message, call, lines } as const
    if (lines) this.shown.set(key, event)
    else this.shown.delete(key)
    this.emit(event)
  }
}
