import type { SessionEvent } from '../../core/types.ts'
import { Feed, type Frame } from './feed.ts'

const KEPT_TURN_ENDS = 1000

const isLogged = (event: SessionEvent): boolean =>
  event.type === 'agent.event'
    ? isLogged(event.event)
    : event.type === 'message' || ('entry' in event && event.entry !== undefined)

/** One session's events, and the places among them at which its transcript and its history were last changed. */
export class SessionFeed extends Feed<SessionEvent> {
  /** The turns that have begun and not ended. */
  readonly running = new Set<string>()
  private lastChange = this.lastId
  private lastLogged = this.lastId
  /** Kept for longer than the rest, since a client may wait on a turn long after it ended. */
  private readonly turnEnds: Frame[] = []

  override add(event: SessionEvent): Frame {
    const frame = super.add(event)
    const { id } = frame
    if (event.type === 'message' || event.type === 'transcript.reset') this.lastChange = id
    if (this.lastChange === id || isLogged(event)) this.lastLogged = id
    if (event.type === 'turn.start') this.running.add(event.turn)
    if (event.type === 'turn.end') {
      this.running.delete(event.turn)
      if (this.turnEnds.push(frame) > KEPT_TURN_ENDS) this.turnEnds.shift()
    }
    return frame
  }

  /** Where to subscribe after reading the transcript: before the reply that is under way, if that is still kept. */
  get afterTranscript(): number {
    return this.holdsAllAfter(this.lastChange) ? this.lastChange : this.lastId
  }

  /** The same for the history, which also holds notices and sub-agents. */
  get afterHistory(): number {
    return this.holdsAllAfter(this.lastLogged) ? this.lastLogged : this.lastId
  }

  override after(id: number): string[] {
    const olderEnds = this.turnEnds.filter((frame) => frame.id > id && !this.holdsAllAfter(frame.id - 1))
    return [...olderEnds.map(({ text }) => text), ...super.after(id)]
  }
}
