// One request beside the conversation, which leaves no trace in it.

import { builtInPrompt } from '../context/built-in-prompt.ts'
import { openCalls } from '../core/messages.ts'
import type { Message } from '../core/types.ts'
import { resolveModel } from '../models/resolve.ts'
import { hostNameOf } from '../policy/hosts.ts'
import { askModel, nextPrompt, type Prompt } from './request.ts'
import { modelOf, type Turn } from './turn.ts'

export interface SideQuestion {
  prompt: string
  system_prompt?: string
  model?: string
  conversation?: boolean
  web_search?: boolean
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

/** A tool that has the provider search reaches the web through it, so the rules for hosts apply. */
export async function authorizeSearch(turn: Turn, { model }: SideQuestion): Promise<void> {
  const { base_url, name } = resolveModel(model ?? modelOf(turn), turn.settings.providers).provider
  await turn.running?.authorize({ hosts: [hostNameOf(base_url ?? name)] }, turn.signal)
}

/** Returns the text of the reply. */
export async function askAside(
  turn: Turn,
  { prompt, system_prompt, model, conversation, web_search }: SideQuestion,
): Promise<string> {
  if (turn.depth >= MAX_DEPTH) throw new Error(`Requests are nested more than ${MAX_DEPTH} deep.`)
  if (conversation && system_prompt)
    throw new Error("Leave out system_prompt, since conversation = true uses the agent's own.")
  if (conversation && web_search) throw new Error('Leave out conversation, since a search is a request of its own.')
  const request: Prompt = conversation
    ? afterConversation(turn, prompt)
    : { system: system_prompt ?? '', tools: [], messages: [{ role: 'user', text: prompt }], purpose: 'ask' }
  const { text, cut_off, tool_calls } = await askModel(turn, { ...request, webSearch: web_search }, model)
  turn.signal.throwIfAborted()
  if (cut_off) throw new Error('The reply was cut off.')
  if (text.trim()) return web_search ? text.trim() : text
  throw new Error(tool_calls ? 'The model called a tool instead of answering.' : 'The model sent an empty reply.')
}
