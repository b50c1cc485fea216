import type { Overlay } from './overlay.ts'

const REACTION_MS = 700

/** The dialogs and windows that are open. Only the one on top is shown, and none changes under the user's hands. */
export class Overlays {
  /** The last is on top. */
  private stack: Overlay[] = []

  private covered?: { overlay: Overlay; at: number }

  /** A passive window that was covered so lately that an Esc is still meant for it. */
  get justCovered(): Overlay | undefined {
    const { overlay, at = 0 } = this.covered ?? {}
    return overlay && Date.now() - at < REACTION_MS && this.stack.includes(overlay) ? overlay : undefined
  }

  get top(): Overlay | undefined {
    return this.stack.at(-1)
  }

  /** What was typed in any of them. */
  get typed(): string[] {
    return this.stack.flatMap(({ typed }) => typed || [])
  }

  /** A question has come that the user cannot see until they close a window. */
  get hidesQuestion(): boolean {
    if (this.top?.isExclusive) return this.stack.some(({ content }) => !['window', 'report'].includes(content.kind))
    return this.top?.content.kind === 'window' && this.stack.some(({ content }) => content.deliberate)
  }

  find(id: string): Overlay | undefined {
    return this.stack.find(({ content }) => content.id === id)
  }

  add(overlay: Overlay): void {
    const exclusive = overlay.isExclusive ? overlay : this.top?.isExclusive && this.stack.pop()
    if (overlay !== exclusive) this.place(overlay)
    if (!exclusive) return
    this.stack.push(exclusive)
    this.covered = undefined
  }

  remove(overlay: Overlay): void {
    this.stack = this.stack.filter((other) => other !== overlay)
  }

  /** A report, and whatever a window's own key or a typed command brings up, goes on top. All else waits behind. */
  private place(overlay: Overlay): void {
    const { top } = this
    const { kind, deliberate } = overlay.content
    if (top?.isPassive && !overlay.isPassive) this.covered = { overlay: top, at: Date.now() }
    if (kind === 'report') this.stack = [...this.stack.filter(({ content }) => content.kind !== 'report'), overlay]
    else if (top?.isActing || top?.isPassive || ((top?.content.kind === 'window' || top?.hasRunCommand) && !deliberate))
      this.stack.push(overlay)
    else
      this.stack.splice(overlay.isPassive ? 0 : this.stack.findLastIndex(({ isPassive }) => isPassive) + 1, 0, overlay)
  }
}
