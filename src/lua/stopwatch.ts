import type { LoadedPlugin } from '../settings/settings.ts'
import { uptimeMs } from '../system/clock.ts'

/** Adds up each plugin's load time. What one spends on loading another counts for that other alone. */
export class Stopwatch {
  private charged = 0

  /** Gives the function that stops it. */
  start(plugin: LoadedPlugin): () => void {
    const uncharged = (): number => uptimeMs() - this.charged
    const started = uncharged()
    return () => {
      const ms = uncharged() - started
      plugin.loadMs += ms
      this.charged += ms
    }
  }
}
