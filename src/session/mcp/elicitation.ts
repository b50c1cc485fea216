// What a server asks of the user, put as the session's questions.
import type { ElicitRequestFormParams, ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client'
import { findBrowser } from '../../auth/browser.ts'
import { inert, oneLine } from '../../core/text.ts'
import type { Asked, Choice } from '../../core/types.ts'
import type { Parts } from '../parts.ts'
import { type AskValue, askField, labelOf, shownValue, type Value } from './form-field.ts'

class Dismissed extends Error {}

const DECLINE = { value: 'no', label: 'Decline' }

/** It comes unasked, or sends something, so no stray key answers it. */
const decide = (ask: AskValue, title: string, paragraphs: string[], choices: Choice[]): Promise<string> =>
  ask({
    kind: 'confirm',
    title,
    detail: paragraphs.filter(Boolean).join('\n\n'),
    options: [...choices, DECLINE],
    deliberate: true,
  })

async function askForm(ask: AskValue, { message, requestedSchema }: ElicitRequestFormParams): Promise<ElicitResult> {
  const fields = Object.entries(requestedSchema.properties).map(([name, schema]) => ({
    name,
    schema,
    isRequired: requestedSchema.required?.includes(name) ?? false,
    value: schema.default as Value | undefined,
  }))
  const first = fields.length > 0 ? { value: 'fill', label: 'Answer' } : { value: 'yes', label: 'Accept' }
  const wanted = fields.map(labelOf).join(', ')
  let choice = await decide(ask, 'has a question', [message, wanted && `It asks for: ${wanted}`], [first])
  while (choice === 'fill') {
    for (const field of fields) field.value = await askField(ask, field)
    const answers = fields.map((field) => `${labelOf(field)}: ${shownValue(field)}`).join('\n')
    const choices = [
      { value: 'yes', label: 'Send' },
      { value: 'fill', label: 'Change the answers' },
    ]
    choice = await decide(ask, 'will get these answers', [message, answers], choices)
  }
  if (choice === 'no') return { action: 'decline' }
  const given = fields.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]))
  return { action: 'accept', content: Object.fromEntries(given) }
}

/** The server hears nothing until the user is back, so that no timeout runs while they are on the page. */
async function askToVisit(
  ask: AskValue,
  message: string,
  url: URL,
  open?: (address: string) => void,
): Promise<ElicitResult> {
  const caution = /(^|\.)xn--/.test(url.hostname) ? 'This host has letters that can imitate those of another.' : ''
  const paragraphs = [url.href, caution, message]
  const title = `asks you to visit ${url.host}`
  const done = { value: 'yes', label: 'I have finished there' }
  const opening = open ? [{ value: 'open', label: "Open it in this computer's browser" }] : []
  let choice = await decide(ask, title, paragraphs, [...opening, done])
  if (choice === 'open') {
    open?.(url.href)
    choice = await decide(ask, `waits while you visit ${url.host}`, paragraphs, [done])
  }
  return { action: choice === 'yes' ? 'accept' : 'decline' }
}

export async function elicit(
  { questions, events, workspace }: Parts,
  server: string,
  request: ElicitRequestParams,
  signal: AbortSignal,
): Promise<ElicitResult> {
  const subject = `The MCP server ${server}`
  const decline = (why: string): ElicitResult => {
    events.notify(
      'warning',
      `${subject} asked "${oneLine(inert(request.message), 200)}". It was declined, since ${why}.`,
    )
    return { action: 'decline' }
  }
  const ask = async ({ title, detail, ...rest }: Asked): Promise<string> => {
    const question = { ...rest, title: inert(`${subject} ${title}`), detail: detail && inert(detail) }
    const { value } = await questions.ask(question, signal)
    if (value === null) throw new Dismissed()
    return value
  }
  if (!questions.attended) return decline('nobody is here to answer')
  try {
    if (request.mode !== 'url') return await askForm(ask, request)
    const url = new URL(request.url)
    if (!/^https?:$/.test(url.protocol)) return decline('the address that it gave is not on the web')
    return await askToVisit(ask, request.message, url, findBrowser((await workspace.project()).root))
  } catch (error) {
    if (error instanceof Dismissed || signal.aborted) return { action: 'cancel' }
    throw error
  }
}
