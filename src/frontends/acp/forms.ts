// A question as a form of one field, through the protocol's elicitation.
import type { ElicitationPropertySchema } from '@agentclientprotocol/sdk/unstable'
import { fenced } from '../../core/text.ts'
import type { Answer, Question } from '../../core/types.ts'
import type { Asking } from './editor.ts'

function fieldOf({ title, options, multi, initial }: Question): ElicitationPropertySchema {
  if (!options) return { type: 'string', title, default: initial }
  const choices = options.map(({ value, label, hint }) => ({ const: value, title: label, description: hint }))
  if (multi) return { type: 'array', title, items: { anyOf: choices } }
  return { type: 'string', title, oneOf: choices, default: options.find(({ value }) => value === initial)?.value }
}

export async function askInForm({ editor, sessionId, signal }: Asking, question: Question): Promise<Answer> {
  const { title, detail, diff, options, multi } = question
  const name = options ? 'choice' : 'text'
  signal.throwIfAborted()
  const answer = await editor.client.request('elicitation/create', {
    mode: 'form',
    sessionId,
    message: [title, ...[detail, diff].flatMap((text) => (text ? fenced(text) : []))].join('\n\n'),
    requestedSchema: { type: 'object', properties: { [name]: fieldOf(question) }, required: [name] },
  })
  const given: unknown = answer.action === 'accept' && Object(answer.content)[name]
  const values = [given].flat().filter((each) => typeof each === 'string')
  return { value: values[0] ?? null, ...(multi && { values }) }
}
