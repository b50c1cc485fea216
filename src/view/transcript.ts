import { describeRetry, piecesOf, plainDetails, totalTokens, withLiveOutput, withParagraph } from '../core/messages.ts'
import { oneLine } from '../core/text.ts'
import type {
  AgentEvent,
  AssistantMessage,
  EventOf,
  Message,
  NoticeLevel,
  ToolCall,
  UserMessage,
} from '../core/types.ts'
import {
  type AgentItem,
  type CallItem,
  type Change,
  hasEnded,
  type Item,
  type ItemOf,
  outcomeOf,
  type Transcript,
} from './items.ts'

export const EMPTY_TRANSCRIPT: Transcript = { items: [], messages: 0, passing: 0, streaming: [] }

const callItemId = (message: number, call: number): string => `${message}.call ${call}`

function callItem(id: string, { id: callId, name, args, details }: ToolCall): ItemOf<'call'> {
  return { id, kind: 'call', callId, name, args, details: details ?? plainDetails(args), state: 'pending', live: '' }
}

/** What one of a sub-agent's events changes in its item, besides the transcript. */
function agentFacts({ task, tokens }: AgentItem, event: AgentEvent): Partial<AgentItem> {
  if (event.type === 'turn.start') return { task: oneLine(event.text, 300) }
  if (event.type === 'progress') return { waitsFor: event.text ? 'turn' : undefined }
  if (event.type === 'turn.end') return { status: event.status, ms: event.ms, error: event.error, waitsFor: undefined }
  if (event.type !== 'message') return {}
  const { message } = event
  if (message.role === 'user') return { task: task || (message.shown ?? message.text), waitsFor: undefined }
  return message.role === 'assistant' && message.usage ? { tokens: tokens + totalTokens(message.usage) } : {}
}

/** A copy of a transcript to apply events to. The items of the original are replaced, never changed. */
export class TranscriptDraft implements Transcript {
  items: Item[]
  messages: number
  passing: number
  streaming: string[]
  readonly changes: Change[] = []

  constructor({ items, messages, passing, streaming }: Transcript) {
    this.items = [...items]
    this.messages = messages
    this.passing = passing
    this.streaming = [...streaming]
  }

  get result(): Transcript {
    return { items: this.items, messages: this.messages, passing: this.passing, streaming: this.streaming }
  }

  apply(event: AgentEvent): void {
    switch (event.type) {
      case 'text.delta':
        return this.stream('reply', event.text)
      case 'reasoning.delta':
        return this.stream('reasoning', event.text)
      case 'message':
        return this.addMessage(event.message)
      case 'tool.start':
        // A ! command has no reply that announces it. Its output will take this item's place.
        if (!this.changeCall(event.id, () => ({ state: 'running' })))
          this.add({ ...callItem(String(this.messages), event), state: 'running' })
        return
      case 'tool.output':
        return void this.changeCall(event.id, ({ live }) => ({ live: withLiveOutput(live, event.text) }))
      case 'retry':
        this.dropStream()
        return this.addNotice('warning', describeRetry(event), event.entry)
      case 'notice':
        return this.addNotice(event.level, event.text, event.entry)
      case 'turn.end':
        return this.endTurn(event)
    }
  }

  /** A sub-agent is one item that holds its transcript, below the call that started it. */
  applyToAgent({ agent, name = 'agent', call }: EventOf<'agent.event'>, events: AgentEvent[]): void {
    const id = `agent ${agent}`
    const index = this.indexOf(id)
    const known = this.items[index] as ItemOf<'agent'> | undefined
    const draft = new TranscriptDraft(known?.transcript ?? EMPTY_TRANSCRIPT)
    const item: ItemOf<'agent'> = {
      id,
      kind: 'agent',
      agentId: agent,
      name,
      task: '',
      tokens: 0,
      status: 'running',
      ...known,
      transcript: draft,
    }
    for (const event of events) {
      draft.apply(event)
      Object.assign(item, agentFacts(item, event))
      if (event.type === 'turn.end') draft.settle()
    }
    item.transcript = draft.result
    if (known) return this.replace(index, item)
    let at = call === undefined ? -1 : this.openCallIndex(call)
    if (call === undefined || at < 0) return this.add(item)
    this.changeCall(call, () => ({ hasAgents: true }))
    while (this.items[++at]?.kind === 'agent');
    this.add(item, at)
  }

  changeAgent(agentId: string, change: Partial<AgentItem>): void {
    const index = this.indexOf(`agent ${agentId}`)
    const item = this.items[index]
    if (item?.kind === 'agent') this.replace(index, { ...item, ...change })
  }

  add(item: Item, index = this.items.length): void {
    this.items.splice(index, 0, item)
    this.changes.push({ after: item })
  }

  /** @param entry its id in the log, if it is kept there */
  idFor(entry?: number): string {
    return entry === undefined ? `passing ${this.passing++}` : `entry ${entry}`
  }

  /** False when no such call is waiting for its result. */
  changeCall(callId: string, change: (call: CallItem) => Partial<CallItem>): boolean {
    const index = this.openCallIndex(callId)
    const call = this.items[index]
    if (call?.kind === 'call') this.replace(index, { ...call, ...change(call) })
    return call !== undefined
  }

  drawCall({ message, call, lines }: EventOf<'call.drawn'>): void {
    const index = this.indexOf(callItemId(message, call))
    const item = this.items[index]
    if (item?.kind === 'call') this.replace(index, { ...item, lines })
  }

  /** Clears what a turn left half-done. */
  settle(): void {
    this.dropStream()
    for (const [index, item] of this.items.entries())
      if (item.kind === 'call' && !hasEnded(item))
        this.replace(index, { ...item, state: item.state === 'pending' ? 'skipped' : 'stopped', live: '' })
  }

  private indexOf(id: string): number {
    return this.items.findLastIndex((item) => item.id === id)
  }

  private openCallIndex(callId: string): number {
    return this.items.findLastIndex((item) => item.kind === 'call' && item.callId === callId && !item.result)
  }

  private replace(index: number, after: Item, appended?: string): void {
    this.changes.push({ before: this.items[index], after, appended })
    this.items[index] = after
  }

  /** Adds an item, in place of the one that stood for it while it was under way. */
  private complete(item: Item, wasUnderWay: boolean): void {
    const index = wasUnderWay ? this.indexOf(item.id) : -1
    if (index < 0) this.add(item)
    else this.replace(index, item)
  }

  private addNotice(level: NoticeLevel, text: string, entry?: number): void {
    this.add({ id: this.idFor(entry), kind: 'notice', level, text })
  }

  private stream(kind: 'reply' | 'reasoning', text: string): void {
    const latest = this.streaming.at(-1)
    const index = latest ? this.indexOf(latest) : -1
    const item = this.items[index] as ItemOf<'reply' | 'reasoning'> | undefined
    if (item?.kind === kind) return this.replace(index, { ...item, text: item.text + text }, text)
    if (item?.kind === 'reasoning') this.replace(index, { ...item, isStreaming: false })
    const after: Item = { id: `${this.messages}.${this.streaming.length}`, kind, text, isStreaming: true }
    this.streaming.push(after.id)
    this.items.push(after)
    this.changes.push({ after, appended: text })
  }

  /** A reply that failed is not part of the conversation, so it does not stay in view. */
  private dropStream(): void {
    for (const id of this.streaming.splice(0)) this.changes.push({ before: this.items.splice(this.indexOf(id), 1)[0] })
  }

  private addMessage(message: Message): void {
    if (message.role === 'assistant') this.addReply(message)
    else if (message.role === 'user') this.addUser(message)
    else {
      const { text, diff, job, ms } = message
      this.changeCall(message.id, () => ({ state: outcomeOf(message), live: '', result: { text, diff, job, ms } }))
    }
    this.messages++
  }

  private addUser({ text: sent, shown: text = sent, origin, id: callId, hidden, is_error, images }: UserMessage): void {
    const id = String(this.messages)
    this.dropStream()
    if (origin !== 'shell') return this.add({ id, kind: origin ?? 'user', text, ...(images && { images }) })
    const [title = '', ...lines] = text.split('\n')
    const flags = { isHidden: hidden ?? false, isError: is_error ?? false }
    const isRunning = callId !== undefined && this.openCallIndex(callId) >= 0
    this.complete({ id, kind: 'shell', callId, title, output: lines.join('\n'), ...flags }, isRunning)
  }

  private addReply(message: AssistantMessage): void {
    const items: Item[] = []
    let words: ItemOf<'reply' | 'reasoning'> | undefined
    let [wordCount, callCount] = [0, 0]
    for (const piece of piecesOf(message)) {
      const kind = piece.type === 'text' ? 'reply' : 'reasoning'
      if (piece.type === 'tool_call') items.push(callItem(callItemId(this.messages, callCount++), piece.call))
      // Pieces of one kind run together, as they did while they streamed.
      else if (words?.kind === kind) words.text = withParagraph(words.text, piece.text)
      else if (piece.text) {
        words = { id: `${this.messages}.${wordCount++}`, kind, text: piece.text, isStreaming: false }
        items.push(words)
      }
    }
    const streamed = new Set(this.streaming)
    this.streaming = this.streaming.filter((id) => !items.some((item) => item.id === id))
    this.dropStream()
    // Calls come last, since they run once the whole reply is there.
    for (const item of items.sort((a, b) => +(a.kind === 'call') - +(b.kind === 'call')))
      this.complete(item, streamed.has(item.id))
    if (message.cut_off === 'stopped') this.markStopped()
  }

  /** A session that closes says why before the reply that it cuts off is logged. That notice is then the mark. */
  private markStopped(): void {
    const index = this.items.findLastIndex(({ id }) => !id.startsWith(`${this.messages}.`))
    const cause = this.items[index]
    if (cause?.kind !== 'notice' || !cause.text.startsWith('Stopped, because'))
      this.add({ id: `${this.messages}.stopped`, kind: 'notice', level: 'info', text: 'The reply was stopped here.' })
    else if (index < this.items.length - 1) {
      this.changes.push({ before: this.items.splice(index, 1)[0] })
      this.add(cause)
    }
  }

  private endTurn({ turn, status, error, entry }: EventOf<'turn.end'>): void {
    // Only a logged end is that of the work in view; another may be a command's that ran beside it.
    if (entry !== undefined) this.dropStream()
    if (error) this.add({ id: this.idFor(entry), kind: 'failure', turn, text: error })
    if (status !== 'stopped' || entry === undefined) return
    // A reply or a call that is cut short says so itself. A message with no answer, or a command's progress, does not.
    const logged = this.items.findLast(({ id }) => !id.startsWith('passing'))
    const last = this.items.at(-1)
    if (logged?.kind === 'user') this.addNotice('info', 'Stopped.', entry)
    else if (last !== logged && last?.kind === 'notice') this.addNotice('info', 'Stopped.')
  }
}
