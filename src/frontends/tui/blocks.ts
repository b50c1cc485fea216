import { formatDuration, oneLine, roughly } from '../../core/text.ts'
import type { CallDetails, NoticeLevel } from '../../core/types.ts'
import { isToldByAgents } from '../../view/delegation.ts'
import { countChanges } from '../../view/diff.ts'
import { type AgentItem, type CallItem, errorOf, type Item, NOTABLE_MS } from '../../view/items.ts'
import type { Segment } from '../../view/segments.ts'
import { diffStats, drawDiff } from './diff.ts'
import { drawLines, moreLines } from './drawn.ts'
import { indent, type Line, lineWidth, type Style, span, truncate, withBar, wrap } from './styled.ts'

/** One thing in the transcript: an item, or a piece of a reply. */
export interface Block {
  item: Item | { kind: 'segment'; segment: Segment } | { kind: 'heading'; draw(width: number): Line[] }
  /** When its call last began to run. */
  startedAt?: number
  /** The block above it, if that is a sub-agent's. */
  agent?: Block
  /** Set by a click, against what the rest do. */
  isToggled?: boolean
}

interface Layout {
  width: number
  unfolded: boolean
  markdown(source: string, width: number, firstNumber?: number): Line[]
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const MARKS: Partial<Record<CallDetails['kind'], string>> = { execute: '$', shortcut: '!', edit: '✎' }
const NOTICES: Record<NoticeLevel, [string, Style]> = {
  info: ['· ', 'dim'],
  warning: ['! ', 'warning'],
  error: ['✗ ', 'error'],
}
const FOLDED_ROWS = { user: 12, diff: 18, shell: 20, live: 5, error: 4, drawn: 14 }

export const spinner = (): string => SPINNER[Math.floor(Date.now() / 100) % SPINNER.length] ?? ''

/** The first or last `max` rows of a text, and a count of the lines left out. It wraps no more than it shows. */
function excerpt(
  text: string,
  styles: Style[],
  { width, unfolded }: Layout,
  max: number,
  from: 'start' | 'end',
): Line[] {
  if (text === '') return []
  const lines = text.split('\n')
  if (unfolded || (lines.length <= max + 1 && text.length < width * max)) return wrap([span(text, ...styles)], width)
  const clip = (line: string): string => (line.length > width * max ? `${line.slice(0, width * max)}…` : line)
  const kept = (from === 'start' ? lines.slice(0, max) : lines.slice(-max)).map(clip)
  const rows = wrap([span(kept.join('\n'), ...styles)], width)
  const note = lines.length > max ? moreLines(lines.length - max) : [span('…', 'dim')]
  return from === 'start' ? [...rows.slice(0, max * 2), note] : [note, ...rows.slice(-max * 2)]
}

function toolState({ details, state, result }: CallItem, startedAt = Date.now()): Line {
  if (state === 'pending') return [span('…', 'dim')]
  if (state === 'asking') return [span('waiting', 'warning')]
  const elapsed = Date.now() - startedAt
  if (state === 'running')
    return [span(spinner(), 'accent'), span(elapsed < NOTABLE_MS ? '' : ` ${formatDuration(elapsed)}`, 'dim')]
  const { diff, job, ms } = result ?? {}
  if (job) return [span(`became job ${job}`, 'dim')]
  const isTimed = ms !== undefined && (details.kind === 'execute' || ms >= NOTABLE_MS)
  const time = isTimed ? [span(` ${formatDuration(ms)}`, 'dim')] : []
  if (state === 'stopped' || state === 'skipped') return [span(state, 'dim'), ...time]
  if (state !== 'done') return [span('✗', 'error'), ...time]
  return diff ? diffStats(countChanges(diff)) : [span('✓', 'success'), ...time]
}

function toolDetail({ details, state, live, result, lines }: CallItem, layout: Layout): Line[] {
  if (lines) return drawLines(lines, layout.width, layout.unfolded ? Number.POSITIVE_INFINITY : FOLDED_ROWS.drawn)
  const { live: liveRows, error: errorRows } = FOLDED_ROWS
  if (!result) return excerpt(live.trimEnd(), ['dim'], { ...layout, unfolded: false }, liveRows, 'end').slice(-liveRows)
  // A command says at its end why it failed.
  if (state !== 'done' && details.kind === 'execute') return excerpt(result.text, ['dim'], layout, errorRows, 'end')
  if (state !== 'done') return excerpt(result.text, ['error'], layout, errorRows, 'start')
  if (!result.diff) return layout.unfolded ? wrap([span(result.text.trimEnd(), 'dim')], layout.width) : []
  return drawDiff(result.diff, layout.width, layout.unfolded ? undefined : FOLDED_ROWS.diff)
}

const withState = (head: Line, state: Line, width: number): Line => [
  ...truncate(head, width - lineWidth(state) - 2),
  span('  '),
  ...state,
]

function drawTool(call: CallItem, layout: Layout, startedAt?: number): Line[] {
  const { name, args, details } = call
  const isShell = details.kind === 'execute' || details.kind === 'shortcut'
  const mark = span(`${MARKS[details.kind] ?? '→'} `, details.kind === 'shortcut' ? 'shell' : 'accent')
  const state = toolState(call, startedAt)
  const head = [mark, span(isShell ? '' : `${name} `), span(details.subject, ...(isShell ? [] : (['dim'] as const)))]
  const inner = { ...layout, width: layout.width - 2 }
  const command = String(args.command)
  const isCut = isShell && layout.unfolded && (command.includes('\n') || lineWidth(head) > layout.width - 10)
  const body = [...(isCut ? wrap([span(command)], inner.width) : []), ...toolDetail(call, inner)]
  return [withState(head, state, layout.width), ...indent(body, span('  '))]
}

export function agentState({ status, waitsFor, tokens, ms }: AgentItem, startedAt = Date.now()): Line {
  if (waitsFor) return [waitsFor === 'user' ? span('waiting', 'warning') : span('queued', 'dim')]
  const time = status === 'running' ? Date.now() - startedAt : ms
  const facts = [time !== undefined && formatDuration(time), tokens > 0 && `${roughly(tokens)} tokens`].filter(Boolean)
  const marks = { running: span(spinner(), 'accent'), done: span('✓', 'success'), stopped: span('stopped', 'dim') }
  return [
    status === 'failed' || status === 'refused' ? span('✗', 'error') : marks[status],
    span(` ${facts.join(' · ')}`, 'dim'),
  ]
}

/** Folded, a sub-agent is one row, and another for the call that it is at. Unfolded, it is its whole transcript. */
function drawAgent(agent: AgentItem, layout: Layout, startedAt?: number): Line[] {
  const { name, task, status, error, transcript } = agent
  const inner = { ...layout, width: layout.width - 2, unfolded: false }
  const head = [span('◆ ', 'accent'), span(`${name} `), span(oneLine(task, 300), 'dim')]
  const heading = withState(head, agentState(agent, startedAt), layout.width)
  if (layout.unfolded) return [heading, ...withBar(transcript.items.flatMap((item) => drawBlock({ item }, inner)))]
  const call = status === 'running' ? transcript.items.findLast((item) => item.kind === 'call') : undefined
  const doing = call ? [truncate([span(`${call.name} ${call.details.subject}`, 'dim')], inner.width)] : []
  return [heading, ...indent(error ? excerpt(error, ['error'], inner, FOLDED_ROWS.error, 'start') : doing, span('  '))]
}

/** What came of a call beyond its sub-agent's own end, such as a merge that failed. */
function outcomeOfAgents(call: CallItem, layout: Layout, agent?: Block): Line[] {
  const hasAgentSaidIt = agent?.item.kind === 'agent' && agent.item.status !== 'done'
  const { result, lines } = call
  return lines || result?.diff || (errorOf(call) && !hasAgentSaidIt) ? toolDetail(call, layout) : []
}

function drawNotice(level: NoticeLevel, text: string, width: number): Line[] {
  // A camera needs a QR code in its own colours, and in whole rows.
  if (/^█[ █▀▄\n]+$/.test(text))
    return text.split('\n').map((row) => truncate([span('  '), span(row, 'bright-white on black')], width + 2))
  const [mark, style] = NOTICES[level]
  return indent(wrap([span(text, style)], width), span(mark, style))
}

export function drawBlock({ item, startedAt, agent }: Block, layout: Layout): Line[] {
  const inner = { ...layout, width: layout.width - 2 }
  switch (item.kind) {
    case 'user':
      return withBar(excerpt(item.text, ['user'], inner, FOLDED_ROWS.user, 'start'), span('┃ ', 'accent'))
    case 'host':
      return indent(excerpt(item.text, ['dim'], inner, 2, 'start'), span('↻ ', 'dim'))
    case 'shell': {
      const title = item.title.replace(/^!+/, '$& ') + (item.isHidden ? '  (not sent to the model)' : '')
      return [
        truncate([span(title, 'shell')], layout.width),
        ...indent(excerpt(item.output, [], inner, FOLDED_ROWS.shell, 'end'), span('  ')),
      ]
    }
    case 'heading':
      return item.draw(layout.width)
    case 'segment':
      return layout.markdown(item.segment.source, layout.width, item.segment.firstNumber)
    case 'reply':
      return layout.markdown(item.text, layout.width)
    case 'reasoning': {
      if (layout.unfolded) return withBar(wrap([span(item.text.trim(), 'dim')], inner.width))
      const glimpse = item.isStreaming ? item.text.slice(-Math.max(1, layout.width - 14)) : item.text
      return [truncate([span(`· thinking  ${oneLine(glimpse.replaceAll('**', ''), 400)}`, 'dim')], layout.width)]
    }
    case 'notice':
      return drawNotice(item.level, item.text, inner.width)
    case 'failure':
      return drawNotice('error', item.text, inner.width)
    case 'report':
      // One with a title opens as a panel instead.
      return item.title || !item.text ? [] : drawNotice('info', item.text, inner.width)
    case 'call':
      return isToldByAgents(item)
        ? indent(outcomeOfAgents(item, inner, agent), span('  '))
        : drawTool(item, layout, startedAt)
    case 'agent':
      return drawAgent(item, layout, startedAt)
  }
}

const isNotice = (block?: Block): boolean => ['notice', 'failure', 'report'].includes(block?.item.kind ?? '')

/** Whether a blank row goes above a block. Runs of calls, and of notices, stay together. */
export function hasGap(block: Block, previous: Block | undefined): boolean {
  const { item } = block
  if (item.kind === 'heading') return false
  if (item.kind === 'segment') return !item.segment.continues
  if (item.kind === 'call' || item.kind === 'agent')
    return !['call', 'agent', 'reasoning'].includes(previous?.item.kind ?? '')
  return !isNotice(block) || !isNotice(previous)
}
