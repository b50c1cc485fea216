import type { HookEvents } from '../../settings/hooks.ts'
import { keyName, WAY_OUT } from '../../settings/screen.ts'
import type { Settings } from '../../settings/settings.ts'
import { graphemes } from './cells.ts'
import { FOLD_CHARS } from './editor.ts'
import type { InputEvent } from './input.ts'
import type { ChatState } from './state.ts'

export type Binding = ReturnType<Settings['keymaps']['get']>

/** How long keys that mean something by themselves wait for the rest of a sequence. */
const SEQUENCE_MS = 1000
const WAITING = Symbol('waiting')

/** The name that a keymap has for an event, or none. */
function nameOf(event: InputEvent): string {
  if (event.type !== 'text') return event.type === 'key' ? event.name : ''
  const lower = event.text.toLowerCase()
  return event.text === ' ' ? 'space' : /\s/.test(lower) ? '' : keyName(lower, { shift: lower !== event.text })
}

const sequenceOf = (events: InputEvent[]): string => events.map(nameOf).join(' ')

function payloadOf(event: InputEvent): HookEvents['key'][0] | undefined {
  if (event.type === 'text' && event.text.length <= FOLD_CHARS)
    return { key: event.text === ' ' ? 'space' : event.text, text: event.text }
  if (event.type === 'key' && event.name !== WAY_OUT) return { key: event.name, after_escape: event.afterEscape }
  return undefined
}

/** Decides who gets each key, in the order they came: a dialog, a sequence under way, a `key` handler or the keymap. */
export class Keyboard {
  /** Resolves when the keys so far have been dealt with. */
  idle: Promise<void> = Promise.resolve()
  private readonly queue: InputEvent[] = []
  private isDraining = false
  /** The start of a sequence. */
  private held: InputEvent[] = []
  private timer?: NodeJS.Timeout
  /** Later keys wait for the clipboard, or an Enter would send the draft without what was pasted. */
  private pasting?: Promise<void>

  constructor(
    private readonly state: ChatState,
    private readonly target: Record<'toDialog' | 'toChat', (event: InputEvent, bound: Binding) => unknown>,
  ) {}

  push(event: InputEvent): void {
    this.queue.push(event)
    this.resume()
  }

  private get keymaps(): Settings['keymaps'] {
    return this.state.session.settings.keymaps
  }

  private resume(): void {
    if (!this.isDraining) this.idle = this.drain()
  }

  /** It waits only for a handler or the clipboard. */
  private async drain(): Promise<void> {
    this.isDraining = true
    for (let event = this.next(); event; event = this.next()) {
      if (this.goesToDialog(event)) continue
      if (this.held.length > 0) this.continueSequence(event)
      else if (!this.state.session.settings.hooks.has('key') || !(await this.offer(event))) this.hold([event])
      if (this.pasting) await this.pasting
      this.pasting = undefined
    }
    this.isDraining = false
  }

  /** A run of text is taken apart only where its characters may be keys. */
  private next(): InputEvent | undefined {
    const event = this.queue.shift()
    if (event?.type !== 'text' || event.text.length === 1 || event.text.length > FOLD_CHARS || this.isAsking)
      return event
    const keys = graphemes(event.text).map((text): InputEvent => ({ type: 'text', text }))
    const mayBeKeys =
      this.held.length > 0 ||
      this.state.session.settings.hooks.has('key') ||
      [...new Set(keys.map(nameOf))].some((name) => this.keymaps.has(name) || this.isPrefix(name))
    if (!mayBeKeys) return event
    this.queue.unshift(...keys)
    return this.queue.shift()
  }

  private get isAsking(): boolean {
    const { dialog } = this.state
    return dialog !== undefined && dialog.content.kind !== 'report' && !dialog.isPassive
  }

  private goesToDialog(event: InputEvent): boolean {
    const { state } = this
    if (!state.dialog) return false
    this.keepHeldText()
    const meant = nameOf(event) === 'escape' ? state.overlays.justCovered : undefined
    meant?.close({ value: null })
    if (meant) return true
    const bound = this.keymaps.get(nameOf(event))
    // Typing on closes a panel that is only for reading.
    if (!this.isAsking && (event.type === 'text' || event.type === 'paste' || String(bound).startsWith('/')))
      state.dialog.close({ value: null })
    if (!state.dialog) return false
    this.deliver('toDialog', event, bound)
    return true
  }

  /** Whether a handler took the key. */
  private async offer(event: InputEvent): Promise<boolean> {
    const { session } = this.state
    const payload = payloadOf(event)
    if (!payload) return false
    for (const handler of session.keyHandlers) {
      // Lua that has waited goes on in a later turn of the event loop than this one.
      let turn: NodeJS.Immediate | undefined
      const waits = new Promise<typeof WAITING>((resolve) => {
        turn = setImmediate(resolve, WAITING)
      })
      const answer = await Promise.race([handler(payload), waits])
      clearImmediate(turn)
      if (answer === WAITING) return true
      if (answer?.action) this.deliver('toChat', event, answer.action)
      else if (answer?.take) this.state.typedAt = Date.now()
      else continue
      return true
    }
    return false
  }

  private isPrefix(sequence: string): boolean {
    return [...this.keymaps.keys()].some((key) => key.startsWith(`${sequence} `))
  }

  private continueSequence(event: InputEvent): void {
    const keys = [...this.held, event]
    if (this.keymaps.has(sequenceOf(keys)) || this.isPrefix(sequenceOf(keys))) return this.hold(keys)
    this.queue.unshift(event)
    this.release()
  }

  private hold(keys: InputEvent[]): void {
    clearTimeout(this.timer)
    this.held = keys
    if (!this.isPrefix(sequenceOf(keys))) return this.release()
    if (keys.some(({ type }) => type === 'text') || this.boundLength() > 0) {
      this.timer = setTimeout(() => {
        if (this.state.dialog) this.keepHeldText()
        else this.release()
        this.resume()
        this.state.redraw()
      }, SEQUENCE_MS)
    }
  }

  /** How many of the held keys make the longest binding. */
  private boundLength(): number {
    return this.held.findLastIndex((_, at) => this.keymaps.has(sequenceOf(this.held.slice(0, at + 1)))) + 1
  }

  /** The longest binding among the held keys runs, or the first key means what it does alone. The rest start over. */
  private release(): void {
    clearTimeout(this.timer)
    const keys = this.held.splice(0, this.boundLength() || 1)
    this.queue.unshift(...this.held.splice(0))
    if (keys[0]) this.deliver('toChat', keys[0], this.keymaps.get(sequenceOf(keys)))
  }

  /** A dialog has cut in on a sequence. What was typed was meant for the draft. */
  private keepHeldText(): void {
    clearTimeout(this.timer)
    for (const event of this.held.splice(0)) if (event.type === 'text') this.state.editor.type(event.text)
  }

  /** A failure is shown, and never ends the chat. */
  private deliver(to: keyof Keyboard['target'], event: InputEvent, bound: Binding): void {
    const { session, redraw } = this.state
    const run = async (): Promise<unknown> => this.target[to](event, bound)
    const done = run().then(redraw, (error) => session.noteFailure(error))
    if (bound === 'paste') this.pasting = done
  }
}
