import { estimateTokens, formatDuration, oneLine } from './text.ts'
import type {
  Args,
  AssistantMessage,
  CallDetails,
  EventOf,
  Image,
  Message,
  Part,
  ToolCall,
  ToolMessage,
  Usage,
} from './types.ts'

export const NO_USAGE: Usage = { input: 0, output: 0, cached: 0, cost: null, estimated: false }
const TOKENS_PER_IMAGE = 1500

export const totalTokens = (usage: Usage): number => usage.input + usage.output

/** One unknown price makes the sum unknown. */
export function addUsage(sum: Usage, more: Usage): Usage {
  const costSoFar = totalTokens(sum) === 0 ? 0 : sum.cost
  return {
    input: sum.input + more.input,
    output: sum.output + more.output,
    cached: sum.cached + more.cached,
    cost: costSoFar === null || more.cost === null ? null : costSoFar + more.cost,
    estimated: sum.estimated || more.estimated,
  }
}

export function estimateMessage(message: Message): number {
  const text = estimateTokens(message.text)
  if (message.role !== 'assistant') {
    const notices = (message.notices ?? []).reduce((sum, notice) => sum + estimateTokens(notice.text), 0)
    return text + notices + (message.images?.length ?? 0) * TOKENS_PER_IMAGE
  }
  return (message.tool_calls ?? []).reduce((sum, call) => sum + estimateTokens(JSON.stringify(call.args)), text)
}

export const estimateMessages = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + estimateMessage(message), 0)

export const failedResult = ({ id, name }: ToolCall, text: string): ToolMessage => ({
  role: 'tool',
  id,
  name,
  text,
  is_error: true,
})

/** Calls in the last reply that have no result yet. Providers refuse a history that holds one. */
export function openCalls(messages: readonly Message[]): ToolCall[] {
  const index = messages.findLastIndex((message) => message.role !== 'tool')
  const reply = messages[index]
  if (reply?.role !== 'assistant') return []
  const answered = new Set(messages.slice(index + 1).map((result) => (result as ToolMessage).id))
  return (reply.tool_calls ?? []).filter((call) => !answered.has(call.id))
}

/** The messages with every call answered and no stray result, whatever a damaged log or a hook left out. */
export function paired(messages: readonly Message[]): Message[] {
  const valid: Message[] = []
  let open: ToolCall[] = []
  const closeOpen = (): number => valid.push(...open.map((call) => failedResult(call, 'This result is missing.')))
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!open.some(({ id }) => id === message.id)) continue
      open = open.filter(({ id }) => id !== message.id)
    } else {
      closeOpen()
      open = (message.role === 'assistant' && message.tool_calls) || []
    }
    valid.push(message)
  }
  closeOpen()
  return valid
}

/** What goes between two texts of one reply, such as a remark before a call and the answer after it. */
export const gapAfter = (text: string): string => (text === '' || text.endsWith('\n') ? '' : '\n\n')

export const withParagraph = (text: string, more: string): string => (more ? text + gapAfter(text) + more : text)

type Piece = { type: 'text' | 'reasoning'; text: string; data?: unknown } | { type: 'tool_call'; call: ToolCall }

/** A reply's pieces in order. Its other fields outrank `parts`, since a Lua handler may have edited only those. */
export function piecesOf(message: AssistantMessage): Piece[] {
  const { text, reasoning = [], tool_calls = [], parts, provider_data } = message
  const thoughts = reasoning.map(({ text, provider_data }): Piece => ({ type: 'reasoning', text, data: provider_data }))
  const calls = tool_calls.map((call): Piece => ({ type: 'tool_call', call }))
  const ofType = (type: Part['type']): Part[] => (parts ?? []).filter((part) => part.type === type)
  const written = ofType('text').map((part) => part.text ?? '')
  const agrees =
    written.reduce(withParagraph, '') === text &&
    ofType('reasoning').length === thoughts.length &&
    ofType('tool_call').length === calls.length
  if (!parts || !agrees) return [...thoughts, { type: 'text', text, data: provider_data?.text }, ...calls]
  return parts.flatMap(({ type, text = '', provider_data }) =>
    type === 'text' ? { type, text, data: provider_data } : ((type === 'reasoning' ? thoughts : calls).shift() ?? []),
  )
}

const MAX_SUBJECT_CHARS = 400
const SUBJECT_ARGUMENTS = ['command', 'pattern', 'path', 'query', 'prompt', 'status', 'url', 'question']

export const callDetails = (kind: CallDetails['kind'], subject: string, path?: string): CallDetails => ({
  kind,
  subject: oneLine(subject, MAX_SUBJECT_CHARS),
  ...(path !== undefined && { path }),
})

/** For a call whose tool has nothing of its own to say: the argument that is likeliest to say most. */
export function plainDetails(args: Args, kind: CallDetails['kind'] = 'other'): CallDetails {
  const main = SUBJECT_ARGUMENTS.map((name) => args[name]).find((value) => typeof value === 'string')
  const values = Object.entries(args).map(([name, value]) => {
    if (typeof value === 'string') return value
    return `${name}: ${Array.isArray(value) ? value.length : JSON.stringify(value)}`
  })
  return callDetails(kind, main ?? values.join(' · '))
}

/** What every provider takes. Any other image would fail each later request of its session. */
export const isUsableImage = ({ media_type, data }: Image): boolean =>
  /^image\/(png|jpeg|gif|webp)$/.test(media_type) &&
  data.length <= 5_000_000 &&
  data !== '' &&
  !/[^A-Za-z\d+/=]/.test(data)

/** A running call's output with more added. Screens show only its end. */
export const withLiveOutput = (live: string, more: string): string => (live + more).slice(-4000)

/** For where no colour can show its level. */
export const describeNotice = ({ level, text }: Pick<EventOf<'notice'>, 'level' | 'text'>): string =>
  level === 'info' ? text : `${level}: ${text}`

export const describeRetry = ({ reason, attempt, attempts, delay_ms }: EventOf<'retry'>): string =>
  `${reason} Retry ${attempt}${attempts > attempt ? ` of ${attempts}` : ''}${delay_ms > 0 ? ` in ${formatDuration(delay_ms)}` : ''}.`

export const lastReply = (messages: readonly Message[]): string =>
  messages.findLast((message) => message.role === 'assistant' && message.text !== '')?.text ?? ''

export const MAX_INPUT_BYTES = 10_000_000

/** The name of a command, a template or a skill, and the text after it. */
export const SLASH = /^\/([^\s/]+)(?:\s(.*))?$/s

/** What follows /login may be a key. */
export const isSecret = ({ text }: { text: string }): boolean => /^\/login\s/im.test(text)
