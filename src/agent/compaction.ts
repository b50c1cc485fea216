import { builtInPrompt } from '../context/built-in-prompt.ts'
import { invokeSkill, type Skill, skillCommand } from '../context/skills.ts'
import { estimateMessage, estimateMessages } from '../core/messages.ts'
import { headAndTail, plural, tagged } from '../core/text.ts'
import type { Message, UserMessage } from '../core/types.ts'
import { contextWindow } from '../models/facts.ts'
import { ModelError } from '../models/failures.ts'
import { resolveModel } from '../models/resolve.ts'
import { compacted } from '../store/conversation.ts'
import { missingReminders } from './reminders.ts'
import { askModel, nextPrompt } from './request.ts'
import { fireForMain, modelOf, type Turn } from './turn.ts'

type Reason = 'auto' | 'overflow' | 'manual'

export class NoSummary extends Error {}

const MAX_KEPT_TOKENS = 20_000
const MAX_RESULT_CHARS = 2000
const ASSUMED_WINDOW = 128_000
const MAX_SHRINKS = 3

/** How many of the newest messages stay word for word. The cut never parts a call from its result. */
function countKept(history: readonly Message[], reason: Reason): number {
  if (reason === 'manual') return 0
  let room = Math.min(MAX_KEPT_TOKENS, estimateMessages(history) / 4)
  // The message that is about to be answered stays, whatever its size.
  let kept = history.at(-1)?.role === 'user' ? 1 : 0
  for (const [index, message] of history.toReversed().entries()) {
    room -= estimateMessage(message)
    if (room < 0) break
    if (message.role !== 'tool') kept = index + 1
  }
  return kept
}

function asText(message: Message): string {
  if (message.role === 'user') return tagged('user', {}, message.text)
  if (message.role === 'tool')
    return tagged('result', { tool: message.name }, headAndTail(message.text, MAX_RESULT_CHARS))
  const calls = (message.tool_calls ?? []).map(
    ({ name, args }) => `${name} ${headAndTail(JSON.stringify(args), MAX_RESULT_CHARS)}`,
  )
  return tagged('assistant', {}, [message.text, ...calls].join('\n').trim())
}

const isOverflow = (error: unknown): boolean => error instanceof ModelError && error.kind === 'overflow'

/** Asks at the end of the conversation itself, whose start the provider has cached. Empty if that brings no summary. */
async function summarizeInPlace(turn: Turn, kept: number, task: string): Promise<string> {
  const request = nextPrompt(turn)
  // A message that is about to be answered has not been sent yet, and stays as it is.
  const sent = kept > 0 && request.messages.at(-1)?.role === 'user' ? request.messages.slice(0, -1) : request.messages
  const text = `${builtInPrompt('compact')}\n\n${task}`
  const asking: UserMessage = { role: 'user', origin: 'host', steer: sent.at(-1)?.role === 'tool', text }
  try {
    const reply = await askModel(turn, { ...request, messages: [...sent, asking], purpose: 'summary' })
    turn.signal.throwIfAborted()
    return reply.tool_calls || reply.cut_off ? '' : reply.text.trim()
  } catch (error) {
    if (isOverflow(error)) return ''
    throw error
  }
}

/** Asks about a copy in which long results are cut, and which is halved until it fits. */
async function summarizeCopy(turn: Turn, messages: Message[], maxChars: number, task: string): Promise<string> {
  const transcript = messages.map(asText).join('\n')
  const system = builtInPrompt('compact')
  for (let shrinks = 0; ; shrinks++) {
    const fitting = headAndTail(transcript, Math.min(maxChars, transcript.length) / 2 ** shrinks)
    const text = `${tagged('conversation', {}, fitting)}\n\n${task}`
    try {
      const reply = await askModel(turn, { system, messages: [{ role: 'user', text }], tools: [], purpose: 'summary' })
      turn.signal.throwIfAborted()
      if (reply.text.trim() && !reply.cut_off && !reply.tool_calls) return reply.text.trim()
      const problem = reply.cut_off ? 'The summary was cut off' : 'The model wrote an empty summary'
      throw new NoSummary(`${problem}, so nothing was compacted.`)
    } catch (error) {
      if (!isOverflow(error) || shrinks === MAX_SHRINKS) throw error
    }
  }
}

/** The first word that the user typed, if the model was sent something else in its place. */
function commandBehind(message: Message): string | undefined {
  if (message.role !== 'user' || !message.shown || message.text.startsWith(message.shown)) return undefined
  return message.shown.split(/\s/, 1)[0]?.toLowerCase()
}

/** The skills that were in use, without the tasks they were first given. Those that do not fit are named. */
function carrySkills({ agent, context }: Turn, kept: Message[], maxChars: number): string[] {
  // Through any earlier compactions, and by what was called and typed, since a file can imitate a skill's block.
  const dropped = agent.conversation.messages.filter((message) => !kept.includes(message))
  const calls = dropped.flatMap((message) => (message.role === 'assistant' && message.tool_calls) || [])
  const read = new Set(calls.map(({ details }) => details?.kind === 'read' && details.path))
  const typed = new Set(dropped.map(commandBehind))
  const wasLoaded = ({ name, path }: Skill): boolean => read.has(path) || typed.has(`/${skillCommand(name)}`)
  let room = maxChars
  return context.skills.filter(wasLoaded).map((skill) => {
    const block = invokeSkill(skill, '')
    room -= block.length
    return room >= 0
      ? block
      : tagged('skill', { name: skill.name, location: skill.path }, 'Read this file again before you use the skill.')
  })
}

/** What the user typed before the kept messages, through any earlier compactions. The newest have first claim to the room. */
function carryRequests({ agent }: Turn, kept: Message[], maxChars: number): string[] {
  let room = maxChars
  const said = agent.conversation.messages.toReversed().flatMap((message) => {
    if (message.role !== 'user' || message.origin || message.hidden || kept.includes(message)) return []
    const text = message.shown ?? message.text
    if (text.length > room) return []
    room -= text.length
    return tagged('user', {}, text)
  })
  return said.length > 0 ? [`What the user wrote in it, as far as it fits:\n${said.reverse().join('\n')}`] : []
}

/** Replaces the older history with a summary; the log keeps all of it. False when there was nothing to do, or a handler refused. */
export async function compact(turn: Turn, reason: Reason, focus?: string): Promise<boolean> {
  const { agent, settings } = turn
  const { history } = agent.conversation
  const kept = countKept(history, reason)
  const dropped = history.slice(0, history.length - kept)
  // An earlier summary alone is not worth summarising again.
  if (dropped.every((message) => message.role === 'user' && message.origin === 'host')) {
    if (reason === 'manual') agent.emit({ type: 'notice', level: 'info', text: 'There is nothing to compact yet.' })
    return false
  }
  const handled = await fireForMain(turn, 'compact', { reason, messages: dropped })
  if (handled.block) {
    agent.notify('warning', `Compaction was blocked: ${handled.block}`)
    return false
  }
  const window = (await contextWindow(resolveModel(modelOf(turn), settings.providers))) ?? ASSUMED_WINDOW
  // After an overflow, the history itself is the best measure of the window.
  const fullAt = Math.min(
    window,
    settings.options.compact_at_tokens || window,
    reason === 'overflow' ? estimateMessages(history) : window,
  )
  const roomForRequests = Math.min(MAX_KEPT_TOKENS, fullAt / 10) * 4
  const task = `Write the summary.${focus ? ` Give most weight to: ${focus}` : ''}`
  agent.emit({ type: 'progress', text: 'Compacting the conversation' })
  try {
    const summary =
      handled.summary ||
      (reason !== 'overflow' && (await summarizeInPlace(turn, kept, task))) ||
      (await summarizeCopy(turn, dropped, window * 2.4, task))
    const intro =
      'The earlier conversation was compacted. Carry on from this summary, and do not redo what it says is done.'
    const text = [
      intro,
      tagged('summary', {}, summary),
      ...carryRequests(turn, history.slice(dropped.length), roomForRequests),
      ...carrySkills(turn, history.slice(dropped.length), Math.min(60_000, window * 0.8)),
    ].join('\n\n')
    const fromHooks = (await settings.hooks.afterCompaction?.(turn)) ?? []
    const notices = [...missingReminders(turn, compacted(history, text, kept)), ...fromHooks]
    agent.record({ type: 'compaction', text, kept, notices })
  } finally {
    agent.emit({ type: 'progress', text: null })
  }
  agent.notify('info', `Compacted ${plural(dropped.length, 'message')} into a summary.`)
  return true
}
