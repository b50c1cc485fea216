import { withAgentsFirst } from '../../view/delegation.ts'
import type { Change, Item, View } from '../../view/items.ts'
import { Segmenter } from '../../view/segments.ts'
import type { Block } from './blocks.ts'

interface Shown {
  blocks: Block[]
  /** For a reply, which is drawn in pieces. */
  segmenter?: Segmenter
}

/** The view's items as blocks to draw. A block outlives changes to its item, so that it stays folded or unfolded. */
export class Transcript {
  private items: readonly Item[] = []
  private readonly shown = new Map<string, Shown>()
  private flattened?: Block[]

  /** @param heading what stands above the items */
  constructor(private readonly heading: Block[] = []) {}

  get blocks(): Block[] {
    this.flattened ??= this.heading
      .concat(withAgentsFirst(this.items).flatMap(({ id }) => this.shown.get(id)?.blocks ?? []))
      .map((block, index, all) =>
        all[index - 1]?.item.kind === 'agent' ? Object.assign(block, { agent: all[index - 1] }) : block,
      )
    return this.flattened
  }

  follow({ items, changes }: View): void {
    this.items = items
    for (const change of changes) this.apply(change)
  }

  /** For items that come without their changes. */
  show(items: readonly Item[]): void {
    if (items === this.items) return
    const earlier = new Map(this.items.map((item) => [item.id, item]))
    this.items = items
    for (const after of items) {
      const before = earlier.get(after.id)
      earlier.delete(after.id)
      if (before !== after) this.apply({ before, after })
    }
    for (const before of earlier.values()) this.apply({ before })
  }

  clear(): void {
    this.shown.clear()
    this.flattened = undefined
  }

  private apply({ before, after, appended }: Change): void {
    if (!after) {
      this.shown.delete(before?.id ?? '')
      this.flattened = undefined
      return
    }
    const isExtended =
      appended !== undefined || (after.kind === 'reply' && before?.kind === 'reply' && before.text === after.text)
    const known = after.kind !== 'reply' || isExtended ? this.shown.get(after.id) : undefined
    const shown = known ?? { blocks: [] }
    this.shown.set(after.id, shown)
    if (!known) this.flattened = undefined
    if (after.kind === 'reply') return this.extend(shown, known ? (appended ?? '') : after.text)

    const [block = { item: after }] = shown.blocks
    shown.blocks = [block]
    // The time that a person takes to answer is not the tool's.
    const starts =
      after.kind === 'agent'
        ? !before || (before.kind === 'agent' && before.waitsFor === 'turn')
        : after.kind === 'call' && after.state === 'running' && (before?.kind !== 'call' || before.state !== 'running')
    Object.assign(block, { item: after }, starts && { startedAt: Date.now() })
  }

  private extend(shown: Shown, text: string): void {
    shown.segmenter ??= new Segmenter()
    shown.segmenter.add(text)
    const added = shown.segmenter.segments
      .slice(shown.blocks.length)
      .map((segment): Block => ({ item: { kind: 'segment', segment } }))
    for (const block of added) {
      // Notices may stand below a reply that still grows.
      const at = this.flattened?.lastIndexOf(shown.blocks.at(-1) as Block) ?? -1
      shown.blocks.push(block)
      if (at >= 0) this.flattened?.splice(at + 1, 0, block)
      else this.flattened = undefined
    }
  }
}
