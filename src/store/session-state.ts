import { addUsage, NO_USAGE } from '../core/messages.ts'
import { oneLine } from '../core/text.ts'
import type { Goal, Input, Summary, Usage } from '../core/types.ts'
import { Conversation, lastTurnOf, rewriteIn } from './conversation.ts'
import { Needs } from './needs.ts'
import {
  type Changes,
  type Choices,
  type Entry,
  type EntryBody,
  isEntry,
  type Location,
  type LogRecord,
  MAIN_AGENT,
  type RebuildCause,
  type Restore,
  type Stamped,
  type Target,
  type UsageRecord,
  type Watch,
} from './records.ts'

/** A request that the provider's cache could not serve. */
export interface Rebuild {
  at: string
  cause: RebuildCause
  usage: Usage
}

export interface Undone {
  /** The head that was left. */
  head: number | null
  /** Set if /undo took back only the files of this turn or revert. */
  only?: Target
  /** Set if it was left by /rewind, not by /undo. */
  rewind?: { restore?: string; movedHead: boolean }
}

/** A change to files. Its time is the id of the latest entry when it was noted. */
export type Logged = (Changes | Extract<LogRecord, { type: 'restored' }>) & { time: number }

/** What a session's records add up to. */
export class SessionState {
  id = ''
  /** Every place it was worked on, the latest last. */
  readonly locations: Location[] = []
  name?: string
  goal: Goal | null = null
  usage: Usage = NO_USAGE
  readonly requests: UsageRecord[] = []
  readonly rebuilds: Rebuild[] = []
  choices: Choices = {}
  /** What Lua keeps with the session. */
  readonly values = new Map<string, unknown>()
  /** The input that was waiting for its turn, by that turn's id. */
  readonly queued = new Map<string, Input>()
  readonly main = new Conversation(MAIN_AGENT)
  /** By agent. */
  readonly conversations = new Map([[MAIN_AGENT, this.main]])
  /** All that happened to files, in order, on any branch. */
  readonly changes: Logged[] = []
  /** By id, those that are still running or that a crash cut short. */
  readonly openWatches = new Map<string, Watch & Entry>()
  /** One that a crash or a full disk cut short. */
  openRestore?: Restore
  /** By id, in the order in which they happened. */
  readonly entries = new Map<number, Entry>()
  private lastId = 0
  /** What /redo can reverse, the latest last. */
  readonly undone: Undone[] = []
  readonly needs = new Needs()
  private lastModel?: string
  private createdAt = ''
  private updatedAt = ''

  apply(record: Stamped): void {
    this.createdAt ||= record.at
    this.updatedAt = record.at
    this.needs.apply(record)
    if (isEntry(record)) return this.addEntry(record)
    switch (record.type) {
      case 'session':
        this.id = record.id
        this.locations.push(record.site)
        return
      case 'site':
        this.locations.push(record.site)
        return
      case 'name':
        this.name = record.name
        return
      case 'usage':
        return this.addUsage(record)
      case 'goal':
        this.goal = record.goal
        return
      case 'state':
        this.values.set(record.key, record.value)
        return
      case 'choices':
        this.choices = {
          model: record.model ?? this.choices.model,
          options: { ...this.choices.options, ...record.options },
        }
        return
      case 'queued':
        this.queued.set(record.turn, record.input)
        return
      case 'dequeued':
        this.queued.delete(record.turn)
        return
      case 'undo':
        this.undone.push({ head: this.main.head, only: record.only })
        return this.moveHead(record.head)
      case 'rewind':
        this.undone.push({
          head: this.main.head,
          rewind: { restore: record.restore, movedHead: record.head !== this.main.head },
        })
        return this.moveHead(record.head)
      case 'redo':
        this.undone.pop()
        return this.moveHead(record.head)
      case 'restoring':
        this.openRestore = record
        return
      case 'restored':
        this.openRestore = undefined
        this.changes.push({ ...record, time: this.lastId })
        return
    }
  }

  /** The model that it goes on with when it is resumed. Older logs name it only in their replies. */
  get model(): string | undefined {
    return this.choices.model ?? this.lastModel
  }

  get lastUndone(): Undone | undefined {
    return this.undone.at(-1)
  }

  /** The entry as the next of a conversation. */
  linked(body: EntryBody, { head, agent }: Conversation): Entry {
    return { ...body, id: this.lastId + 1, parent: head, agent }
  }

  /** The turn that /undo would take back, or /redo bring back. Empty when there is none. */
  turnTo(direction: 'undo' | 'redo'): Entry[] {
    return lastTurnOf(direction === 'undo' ? this.main.entries : this.pathTo(this.lastUndone?.head ?? null))
  }

  /** The records that move the head over that turn. */
  recordsTo(direction: 'undo' | 'redo'): LogRecord[] {
    const turn = this.turnTo(direction)
    const { head } = this.main
    const [opening] = turn
    if (!opening) return []
    if (direction === 'undo') return [{ type: 'undo', head: opening.parent }]
    if (opening.parent === head) return [{ type: 'redo', head: turn.at(-1)?.id ?? head }]
    // What came after the undo must not be lost, as it would be under a summary that knows nothing of it.
    const copies = turn
      .filter((entry) => !rewriteIn(entry))
      .map((entry, index) => {
        const id = this.lastId + 1 + index
        return { ...entry, id, parent: index === 0 ? head : id - 1, copy_of: entry.id }
      })
    return [...copies, { type: 'redo', head: this.lastId + copies.length }]
  }

  summary(): Summary {
    const location = this.locations.at(-1)
    const first = this.main.entries.find((entry) => entry.type === 'turn' || entry.type === 'message')
    const opening = first?.type === 'message' && first.message.role === 'user' ? first.message.shown : undefined
    return {
      id: this.id,
      project: location?.name ?? '',
      cwd: location?.cwd ?? '',
      title: this.name ?? oneLine((first?.type === 'turn' ? first.text : opening) ?? ''),
      status: 'idle',
      model: this.lastModel ?? null,
      mode: null,
      usage: this.usage,
      goal: this.goal,
      message_count: this.main.messageCount,
      created_at: this.createdAt,
      updated_at: this.updatedAt,
    }
  }

  /** The entry that /redo has copied, perhaps more than once. */
  originalOf(entry: Entry): Entry {
    const copied = this.entries.get(entry.copy_of ?? 0)
    return copied && copied.id < entry.id ? this.originalOf(copied) : entry
  }

  private addEntry(entry: Entry): void {
    const conversation = this.conversationOf(entry.agent, entry.parent)
    const isMain = conversation === this.main
    if (isMain) this.moveHead(entry.parent)
    // If its parent's line is damaged, it hangs on the entry before.
    entry.parent = conversation.head
    this.lastId = entry.id
    this.entries.set(entry.id, entry)
    conversation.add(entry)
    if (entry.type === 'spawn') this.conversationOf(entry.child, entry.id)
    if (entry.copy_of === undefined) this.addChanges(entry)
    if (isMain && entry.type === 'message' && entry.message.role === 'assistant') this.lastModel = entry.message.model
  }

  private addChanges(entry: Entry): void {
    if (entry.type === 'watch') this.openWatches.set(entry.watch, entry)
    if (entry.type !== 'changes') return
    this.openWatches.delete(entry.watch ?? '')
    this.changes.push({ ...entry, time: entry.id })
  }

  private conversationOf(agent: string, root: number | null): Conversation {
    const conversation = this.conversations.get(agent) ?? new Conversation(agent, root)
    this.conversations.set(agent, conversation)
    return conversation
  }

  private addUsage(record: Extract<Stamped, { type: 'usage' }>): void {
    const { at, usage, agent, refreshed, prefix, rebuilt } = record
    this.requests.push(record)
    const cached = this.conversations.get(refreshed ?? '')?.lastRequest
    if (cached) cached.at = Date.parse(at)
    this.usage = addUsage(this.usage, usage)
    if (rebuilt) this.rebuilds.push({ at, cause: rebuilt, usage })
    const conversation = this.conversations.get(agent ?? '')
    if (!conversation) return
    conversation.lastRequest = {
      prefix: prefix ?? conversation.lastRequest?.prefix,
      cached: usage.cached,
      head: conversation.head,
      at: Date.parse(at),
      trimmed: record.trimmed,
    }
    conversation.rewrittenBy = undefined
  }

  /** A head whose line is damaged is not moved to. */
  private moveHead(head: number | null): void {
    if (head !== this.main.head && (head === null || this.entries.get(head)?.agent === MAIN_AGENT))
      this.main.moveTo(this.pathTo(head))
  }

  pathTo(head: number | null): Entry[] {
    const path: Entry[] = []
    for (let entry = this.entries.get(head ?? 0); entry; entry = this.entries.get(entry.parent ?? 0)) path.push(entry)
    return path.reverse()
  }
}
