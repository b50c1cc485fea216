import type {
  AgentContext,
  ClientCapabilities,
  PermissionOptionKind,
  RequestPermissionRequest,
} from '@agentclientprotocol/sdk/unstable'
import type { Question } from '../../core/types.ts'
import { callOf, diffsOf, output } from './updates.ts'

export interface Editor {
  client: AgentContext
  capabilities: ClientCapabilities
}

const KINDS: Record<string, PermissionOptionKind> = {
  session: 'allow_always',
  always: 'allow_always',
  no: 'reject_once',
  cancel: 'reject_once',
  later: 'reject_once',
  never: 'reject_always',
}

async function askForText(
  { client, capabilities }: Editor,
  sessionId: string,
  question: Question,
): Promise<string | null> {
  // The protocol forbids asking for secrets in a form.
  if (question.secret || !capabilities.elicitation?.form) throw new Error('this editor cannot ask it; use the chat')
  const properties = { text: { type: 'string', title: question.title, default: question.initial } } as const
  const answer = await client.request('elicitation/create', {
    mode: 'form',
    sessionId,
    message: question.title,
    requestedSchema: { type: 'object', properties, required: ['text'] },
  })
  const text = answer.action === 'accept' && Object(answer.content).text
  return typeof text === 'string' ? text : null
}

/** Puts a question to the editor's user. Any with options travels as a permission request. */
export async function askEditor(editor: Editor, sessionId: string, question: Question): Promise<string | null> {
  const { id, title, detail, diff, options, tool_call } = question
  if (!options) return askForText(editor, sessionId, question)
  const call = tool_call ? callOf(tool_call) : { toolCallId: id, title }
  const request: RequestPermissionRequest = {
    sessionId,
    toolCall: { ...call, status: 'pending', content: diff ? diffsOf(diff, call) : detail ? output(detail) : [] },
    options: options.map(({ value, label }) => ({ optionId: value, name: label, kind: KINDS[value] ?? 'allow_once' })),
  }
  const { outcome } = await editor.client.request('session/request_permission', request)
  return outcome.outcome === 'selected' ? outcome.optionId : null
}
