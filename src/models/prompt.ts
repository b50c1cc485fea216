import { isDeepStrictEqual } from 'node:util'
import type { LanguageModelV3Message, LanguageModelV3Prompt, SharedV3ProviderOptions } from '@ai-sdk/provider'
import { paired, piecesOf } from '../core/messages.ts'
import { tagged } from '../core/text.ts'
import type { AssistantMessage, Image, Message, Reminder, ToolMessage, UserMessage } from '../core/types.ts'
import type { Protocol } from './protocols/protocol.ts'
import { FROM_TAGS } from './tags.ts'
import { wellFormedJson } from './well-formed.ts'

export interface PromptInput {
  system: string
  messages: readonly Message[]
}

interface Target extends Pick<Protocol, 'cacheMark' | 'takesTextAfterResults'> {
  ref: string
  images: boolean
}

const TARGET_FIELDS = ['ref', 'images', 'takesTextAfterResults'] as const

type Parts<Role> = Extract<LanguageModelV3Message, { role: Role }>['content']

/** The one form of id that every provider accepts, since Mistral takes no other. */
const portableId = (count: number): string => `call${count.toString(36).padStart(5, '0')}`

/** A model may call a tool by any name, and its provider then refuse that name in the history. */
const portableName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed'

/** Some protocols send arguments as JSON inside JSON, where the check of the whole request cannot see into them. */
function wellFormedArgs(args: object): object {
  const json = JSON.stringify(args)
  const mended = wellFormedJson(json)
  return mended === json ? args : JSON.parse(mended)
}

/** Stands where the model said nothing. Merging the messages around it would rewrite one that was already sent. */
const NO_REPLY = '[No reply was given here.]'

const asOptions = (data: unknown): SharedV3ProviderOptions | undefined => data as SharedV3ProviderOptions | undefined

const paragraphs = (...texts: string[]): string => texts.filter(Boolean).join('\n\n')

const reminderText = (notices: readonly Reminder[] = []): string =>
  notices.map(({ kind, text }) => tagged('notice', { kind }, text)).join('\n')

/** Turns messages into the SDK's form, one at a time. What it makes of one never depends on a later one. */
class PromptWriter {
  /** Its messages are replaced, never changed, since a request that is under way may hold them. */
  readonly prompt: LanguageModelV3Prompt = []
  readonly written: Message[] = []
  /** The index of the message that ended the request before this one. */
  previousEnd = -1
  private readonly wireIds = new Map<string, string>()
  private readonly takenIds = new Set<string>()
  /** What the results in hand bring along that cannot go inside them. */
  private afterResults: { images: Image[]; notices: Reminder[] } = { images: [], notices: [] }

  constructor(
    private readonly system: string,
    private readonly target: Target,
  ) {
    if (system) this.prompt.push({ role: 'system', content: system })
  }

  /** Whether all that it has written is the start of this request. */
  leadsTo({ system, messages }: PromptInput, target: Target): boolean {
    const isSameTarget = TARGET_FIELDS.every((field) => target[field] === this.target[field])
    return isSameTarget && system === this.system && this.written.every((message, index) => message === messages[index])
  }

  add(message: Message): void {
    if (message.role !== 'tool') this.endResults()
    if (message.role === 'assistant') this.askToGoOn()
    if (message.role === 'user') this.addUser(message)
    else if (message.role === 'assistant') this.addReply(message)
    else this.addResult(message)
    this.written.push(message)
  }

  endResults(): void {
    const { images, notices } = this.afterResults
    if (images.length + notices.length === 0) return
    this.afterResults = { images: [], notices: [] }
    // Not every protocol takes an image inside a result, but all take one in the message after.
    const caption = images.length > 0 ? 'The images from the tool results above:' : ''
    this.say(paragraphs(caption, reminderText(notices)), images, true)
  }

  /** Only the model that left its turn open goes on unasked. Others may refuse a request that ends with a reply. */
  askToGoOn(): void {
    const last = this.written.at(-1)
    const isOpen = last?.role === 'assistant' && last.provider_data?.continues && last.model !== this.target.ref
    if (isOpen && this.prompt.at(-1)?.role === 'assistant') this.say('Go on.', [], false)
  }

  private addUser({ text, notices, images = [], steer = false }: UserMessage): void {
    const previous = this.written.at(-1)
    // A ! command and the summary that opens a history wait for the next message, and ask for no reply themselves.
    const isSummary = previous?.role === 'user' && previous.origin === 'host' && this.previousEnd < 0
    const waited = isSummary || (previous?.role === 'user' && previous.origin === 'shell')
    const joins = waited || (steer && previous?.role !== 'assistant')
    this.say(paragraphs(text.trim() ? text : '(empty)', reminderText(notices)), images, joins)
  }

  /** @param mayJoin no request has ended with what comes before it, so the two may travel as one */
  private say(said: string, images: Image[], mayJoin: boolean): void {
    const { prompt, target } = this
    const text = images.length > 0 && !target.images ? `${said}\n[An image is left out: this model takes none.]` : said
    const content: Parts<'user'> = [{ type: 'text', text }]
    for (const { media_type, data } of target.images ? images : [])
      content.push({ type: 'file', mediaType: media_type, data })

    const last = prompt.at(-1)
    if (last?.role === 'user' && mayJoin) {
      const end = last.content.at(-1)
      // As one text, since some servers take no list of parts.
      const joined =
        end?.type === 'text'
          ? last.content.toSpliced(-1, 1, { ...end, text: paragraphs(end.text, text) }, ...content.slice(1))
          : [...last.content, ...content]
      return void prompt.splice(-1, 1, { role: 'user', content: joined })
    }
    if (last?.role === 'user' || (last?.role === 'tool' && !(mayJoin && target.takesTextAfterResults)))
      prompt.push({ role: 'assistant', content: [{ type: 'text', text: NO_REPLY }] })
    prompt.push({ role: 'user', content })
  }

  /** Reasoning and signatures go back only to the model that made them; any other would refuse them. */
  private addReply(message: AssistantMessage): void {
    const isOwn = message.model === this.target.ref && message.cut_off !== 'stopped'
    const own = (data: unknown): SharedV3ProviderOptions | undefined => (isOwn ? asOptions(data) : undefined)
    const content = piecesOf(message).flatMap((piece): Parts<'assistant'> => {
      if (piece.type !== 'tool_call') {
        const isSent =
          piece.type === 'text' ? piece.text.trim() !== '' : isOwn && !isDeepStrictEqual(piece.data, FROM_TAGS)
        return isSent ? [{ type: piece.type, text: piece.text, providerOptions: own(piece.data) }] : []
      }
      const { id, name, args, provider_data } = piece.call
      const toolCallId = this.wireId(id, isOwn)
      return [
        {
          type: 'tool-call',
          toolCallId,
          toolName: portableName(name),
          input: wellFormedArgs(args),
          providerOptions: own(provider_data),
        },
      ]
    })
    this.previousEnd = this.prompt.length - 1
    if (content.some(({ type }) => type !== 'reasoning'))
      this.prompt.push({ role: 'assistant', content, providerOptions: own(message.provider_data?.reply) })
  }

  private addResult({ id, name, text, is_error, images = [], notices = [] }: ToolMessage): void {
    // Claude may distrust what a result tells it to do, so where the protocol allows it, notices stand apart.
    const standApart = this.target.takesTextAfterResults
    const value = paragraphs(text || '(no output)', standApart ? '' : reminderText(notices))
    const result: Parts<'tool'>[number] = {
      type: 'tool-result',
      toolCallId: this.wireIds.get(id) ?? id,
      toolName: portableName(name),
      output: { type: is_error ? 'error-text' : 'text', value },
    }
    const last = this.prompt.at(-1)
    if (last?.role === 'tool') this.prompt.splice(-1, 1, { role: 'tool', content: [...last.content, result] })
    else this.prompt.push({ role: 'tool', content: [result] })
    this.afterResults.images.push(...images)
    if (standApart) this.afterResults.notices.push(...notices)
  }

  private wireId(id: string, isOwn: boolean): string {
    const { takenIds } = this
    let usable = isOwn ? id : portableId(takenIds.size)
    for (let count = takenIds.size; takenIds.has(usable); count++) usable = portableId(count)
    takenIds.add(usable)
    this.wireIds.set(id, usable)
    return usable
  }
}

/** By a conversation's first message. Requests only grow, so the next one has just its new messages to write. */
const writers = new WeakMap<Message, PromptWriter>()

/** The history in the SDK's form, with roles that alternate, valid for `target` whichever models wrote it. */
export function toPrompt({ system, messages: given }: PromptInput, target: Target): LanguageModelV3Prompt {
  const messages = paired(given)
  const [first] = messages
  const known = first && writers.get(first)
  const writer = known?.leadsTo({ system, messages }, target) ? known : new PromptWriter(system, target)
  if (first) writers.set(first, writer)
  for (const message of messages.slice(writer.written.length)) writer.add(message)
  writer.endResults()
  writer.askToGoOn()
  const prompt = [...writer.prompt]
  // A mark looks back only 20 blocks for an earlier entry, which one step of many calls can outrun.
  for (const index of target.cacheMark ? [system ? 0 : -1, writer.previousEnd, prompt.length - 1] : []) {
    const marked = prompt[index]
    if (marked) prompt[index] = { ...marked, providerOptions: { ...marked.providerOptions, ...target.cacheMark } }
  }
  return prompt
}
