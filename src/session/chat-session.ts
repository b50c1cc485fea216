import { messageOf } from '../core/errors.ts'
import type { Asked } from '../core/types.ts'
import type { Callback } from '../settings/callback.ts'
import type { HookEvents } from '../settings/hooks.ts'
import { Completer } from './input/completer.ts'
import { Session } from './session.ts'
import { announceUpdate, infoOf } from './status.ts'

/** A session with what only the chat needs: the Lua behind its keys and its footer, and completion as you type. */
export class ChatSession extends Session {
  readonly completer = new Completer(this.parts)

  /** Why the files on disk are not what is running, and whether only the defaults are. */
  get configProblem(): { text: string; isOnDefaults: boolean } | undefined {
    const { problem, preferences } = this.parts.config
    return problem ? { text: problem, isOnDefaults: preferences.isUnguarded } : undefined
  }

  /** The user's Lua files, of which some may not exist. */
  get configFiles(): string[] {
    return [...this.parts.config.current.sources.read.keys()]
  }

  /** Each gives undefined if it fails. */
  get keyHandlers(): ((key: HookEvents['key'][0]) => Promise<HookEvents['key'][1] | undefined>)[] {
    return this.settings.hooks.each('key').map(
      ({ name, call }) =>
        (key) =>
          this.parts.watchdog.run(name, (scope) => call(key, { ...scope, mayQueue: true })),
    )
  }

  /** Runs the function that a key is bound to. It gives undefined if it is stopped. */
  runBinding(binding: Callback<string>, draft: string): Promise<unknown> {
    const scope = { ...this.parts.queue.scope, mayQueue: true }
    return binding(draft, scope).catch((error) => (scope.signal.aborted ? undefined : Promise.reject(error)))
  }

  /** Shows why a key or a button failed, which may be that Lua passed a limit. */
  noteFailure(error: unknown): void {
    this.notify('error', messageOf(error))
    this.parts.config.rebuildIfDamaged()
  }

  /** The footer's pieces, by key. */
  async statuses(): Promise<Map<string, unknown>> {
    const { parts } = this
    const texts = new Map<string, unknown>()
    for (const [key, source] of new Map([...this.settings.statuses, ...parts.statuses])) {
      if (typeof source === 'string') texts.set(key, source)
      else texts.set(key, await parts.watchdog.run(`The status "${key}"`, (scope) => source(infoOf(parts), scope)))
    }
    return texts
  }

  /** How to search the options of an open question, if there is more to them than their labels. */
  searchOf(question: string): Asked['search'] {
    return this.parts.questions.searchOf(question)
  }

  /** A terminal has come or gone. */
  noteAttachment(): void {
    announceUpdate(this.parts)
  }

  /** For a session that was started with no screen, and now has one. */
  async gainScreen(): Promise<void> {
    await this.parts.config.gainScreen()
    await this.parts.workspace.discover(this.parts.queue.scope)
  }

  override async start(): Promise<void> {
    await super.start()
    await this.parts.workspace.discover(this.parts.queue.scope)
  }
}
