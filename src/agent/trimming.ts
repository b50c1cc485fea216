// Old, long results give way to a line each, when that is free or pays. The log keeps them whole.
import { dirname } from 'node:path'
import { estimateMessage } from '../core/messages.ts'
import { oneLine, plural } from '../core/text.ts'
import type { ToolCall, ToolMessage } from '../core/types.ts'
import { cacheWeights, coldAfterMs } from '../models/prompt-cache.ts'
import { type Model, resolveModel } from '../models/resolve.ts'
import type { Entry, RebuildCause } from '../store/records.ts'
import { isInside } from '../system/paths.ts'
import { trimmedPath } from './calls/trimmed-result.ts'
import { prefixChange } from './rebuilds.ts'
import { nextPrompt } from './request.ts'
import { modelOf, type Turn } from './turn.ts'

/** A result stays whole for this many replies after its own. */
const RECENT_STEPS = 10
const LONG_TOKENS = 250
/** The least that is worth rebuilding a cache for. Small batches cost more than they save. */
const BATCH_TOKENS = 20_000

/** Tools that give the user's words, or instructions. */
const NEVER_TRIMMED = /^(ask_user|(mcp_)*find_(tools|skills))$/
/** Some models read these with a command. */
const INSTRUCTION_FILE = /\b(SKILL|AGENTS|CLAUDE)\.md\b/i

type Result = Extract<Entry, { type: 'message' }> & { message: ToolMessage }

interface Candidate {
  entry: Result
  call?: ToolCall
  tokens: number
  /** How many requests have carried it since it could have gone. */
  overdue: number
}

function readsInstructions({ context }: Turn, { details }: ToolCall): boolean {
  const path = details?.kind === 'read' ? details.path : undefined
  if (!path) return details?.kind === 'execute' && INSTRUCTION_FILE.test(details.subject)
  return (
    INSTRUCTION_FILE.test(path) ||
    context.instructions.some((file) => file.path === path) ||
    context.skills.some((skill) => skill.path === path || (path.endsWith('.md') && isInside(dirname(skill.path), path)))
  )
}

function findCandidates(turn: Turn): Candidate[] {
  const { entries, history } = turn.agent.conversation
  const sentWhole = new Set(history)
  const delegated = new Set(entries.map((entry) => entry.type === 'spawn' && entry.call))
  const candidates: Candidate[] = []
  let age = entries.filter((entry) => entry.type === 'message' && entry.message.role === 'assistant').length
  let calls: ToolCall[] = []
  for (const entry of entries) {
    if (entry.type !== 'message') continue
    const { message, instructions, answered } = entry
    if (message.role === 'assistant') [age, calls] = [age - 1, message.tool_calls ?? []]
    if (message.role !== 'tool' || age < RECENT_STEPS || !sentWhole.has(message)) continue
    const tokens = estimateMessage({ ...message, notices: undefined })
    if (tokens < LONG_TOKENS || instructions || answered || message.cause === 'refused') continue
    const call = calls.find(({ id }) => id === message.id)
    if (NEVER_TRIMMED.test(message.name) || delegated.has(message.id) || (call && readsInstructions(turn, call)))
      continue
    candidates.push({ entry: { ...entry, message }, call, tokens, overdue: age - RECENT_STEPS })
  }
  return candidates
}

/** Why the next request will miss the cache whatever is done to it. */
function whyCold(turn: Turn, model: Model): RebuildCause | undefined {
  const { lastRequest, rewrittenBy, trimmedTokens } = turn.agent.conversation
  if (rewrittenBy === 'compaction') return rewrittenBy
  // An undo has taken back a trim as well.
  if ((lastRequest?.trimmed ?? 0) > trimmedTokens) return 'undo'
  if (lastRequest && Date.now() - lastRequest.at > coldAfterMs(model)) return 'expired'
  // A handler may send the request to another model than this one.
  if (turn.settings.hooks.has('request')) return undefined
  return prefixChange(turn.agent, { ...nextPrompt(turn), model, options: turn.settings.options })
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

/**
 * Nobody knows how long a session will go on. So a batch waits until carrying it has cost as much as the rebuild will,
 * which is never worse than twice the best choice in hindsight.
 */
function pays({ agent }: Turn, batch: Candidate[], { hit, miss }: { hit: number; miss: number }): boolean {
  const freed = sum(batch.map(({ tokens }) => tokens))
  if (freed < BATCH_TOKENS) return false
  const size = agent.conversation.contextTokens(0)
  const wasted = hit * sum(batch.map(({ tokens, overdue }) => tokens * (overdue + 1)))
  return wasted >= miss * (size - freed) - hit * size
}

function lineFor({ entry: { id, message }, call }: Candidate): string {
  const { name, text, images } = message
  const size = [plural(text.trimEnd().split('\n').length, 'line'), images?.length && plural(images.length, 'image')]
  const what = oneLine(`${name} ${call?.details?.subject ?? ''}`, 60)
  return `[Trimmed: ${size.filter(Boolean).join(' and ')} from ${what}. To see it as it was, read ${trimmedPath(id)}]`
}

export async function trimOldResults(turn: Turn): Promise<void> {
  const { agent, settings } = turn
  const batch = findCandidates(turn)
  // Without this tool, the model could not get a result back.
  if (batch.length === 0 || !nextPrompt(turn).tools.some(({ name }) => name === 'read')) return
  const model = resolveModel(modelOf(turn), settings.providers)
  const weights = await cacheWeights(model)
  const cause = weights && (whyCold(turn, model) ?? (pays(turn, batch, weights) && 'trim'))
  if (cause)
    agent.record({ type: 'trim', cause, results: batch.map((each) => ({ of: each.entry.id, text: lineFor(each) })) })
}
