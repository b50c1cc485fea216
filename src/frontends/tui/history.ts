import { isSecret } from '../../core/messages.ts'
import { inputHistory } from '../../store/user-data.ts'
import { isKeeping } from '../../system/keeping.ts'

const MAX_ENTRIES = 1000
const MAX_ENTRY_CHARS = 10_000

/** What was typed before, in this run and earlier ones. */
export class History {
  private browsing?: { entries: string[]; index: number }
  /** What was typed under `--no-session`, newest first. */
  private unsaved: string[] = []

  /** Newest first. */
  all(): string[] {
    return [...new Set([...this.unsaved, ...inputHistory.read().entries.reverse()])]
  }

  add(text: string): void {
    this.browsing = undefined
    if (text.length > MAX_ENTRY_CHARS || isSecret({ text })) return
    if (!isKeeping()) return void this.unsaved.unshift(text)
    inputHistory.update((data) => {
      data.entries = [...data.entries.filter((entry) => entry !== text), text].slice(-MAX_ENTRIES)
    })
  }

  /** The entry before or after the one in hand. The draft and any edit to an entry are kept while browsing. */
  step(by: 'earlier' | 'later', draft: string): string | undefined {
    this.browsing ??= { entries: [draft, ...this.all()], index: 0 }
    const { entries, index } = this.browsing
    const next = index + (by === 'earlier' ? 1 : -1)
    if (entries[next] === undefined) return undefined
    entries[index] = draft
    this.browsing.index = next
    return entries[next]
  }
}
