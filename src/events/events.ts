import { warningKey } from '../context/discover.ts'
import type { Emit, Input, NoticeLevel, SessionEvent, Warning } from '../core/types.ts'
import { shortPath } from '../system/paths.ts'

/** A session's one stream of events, and the usual ways to say something on it. */
export class Events {
  private readonly listeners = new Set<Emit>()
  private readonly pending: SessionEvent[] = []
  private readonly shownWarnings = new Set<string>()

  constructor(private readonly cwd: string) {}

  subscribe(listener: Emit): () => void {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  /** An event that a listener causes waits for the one in hand, so that every listener sees the same order. */
  readonly emit: Emit = (event) => {
    if (this.pending.push(event) > 1) return
    try {
      for (const next of this.pending) for (const listener of this.listeners) listener(next)
    } finally {
      this.pending.length = 0
    }
  }

  notify(level: NoticeLevel, text: string): void {
    this.emit({ type: 'notice', level, text })
  }

  report(title: string, text: string): void {
    this.emit({ type: 'report', title, text })
  }

  /** Returns input that was not sent to the editor that it came from. */
  handBack(inputs: readonly Input[]): void {
    for (const client of new Set(inputs.map(({ client }) => client))) {
      const own = inputs.filter((input) => input.client === client)
      const images = own.flatMap(({ images = [] }) => images)
      const text = own.map(({ text }) => text).join('\n\n')
      this.emit({ type: 'input.returned', text, ...(client && { client, ...(images.length > 0 && { images }) }) })
    }
  }

  /**
   * Shows each warning the first time it is seen.
   * @param replaced the warnings that these take the place of. One that has gone is shown again if it comes back.
   */
  warn(warnings: Warning[], replaced: Warning[] = []): void {
    const current = new Set(warnings.map(warningKey))
    for (const key of replaced.map(warningKey)) if (!current.has(key)) this.shownWarnings.delete(key)
    for (const warning of warnings)
      this.warnOnce(`${shortPath(warning.path, this.cwd)}: ${warning.message}`, warningKey(warning))
  }

  warnOnce(text: string, key = text): void {
    if (this.shownWarnings.has(key)) return
    this.shownWarnings.add(key)
    this.notify('warning', text)
  }
}
