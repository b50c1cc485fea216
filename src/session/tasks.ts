import { abortable } from '../core/async.ts'

/** How long work may take to wind down before Rille goes on without it. */
export const WIND_DOWN_MS = 5000

export const windDown = (work: Promise<unknown>): Promise<unknown> =>
  abortable(work, AbortSignal.timeout(WIND_DOWN_MS)).catch(() => {})

/** Work beside the turns, such as what Lua spawned, that a headless run waits a little for. */
export class Tasks {
  private readonly running = new Set<Promise<unknown>>()

  track(work: Promise<unknown>): void {
    this.running.add(work)
    void work.finally(() => this.running.delete(work))
  }

  async windDown(): Promise<void> {
    if (this.running.size > 0) await windDown(Promise.all(this.running))
  }
}
