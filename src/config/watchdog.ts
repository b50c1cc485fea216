import { messageOf } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import { stopwatch } from '../lua/meter.ts'
import type { LiveConfig } from './live-config.ts'

/** Longer than this and the screen stutters. A few such calls are forgiven, since a first one may load modules. */
const SLOW_MS = 50
const MAX_SLOW_CALLS = 3

/** Runs the Lua that a screen calls again and again. A function that throws or is slow is named and set aside. */
export class Watchdog {
  /** A state that is rebuilt after a time-out keeps the config's version, since it has the same faults. */
  private version = 0
  private readonly setAside = new Set<string>()
  private readonly slowCalls = new Map<string, number>()

  constructor(
    private readonly config: LiveConfig,
    private readonly events: Events,
  ) {}

  /**
   * Gives undefined if the function fails or has been set aside.
   * @param name starts a sentence, as `The status "clock"` does
   */
  async run<T>(name: string, call: (scope: Scope) => Promise<T>): Promise<T | undefined> {
    const { runtime } = this.config.current
    if (this.isOff(name)) return undefined
    try {
      const elapsed = stopwatch()
      const result = call(runtime.scope)
      // Lua runs until it first waits, and only that holds up the screen.
      const ms = elapsed()
      const value = await result
      if (ms > SLOW_MS) this.noteSlow(name, ms)
      return value
    } catch (error) {
      if (!runtime.scope.signal.aborted) this.noteFailure(name, messageOf(error))
      return undefined
    }
  }

  isOff(name: string): boolean {
    this.forgetOnEdit()
    return this.setAside.has(name)
  }

  noteFailure(name: string, cause: string): void {
    this.turnOff(name, 'failed', cause)
    this.config.rebuildIfDamaged()
  }

  private forgetOnEdit(): void {
    const version = this.config.version
    if (version === this.version) return
    this.version = version
    this.setAside.clear()
    this.slowCalls.clear()
  }

  private noteSlow(name: string, ms: number): void {
    const count = (this.slowCalls.get(name) ?? 0) + 1
    this.slowCalls.set(name, count)
    if (count >= MAX_SLOW_CALLS)
      this.turnOff(name, 'is too slow', `it computed for ${Math.round(ms)} ms, and the limit is ${SLOW_MS}.`)
  }

  private turnOff(name: string, fault: string, cause: string): void {
    if (this.setAside.has(name)) return
    this.setAside.add(name)
    this.events.notify('error', `${name} ${fault}, and is off until the config changes: ${cause}`)
  }
}
