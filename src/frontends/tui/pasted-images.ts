import { formatBytes } from '../../core/text.ts'
import type { Image } from '../../core/types.ts'

const LABEL = /\[image \d+: [\d.]+ \w+\]/g

/** The images that a session's drafts name by a label. They are kept, since a message may come back from the queue or the history. */
export class PastedImages {
  private readonly byLabel = new Map<string, Image>()

  /** Gives its label. */
  add(image: Image, bytes: number): string {
    const numbers = [...this.byLabel.keys()].map((label) => Number(/\d+/.exec(label)))
    const label = `[image ${Math.max(0, ...numbers) + 1}: ${formatBytes(bytes)}]`
    this.byLabel.set(label, image)
    return label
  }

  /** By label. */
  namedIn(text: string): Record<string, Image> {
    return Object.fromEntries([...this.byLabel].filter(([label]) => text.includes(label)))
  }

  /** The labels that stand for nothing, as in a message from an earlier run's history. */
  missingFrom(text: string): string[] {
    return text.match(LABEL)?.filter((label) => !this.byLabel.has(label)) ?? []
  }

  restore(named: Record<string, Image>): void {
    for (const [label, image] of Object.entries(named)) this.byLabel.set(label, image)
  }
}
