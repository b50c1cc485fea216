import { estimateMessage, estimateMessages, totalTokens } from '../core/messages.ts'
import type { Message, Reminder } from '../core/types.ts'
import type { Entry, Prefix, RebuildCause } from './records.ts'

/** The entries from the last `turn` on. */
export function lastTurnOf(entries: readonly Entry[]): Entry[] {
  const start = entries.findLastIndex(({ type }) => type === 'turn')
  return start < 0 ? [] : entries.slice(start)
}

/** The history once its older messages have given way to a summary. */
export function compacted(history: readonly Message[], text: string, kept: number, notices?: Reminder[]): Message[] {
  const summary: Message = { role: 'user', origin: 'host', text, ...(notices && { notices }) }
  return [summary, ...history.slice(Math.max(0, history.length - kept))]
}

/** Set for an entry that rewrites the history before it. */
export const rewriteIn = (entry: Entry): RebuildCause | undefined =>
  entry.type === 'trim' ? entry.cause : entry.type === 'compaction' ? 'compaction' : undefined

/** One agent's path through the log's tree, and what follows from it. */
export class Conversation {
  entries: Entry[] = []
  /** What the model is sent. */
  history: Message[] = []
  messageCount = 0
  /** The digest of each file as the model last saw it, the latest last. */
  readonly seen = new Map<string, string>()
  /** What the last request started with, how much of it the provider had cached, where it ended, and when the cache was last used. */
  lastRequest?: { prefix?: Prefix; cached: number; head: number | null; at: number; trimmed?: number }
  /** Why the history no longer starts with that of the last request. */
  rewrittenBy?: RebuildCause
  /** Replies before this index were given to a history that has since been compacted or trimmed. */
  rewrittenUpTo = 0
  /** For each line in the history that stands for a result, about how many tokens that saves. */
  readonly trimmed = new Map<Message, number>()
  private readonly instructions = new WeakMap<Message, string[]>()

  /** @param root the entry that a sub-agent branched from */
  constructor(
    readonly agent: string,
    private readonly root: number | null = null,
  ) {}

  get head(): number | null {
    return this.entries.at(-1)?.id ?? this.root
  }

  /** Everything that was said, compacted or not. */
  get messages(): Message[] {
    return this.entries.flatMap((entry) => (entry.type === 'message' ? entry.message : []))
  }

  /** The paths of the instruction files that are attached somewhere in the history. */
  get attachedInstructions(): string[] {
    return this.history.flatMap((message) => this.instructions.get(message) ?? [])
  }

  get trimmedTokens(): number {
    return [...this.trimmed.values()].reduce((sum, tokens) => sum + tokens, 0)
  }

  /** The size of the next request: the provider's last count, and an estimate of what came after. */
  contextTokens(promptTokens: number): number {
    const index = this.history.findLastIndex((message) => message.role === 'assistant' && message.usage)
    const reply = index >= this.rewrittenUpTo ? this.history[index] : undefined
    if (reply?.role !== 'assistant' || !reply.usage) return promptTokens + estimateMessages(this.history)
    return totalTokens(reply.usage) + estimateMessages(this.history.slice(index + 1))
  }

  add(entry: Entry): void {
    this.entries.push(entry)
    if (entry.type === 'compaction') {
      this.history = compacted(this.history, entry.text, entry.kept, entry.notices)
      for (const line of this.trimmed.keys()) if (!this.history.includes(line)) this.trimmed.delete(line)
    }
    if (entry.type === 'trim') this.trim(entry.results)
    if (rewriteIn(entry)) [this.rewrittenBy, this.rewrittenUpTo] = [rewriteIn(entry), this.history.length]
    const seen = entry.type === 'seen' ? entry : entry.type === 'message' ? entry.seen : undefined
    if (seen) {
      this.seen.delete(seen.path)
      this.seen.set(seen.path, seen.digest)
    }
    if (entry.type !== 'message') return
    this.messageCount++
    if (entry.instructions) this.instructions.set(entry.message, entry.instructions)
    if (entry.message.role !== 'user' || !entry.message.hidden) this.history.push(entry.message)
  }

  moveTo(path: readonly Entry[]): void {
    this.entries = []
    this.history = []
    this.seen.clear()
    this.trimmed.clear()
    this.rewrittenUpTo = 0
    this.messageCount = 0
    for (const entry of path) this.add(entry)
    const sent = path.findLastIndex(({ id }) => id === this.lastRequest?.head)
    this.rewrittenBy =
      sent < 0
        ? 'undo'
        : path
            .slice(sent + 1)
            .map(rewriteIn)
            .findLast(Boolean)
  }

  /** The notices stay, since they are not the result's. */
  private trim(results: { of: number; text: string }[]): void {
    const byId = new Map(results.map(({ of, text }) => [of, text]))
    const lines = new Map(this.entries.map((entry) => [entry.type === 'message' && entry.message, byId.get(entry.id)]))
    this.history = this.history.map((message) => {
      const text = lines.get(message)
      if (text === undefined || message.role !== 'tool') return message
      const line = { ...message, text, images: undefined }
      this.trimmed.set(line, estimateMessage(message) - estimateMessage(line))
      return line
    })
  }
}
