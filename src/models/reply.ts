import type { LanguageModelV3StreamPart, LanguageModelV3ToolCall } from '@ai-sdk/provider'
import { randomId } from '../core/async.ts'
import { fromJson, isObject } from '../core/json.ts'
import { gapAfter, withParagraph } from '../core/messages.ts'
import { withCommas } from '../core/text.ts'
import type { AgentEvent, AssistantMessage, Part, ToolCall } from '../core/types.ts'
import { type Ending, endingOf, reasonIn } from './endings.ts'
import { endlessReply } from './failures.ts'
import type { Protocol } from './protocols/protocol.ts'

type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>
type Words = Extract<LanguageModelV3StreamPart, { type: `${'text' | 'reasoning'}-${string}` }>

/** About a million tokens, of text, reasoning and arguments together. No model's output limit comes near it. */
const MAX_REPLY_CHARS = 4_000_000
const MAX_PARTS = 5000

/** Nine letters or digits, which every provider takes back. */
const newCallId = (): string => randomId().padStart(9, 'c').slice(-9)

function parseArguments(input: string): Pick<ToolCall, 'args' | 'invalid'> {
  const args = fromJson(input.trim() || '{}')
  if (args === null || isObject(args)) return { args: args ?? {} }
  return { args: {}, invalid: `its arguments are not ${args === undefined ? 'valid JSON' : 'a JSON object'}` }
}

/** Gathers a stream's parts into one message. */
export class ReplyBuilder {
  finish?: Finish
  private readonly parts: Part[] = []
  /** The text and reasoning that is still arriving, by its type and its id in the stream. */
  private readonly open = new Map<string, Part>()
  private readonly calls: ToolCall[] = []
  /** Calls that began, by id. One that is still here at the end was cut off. */
  private readonly begun = new Map<string, string>()
  /** How much of each call's arguments has come in pieces, by id. */
  private readonly streamedChars = new Map<string, number>()
  private chars = 0
  private streamedReason?: string
  /** The Responses API has said that the model's turn is not over. */
  private continues = false

  constructor(
    private readonly protocol: Protocol,
    private readonly emit: (event: AgentEvent) => void,
  ) {}

  add(part: LanguageModelV3StreamPart): void {
    this.checkSize(part)
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        return this.addWords('text', part)
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        return this.addWords('reasoning', part)
      case 'tool-input-start':
        this.begun.set(part.id, part.toolName)
        return
      case 'tool-call':
        this.begun.delete(part.toolCallId)
        this.addCall(part)
        return
      case 'raw':
        this.streamedReason = reasonIn(part.rawValue) ?? this.streamedReason
        this.continues ||= Object(part.rawValue).response?.end_turn === false
        return
      case 'finish':
        this.finish = part
        return
      case 'error':
        throw part.error
    }
  }

  /** In the provider's own words. */
  get stopReason(): string | undefined {
    return this.finish?.finishReason.raw || this.streamedReason
  }

  get ending(): Ending {
    return this.finish ? endingOf({ ...this.finish.finishReason, raw: this.stopReason }) : 'broken'
  }

  message(model: string): AssistantMessage {
    const { ending } = this
    const calls = this.callsAfter(ending)
    const reply = this.protocol.keepOfReply?.(this.finish?.providerMetadata ?? {})
    const parts = [
      ...this.parts.filter(({ type, text }) => type !== 'text' || text),
      ...[...this.begun.keys()].map((id): Part => ({ type: 'tool_call', id })),
    ].filter(({ type }) => type !== 'tool_call' || calls.length > 0)
    const continues = (this.continues && ending === 'normal' && calls.length === 0) || undefined
    const texts = this.parts.filter(({ type }) => type === 'text')
    const textData = texts.findLast(({ provider_data }) => provider_data)?.provider_data
    const reasoning = parts.flatMap(({ type, text = '', provider_data }) =>
      type === 'reasoning' ? { text, provider_data } : [],
    )
    return {
      role: 'assistant',
      text: texts.map(({ text = '' }) => text).reduce(withParagraph, ''),
      model,
      // A signature can be large, so it is kept once, in `reasoning`.
      parts: parts.map((part) => (part.type === 'reasoning' ? { type: part.type, text: part.text } : part)),
      ...(reasoning.length > 0 && { reasoning }),
      ...(calls.length > 0 && { tool_calls: calls }),
      ...((ending === 'length' || ending === 'filtered') && { cut_off: ending }),
      ...((textData || reply || continues) && { provider_data: { text: textData, reply, continues } }),
    }
  }

  /** No call of a reply that was cut off may run. After the output limit the model is told so, and can try again. */
  private callsAfter(ending: Ending): ToolCall[] {
    if (ending === 'filtered') return []
    const calls = [...this.calls]
    for (const [id, name] of this.begun) calls.push({ id, name, args: {}, invalid: 'its arguments are incomplete' })
    const invalid = 'the reply was cut off by the output limit; send less at a time'
    return ending === 'length' ? calls.map((call) => ({ ...call, invalid })) : calls
  }

  private checkSize(part: LanguageModelV3StreamPart): void {
    if ('delta' in part) this.chars += part.delta.length
    if (part.type === 'tool-input-delta')
      this.streamedChars.set(part.id, (this.streamedChars.get(part.id) ?? 0) + part.delta.length)
    if (part.type === 'tool-call')
      this.chars += Math.max(0, part.input.length - (this.streamedChars.get(part.toolCallId) ?? 0))
    if (this.chars > MAX_REPLY_CHARS) throw endlessReply(`${withCommas(MAX_REPLY_CHARS)} characters`)
    if (this.parts.length + this.begun.size > MAX_PARTS) throw endlessReply(`${withCommas(MAX_PARTS)} calls and texts`)
  }

  private addWords(type: 'text' | 'reasoning', streamed: Words): void {
    const key = `${type} ${streamed.id}`
    let part = streamed.type.endsWith('start') ? undefined : this.open.get(key)
    if (!part) {
      part = { type, text: '' }
      this.parts.push(part)
      this.open.set(key, part)
    }
    if (streamed.providerMetadata) part.provider_data = streamed.providerMetadata
    if (!('delta' in streamed) || streamed.delta === '') return
    const before = part.text ? undefined : this.parts.findLast(({ text }) => text)
    part.text += streamed.delta
    this.emit({
      type: `${type}.delta`,
      text: (before?.type === type ? gapAfter(before.text ?? '') : '') + streamed.delta,
    })
  }

  private addCall({ toolCallId, toolName, input, providerMetadata }: LanguageModelV3ToolCall): void {
    const isUsable = toolCallId !== '' && !this.calls.some(({ id }) => id === toolCallId)
    const id = isUsable ? toolCallId : newCallId()
    this.parts.push({ type: 'tool_call', id })
    // Gemini keeps one id for the text on both sides of a call.
    for (const [key, { type }] of this.open) if (type === 'text') this.open.delete(key)
    this.calls.push({
      id,
      name: toolName,
      ...parseArguments(input),
      ...(providerMetadata && { provider_data: this.protocol.keepOfCall?.(providerMetadata) ?? providerMetadata }),
    })
  }
}
