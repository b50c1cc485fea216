import { randomId } from '../../core/async.ts'
import { messageOf, UsageError } from '../../core/errors.ts'
import type { EventOf, PluginWindow, Scope } from '../../core/types.ts'
import type { Events } from '../../events/events.ts'
import type { OpenWindow, WindowRequest } from '../../lua/host.ts'

const MAX_WINDOWS = 20

interface Open {
  window: PluginWindow
  keys: WindowRequest['keys']
  close(value?: unknown): void
}

/** The windows that Lua has open. */
export class Windows {
  private readonly all = new Map<string, Open>()

  /** @param draws false for a front end that has no windows. There each is shown as text, and closes at once. */
  constructor(
    private readonly events: Events,
    private readonly draws: boolean,
  ) {}

  get opened(): EventOf<'window'>[] {
    return [...this.all.values()].map(({ window }) => ({ type: 'window', window }))
  }

  open({ keys, ...content }: WindowRequest): OpenWindow {
    if (this.all.size >= MAX_WINDOWS) throw new Error(`${MAX_WINDOWS} windows are open, which is the limit.`)
    const id = randomId()
    let settle = (_value?: unknown): void => {}
    const closed = new Promise((resolve) => {
      settle = resolve
    })
    const open: Open = {
      keys,
      window: { id, ...content, keys: [...keys].map(([key, { description }]) => ({ key, description })) },
      close: (value) => {
        if (this.all.delete(id)) this.events.emit({ type: 'window.closed', id })
        settle(value)
      },
    }
    const set: OpenWindow['set'] = (change) => {
      if (!this.all.has(id)) return false
      open.window = { ...open.window, line: undefined, ids: undefined, ...change }
      this.events.emit({ type: 'window', window: open.window })
      return true
    }
    if (this.draws) {
      this.all.set(id, open)
      set(content)
    } else {
      this.events.report(content.title, content.lines.map((line) => line.map(({ text }) => text).join('')).join('\n'))
      settle()
    }
    return { set, close: open.close, closed }
  }

  has(id: string): boolean {
    return this.all.has(id)
  }

  close(id: string): void {
    this.all.get(id)?.close()
  }

  closeAll(): void {
    for (const open of this.all.values()) open.close()
  }

  /**
   * Runs a key's function. Its failure is shown, and the window stays.
   * @param at where the cursor is: a line's number from 1, or its id
   * @param terminal it was pressed in the chat
   */
  press(id: string, key: string, at: number | string, terminal: boolean, scope: Scope): Promise<unknown> {
    const open = this.all.get(id)
    const bound = open?.keys.get(key)
    if (!open || !bound) throw new UsageError(`The window has no key "${key}".`)
    const { ids = [], lines } = open.window
    const line = typeof at === 'string' ? ids.indexOf(at) + 1 : Math.min(at, lines.length)
    if (typeof at === 'string' && line === 0) throw new UsageError('That line has left the window.')
    return bound.run({ line: line || undefined, id: ids[line - 1], terminal }, scope).catch((error) => {
      if (!scope.signal.aborted && this.all.has(id))
        this.events.notify('error', `The key ${key} of the window "${open.window.title}" failed: ${messageOf(error)}`)
    })
  }
}
