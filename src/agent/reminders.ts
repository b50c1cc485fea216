// What has changed since the model was last told. It goes with a new message, so that no earlier one is rewritten.

import { builtInPrompt } from '../context/built-in-prompt.ts'
import { oneLine, tagged } from '../core/text.ts'
import type { Message, Mode, Reminder, SeenFile, ToolMessage, UserMessage } from '../core/types.ts'
import { currentBranch } from '../project/checkout.ts'
import { modeLockOf } from '../store/mode-lock.ts'
import { shortPath } from '../system/paths.ts'
import { instructionsFor } from '../tools/mcp/tool.ts'
import { MAX_OUTPUT_CHARS } from '../tools/tool.ts'
import { asBashOutput, isReviewed } from './calls/result-handlers.ts'
import { toolsFor } from './calls/toolbox.ts'
import type { Turn } from './turn.ts'

/** Only the files that were seen last are watched, so that a step costs the same however long the session is. */
const MAX_WATCHED_FILES = 100
const NONE_UNDONE = 'The changes to files that the user had undone are back.'
const MODE_PROMPTS: Partial<Record<Mode, string>> = {
  'read-only': 'read-only',
  sandbox: process.platform === 'darwin' ? 'sandbox-macos' : 'sandbox',
}

function environment({ agent, context, settings }: Turn): Reminder {
  const now = new Date()
  const date = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10)
  const mode = agent.options.isReader ? 'read-only' : agent.host.mode()
  const held = agent.isMain ? modeLockOf(agent.host.log)?.notice : undefined
  const prompt = MODE_PROMPTS[mode]
  const about = [held, prompt && builtInPrompt(prompt)].filter(Boolean).join(' ')
  const facts = {
    Date: date,
    System: process.platform,
    Shell: settings.options.shell === 'bash' ? undefined : settings.options.shell,
    'Working directory': agent.cwd,
    'Other folders of the workspace': settings.addedDirs?.join(', '),
    Branch: currentBranch(context.project),
    Mode: about ? `${mode}. ${about}` : mode,
  }
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
  return { kind: 'environment', text: lines.join('\n') }
}

function latest(history: readonly Message[], kind: string): string | undefined {
  const ofKind = (message?: Message): Reminder | undefined =>
    message?.role === 'assistant' ? undefined : message?.notices?.find((notice) => notice.kind === kind)
  return ofKind(history.findLast(ofKind))?.text
}

/** A server in the catalog gives its instructions through `find_tools` instead. */
function mcpInstructions(turn: Turn): Reminder[] {
  const text = instructionsFor(toolsFor(turn))
  return text ? [{ kind: 'mcp', text }] : []
}

/** The environment, the servers' instructions, the session's context, the caps and the goal, unless the history already says how they are now. */
export function missingReminders(turn: Turn, history: readonly Message[]): Reminder[] {
  const current = [
    environment(turn),
    mcpInstructions(turn),
    turn.agent.sessionContext ? { kind: 'session', text: turn.agent.sessionContext } : [],
    turn.caps?.reminder?.() ?? [],
    (turn.agent.isMain && turn.goal.reminder()) || [],
  ].flat()
  return current.filter(({ kind, text }) => latest(history, kind) !== text)
}

/** A job's end and its ports are news at once. What a running one has printed waits for the user's next message. */
async function jobReminders(turn: Turn, withRunning: boolean): Promise<Reminder[]> {
  const reminders: Reminder[] = []
  for (const job of turn.agent.jobs.forModel) {
    const { id, command, state } = job
    const ports = job.takePortNews().join('\n')
    if (ports) reminders.push({ kind: 'job', job: id, text: tagged('background_job', { id, command, state }, ports) })
    const news = withRunning || !job.isRunning ? job.takeNews(isReviewed(turn, 'bash')) : undefined
    if (news === undefined) continue
    const { shortened } = await import('./calls/long-result.ts')
    const text = shortened(turn, await asBashOutput(turn, command, news), MAX_OUTPUT_CHARS)
    reminders.push({ kind: 'job', job: id, text: tagged('background_job', { id, command, state }, text) })
  }
  return reminders
}

async function fileReminders({ agent }: Turn, justSeen?: SeenFile): Promise<Reminder[]> {
  const { conversation, fileStamps, cwd } = agent
  const seen = [...conversation.seen].slice(-MAX_WATCHED_FILES).filter(([path]) => path !== justSeen?.path)
  if (seen.length === 0) return []
  const { changedSince } = await import('../tools/seen.ts')
  const isFirstCheck = fileStamps.size === 0
  const changed = seen.flatMap(([path, digest]) => (changedSince(path, digest, fileStamps) ? shortPath(path, cwd) : []))
  const text = `These files have changed since you read them:\n${changed.join('\n')}`
  const isKnown = isFirstCheck && latest(conversation.history, 'files') === text
  return changed.length === 0 || isKnown ? [] : [{ kind: 'files', text }]
}

/** The conversation still tells of these turns' changes, and the files no longer have them. */
async function undoReminders({ agent }: Turn): Promise<Reminder[]> {
  const { log } = agent.host
  const told = latest(agent.conversation.history, 'undo')
  if (!agent.isMain || !(told || log.undone.some(({ only }) => typeof only === 'number'))) return []
  const { History } = await import('../changes/history.ts')
  const turns = new History(log).turnsTakenBack().map(({ text }) => JSON.stringify(oneLine(text, 200)))
  const text =
    turns.length > 0
      ? `The user has undone the changes to files that were made for these messages, and kept all others:\n${turns.join('\n')}`
      : NONE_UNDONE
  return text === (told ?? NONE_UNDONE) ? [] : [{ kind: 'undo', text }]
}

/** The message, with whatever the model has to be told before its next step. */
export async function withReminders<M extends UserMessage | ToolMessage>(
  turn: Turn,
  message: M,
  seen?: SeenFile,
): Promise<M> {
  if (turn.signal.aborted) return message
  const news = [
    // First, since a merge changes files.
    ...((await turn.background?.takeReports()) ?? []),
    ...(await jobReminders(turn, message.role === 'user')),
    ...(await undoReminders(turn)),
    ...(await fileReminders(turn, seen)),
  ]
  const given = message.notices ?? []
  const missing = missingReminders(turn, turn.agent.conversation.history).filter(
    ({ kind }) => !given.some((notice) => notice.kind === kind),
  )
  const context = turn.agent.pendingContext.splice(0).map((text) => ({ kind: 'context', text }))
  const notices = [...missing, ...given, ...news, ...context]
  return notices.length > 0 ? { ...message, notices } : message
}
