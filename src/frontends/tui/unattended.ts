// What becomes of a session when no terminal is attached to it.
import { Stopped } from '../../core/errors.ts'
import type { Summary } from '../../core/types.ts'
import type { Session } from '../../session/session.ts'

const HOUR_MS = 3_600_000

export class Unattended {
  private isAlone = false
  /** Someone chose to leave it working, so its work has no time limit. */
  private isChosen = false
  private status?: Summary['status']
  private timer?: NodeJS.Timeout

  constructor(
    private readonly session: Session,
    private readonly end: (cause?: Stopped) => void,
  ) {
    session.subscribe((event) => void (event.type === 'session.updated' && this.follow()))
  }

  /** Gives whether the session goes on. */
  begin(isChosen: boolean): boolean {
    const { session } = this
    this.isChosen ||= isChosen
    if (!session.isLoaded || !session.log.isSaved || !(isChosen ? session.isBusy : session.isAtWork)) return false
    const { on_hangup, mode } = session.settings.options
    const stops = on_hangup === 'default' ? mode === 'auto' : on_hangup === 'stop'
    if (stops && !this.isChosen) return false
    this.isAlone = true
    this.follow()
    return true
  }

  cancel(): void {
    this.isAlone = false
    this.status = undefined
    clearTimeout(this.timer)
  }

  private follow(): void {
    const { session } = this
    const status = this.isAlone && !session.isClosing ? session.summary().status : undefined
    if (status === this.status) return
    this.status = status
    clearTimeout(this.timer)
    if (status === 'waiting') this.pauseAfter(24 * HOUR_MS, 'its question had no answer for a day')
    if (status === 'running' && !this.isChosen) this.pauseAfter(HOUR_MS, 'it had worked for an hour with no terminal')
    if (status === 'idle') void session.finished().then(() => this.isAlone && this.end())
  }

  private pauseAfter(ms: number, why: string): void {
    this.timer = setTimeout(() => this.end(new Stopped(why)), ms)
  }
}
