// One request beside the conversation, which leaves no trace in it.

import { builtInPrompt } from '../context/built-in-prompt.ts'
import { openCalls } from '../core/messages.ts'
import type { Message } from '../core/types.ts'
import { askModel, nextPrompt, type Prompt } from './request.ts'
import type { Turn } from './turn.ts'

export interface SideQuestion {
  prompt: string
  system_prompt?: string
  model?: string
  conversation?: boolean
}

/** A `request` handler that asks would otherwise set itself off for ever. */
const MAX_DEPTH = 8

/** What has to follow a turn that is under way before the user can speak, so that no message which was sent changes. */
function standIns(history: readonly Message[]): Message[] {
  if (history.at(-1)?.role === 'user') return [{ role: 'assistant', text: '(No reply yet.)' }]
  return openCalls(history).map(({ id, name }) => ({
    role: 'tool',
    id,
    name,
    text: '(No result yet.)',
    is_error: false,
  }))
}

function afterConversation(turn: Turn, text: string): Prompt {
  const { lastStep = nextPrompt(turn), conversation } = turn.agent
  const soFar = [...conversation.history, ...standIns(conversation.history)]
  const notices = [{ kind: 'aside', text: builtInPrompt('aside') }]
  const asking: Message = { role: 'user', origin: 'host', steer: soFar.at(-1)?.role === 'tool', text, notices }
  return { ...lastStep, messages: [...soFar, asking], purpose: 'ask' }
}

/** Returns the text of the reply. */
export async function askAside(
  turn: Turn,
  { prompt, system_prompt, model, conversation }: SideQuestion,
): Promise<string> {
  if (turn.depth >= MAX_DEPTH) throw new Error(`Requests are nested more than ${MAX_DEPTH} deep.`)
  if (conversation && system_prompt)
    throw new Error("Leave out system_prompt, since conversation = true uses the agent's own.")
  const request: Prompt = conversation
    ? afterConversation(turn, prompt)
    : { system: system_prompt ?? '', tools: [], messages: [{ role: 'user', text: prompt }], purpose: 'ask' }
  const { text, cut_off, tool_calls } = await askModel(turn, request, model)
  turn.signal.throwIfAborted()
  if (cut_off) throw new Error('The reply was cut off.')
  if (text.trim()) return text
  throw new Error(tool_calls ? 'The model called a tool instead of answering.' : 'The model sent an empty reply.')
}
