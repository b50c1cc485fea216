// The view's items, as an editor draws them.
import type {
  ToolCall as EditorCall,
  SessionUpdate,
  ToolCallContent,
  ToolKind,
} from '@agentclientprotocol/sdk/unstable'
import { callDetails, describeNotice, plainDetails } from '../../core/messages.ts'
import { fenced } from '../../core/text.ts'
import type { CallDetails, ToolCall } from '../../core/types.ts'
import { type CallItem, type Change, hasEnded } from '../../view/items.ts'

const KINDS: Record<CallDetails['kind'], ToolKind> = {
  read: 'read',
  search: 'search',
  edit: 'edit',
  execute: 'execute',
  shortcut: 'execute',
  delegate: 'think',
  other: 'other',
}

const chunk = (speaker: 'user_message' | 'agent_message' | 'agent_thought', text: string): SessionUpdate => ({
  sessionUpdate: `${speaker}_chunk`,
  content: { type: 'text', text },
})

export const output = (text: string): ToolCallContent[] => [
  { type: 'content', content: { type: 'text', text: fenced(text) } },
]

/** Rille's own words, set apart from the model's. */
export const aside = (text: string): SessionUpdate => chunk('agent_message', `\n\n${text}\n\n`)

export function callOf({ id, name, args, details = plainDetails(args) }: ToolCall): EditorCall {
  return {
    toolCallId: id,
    title: `${name} ${details.subject}`.trim(),
    kind: KINDS[details.kind],
    rawInput: args,
    ...(details.path && { locations: [{ path: details.path }] }),
  }
}

/** Each hunk as the text before and after it. */
export function diffsOf(diff: string, { locations }: EditorCall): ToolCallContent[] {
  const [, ...hunks] = diff.split(/^@@ -.*\n/m)
  const path = locations?.[0]?.path
  if (!path || hunks.length === 0) return output(diff)
  return hunks.map((hunk) => {
    const side = (mark: string): string =>
      [...hunk.matchAll(/(?<=^|\n)([ +-])([^\n]*)(\n\\ )?/g)]
        .map(([, own, line, lacksNewline]) => (own === ' ' || own === mark ? `${line}${lacksNewline ? '' : '\n'}` : ''))
        .join('')
    return { type: 'diff', path, oldText: side('-') || null, newText: side('+') }
  })
}

const resultOf = (toolCallId: string, isError: boolean, content: ToolCallContent[]): SessionUpdate => ({
  sessionUpdate: 'tool_call_update',
  toolCallId,
  status: isError ? 'failed' : 'completed',
  content,
})

function callUpdates(item: CallItem, before: CallItem | undefined): SessionUpdate[] {
  const { callId, state, live, result } = item
  const call = callOf({ ...item, id: callId })
  const begins = state !== 'pending' && (before?.state ?? 'pending') === 'pending'
  const updates: SessionUpdate[] = begins ? [{ sessionUpdate: 'tool_call', ...call, status: 'in_progress' }] : []
  if (hasEnded(item))
    updates.push(
      resultOf(callId, state !== 'done', result?.diff ? diffsOf(result.diff, call) : output(result?.text ?? '')),
    )
  else if (live !== (before?.live ?? ''))
    updates.push({ sessionUpdate: 'tool_call_update', toolCallId: callId, content: output(live) })
  return updates
}

/** @param isReplay the editor has just loaded the session, so it does not know what its user said either */
export function updatesOf({ before, after: item, appended }: Change, isReplay: boolean): SessionUpdate[] {
  switch (item?.kind) {
    case 'user':
      return isReplay ? [chunk('user_message', item.text)] : []
    case 'shell': {
      const id = item.callId ?? item.id
      const call = callOf({ id, name: 'shell', args: {}, details: callDetails('shortcut', item.title) })
      const start: SessionUpdate[] = before ? [] : [{ sessionUpdate: 'tool_call', ...call }]
      return [...start, resultOf(id, item.isError, output(`${item.title}\n${item.output}`))]
    }
    case 'reply':
    case 'reasoning': {
      const text = appended ?? (before ? '' : item.text)
      return text ? [chunk(item.kind === 'reply' ? 'agent_message' : 'agent_thought', text)] : []
    }
    case 'call':
      return callUpdates(item, before?.kind === 'call' ? before : undefined)
    case 'notice':
      return [aside(describeNotice(item))]
    case 'failure':
      return [aside(`error: ${item.text}`)]
    case 'report':
      return [aside(fenced(item.text))]
    default:
      return []
  }
}
