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

/** Any line but those of hunks, such as another file's heading or the note that the rest is left out. */
const OTHER_LINE = /(?:^|\n)(?![ +\\-]|@@ -|$)/

/**
 * All of a file's hunks as one text before and one after, since some editors show only a call's first item.
 * Undefined if that would leave something out.
 */
export function diffOf(diff: string, { locations }: EditorCall): ToolCallContent | undefined {
  const path = locations?.[0]?.path
  if (!path || OTHER_LINE.test(diff)) return undefined
  const lines = [...diff.matchAll(/(?<=^|\n)([ +@-])([^\n]*)(\n\\ )?/g)].slice(1)
  const side = (mark: string): string =>
    lines
      .map(([, own, line = '', lacksNewline]) => {
        if (own === '@') return `⋯ line ${/\+(\d+)/.exec(line)?.[1]}\n`
        return own === ' ' || own === mark ? `${line}${lacksNewline ? '' : '\n'}` : ''
      })
      .join('')
  return { type: 'diff', path, oldText: side('-') || null, newText: side('+') }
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
  if (hasEnded(item)) {
    const drawn = result?.diff && diffOf(result.diff, call)
    updates.push(resultOf(callId, state !== 'done', drawn ? [drawn] : output(result?.diff || (result?.text ?? ''))))
  } else if (live !== (before?.live ?? ''))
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
