// A session as a trajectory in ATIF 1.8, the format of the evaluation framework Harbor.
import { addUsage, NO_USAGE } from '../core/messages.ts'
import type { Args, AssistantMessage, Image, Message, Reminder, ToolMessage, Usage } from '../core/types.ts'
import type { Entry, Stamped } from './records.ts'
import type { SessionState } from './session-state.ts'

type Content = string | ({ type: 'text'; text: string } | { type: 'image'; source: ImageSource })[]

interface ImageSource {
  media_type: string
  path: string
}

interface Result {
  source_call_id?: string
  content?: Content
  subagent_trajectory_ref?: { trajectory_id: string }[]
  extra?: Args
}

interface Step {
  timestamp: string
  source: 'system' | 'user' | 'agent'
  message: Content
  model_name?: string
  reasoning_content?: string
  tool_calls?: { tool_call_id: string; function_name: string; arguments: Args }[]
  observation?: { results: Result[] }
  metrics?: Args
  llm_call_count?: number
  is_copied_context?: true
  extra?: Args
}

interface Trajectory {
  schema_version: 'ATIF-v1.8'
  session_id: string
  trajectory_id: string
  agent: { name: string; version: string; model_name?: string }
  steps: (Step & { step_id: number })[]
  subagent_trajectories?: Trajectory[]
  final_metrics: Args
  notes?: string
  extra?: Args
}

type EntryOf<Type> = Extract<Entry, { type: Type }>

/** What the trajectories of one export share. */
interface Export {
  session: SessionState
  /** ATIF holds no image itself. This stores one, and gives its path from the trajectory's folder. */
  saveImage(image: Image): string
  /** The agents that have a trajectory. A damaged log may name one twice. */
  exported: Set<string>
}

const NOTES =
  "The totals are the session's own, with its sub-agents. They also cover requests that are no step, such as summaries, " +
  'side questions, failed attempts and undone turns, whose tokens are in final_metrics.extra.outside_steps. ' +
  'The system prompt and the definitions of the tools are not recorded.'

const metricsOf = ({ input, output, cached, cost, estimated }: Usage): Args => ({
  prompt_tokens: input,
  completion_tokens: output,
  cached_tokens: cached,
  cost_usd: cost ?? undefined,
  extra: estimated ? { estimated } : undefined,
})

const totalsOf = ({ input, output, cached, cost }: Usage): Args => ({
  total_prompt_tokens: input,
  total_completion_tokens: output,
  total_cached_tokens: cached,
  total_cost_usd: cost ?? undefined,
})

/** Turns one agent's entries into its steps. */
class TrajectoryBuilder {
  /** Of its steps and those of its sub-agents. */
  usage = NO_USAGE
  private readonly steps: Step[] = []
  private readonly children: Trajectory[] = []
  /** What a compaction can keep. */
  private readonly sent: Message[] = []
  private lastReply?: Step
  /** What every step of the current entry has. */
  private common: Pick<Step, 'timestamp' | 'is_copied_context'> = { timestamp: '' }

  constructor(private readonly whole: Export) {}

  build(agent: string, spawn?: EntryOf<'spawn'>): Trajectory {
    const { session, exported } = this.whole
    exported.add(agent)
    for (const entry of session.conversations.get(agent)?.entries ?? []) {
      this.common = { timestamp: (session.originalOf(entry) as Stamped).at }
      if (entry.type === 'message') this.addMessage(entry.message)
      if (entry.type === 'compaction') this.addCompaction(entry)
      if (entry.type === 'spawn' && !exported.has(entry.child)) this.addSubAgent(entry)
    }
    // ATIF needs a step, and a sub-agent may be stopped before it has been told its task.
    if (this.steps.length === 0 && spawn)
      this.steps.push({ timestamp: (spawn as Stamped).at, source: 'user', message: spawn.task ?? '' })
    const model_name = this.steps.find((step) => step.model_name)?.model_name
    return {
      schema_version: 'ATIF-v1.8',
      session_id: session.id,
      trajectory_id: spawn ? agent : session.id,
      agent: { name: 'rille', version: RILLE_VERSION, model_name },
      steps: this.steps.map((step, index) => ({ step_id: index + 1, ...step })),
      subagent_trajectories: this.children.length > 0 ? this.children : undefined,
      final_metrics: { ...totalsOf(this.usage), total_steps: this.steps.length },
      extra: spawn && { name: spawn.name, background: spawn.background ?? false },
    }
  }

  private addStep(fields: Omit<Step, 'timestamp'>): Step {
    const step = { ...this.common, ...fields }
    this.steps.push(step)
    return step
  }

  private contentOf({ text, images }: { text: string; images?: Image[] }): Content {
    if (!images?.length) return text
    const sources = images.map((image) => ({ media_type: image.media_type, path: this.whole.saveImage(image) }))
    return [{ type: 'text', text }, ...sources.map((source) => ({ type: 'image' as const, source }))]
  }

  private addMessage(message: Message): void {
    if (message.role === 'user' && message.hidden) return
    this.sent.push(message)
    if (message.role === 'assistant') return this.addReply(message)
    if (message.role === 'tool') this.addResult(message)
    else this.addStep({ source: message.origin === 'host' ? 'system' : 'user', message: this.contentOf(message) })
    this.addNotices(message.notices)
  }

  private addNotices(notices: Reminder[] = []): void {
    for (const { kind, text } of notices) this.addStep({ source: 'system', message: text, extra: { notice: kind } })
  }

  private addReply({ text, model, reasoning, tool_calls, usage, cut_off }: AssistantMessage): void {
    const charged = this.common.is_copied_context ? undefined : usage
    if (charged) this.usage = addUsage(this.usage, charged)
    this.lastReply = this.addStep({
      source: 'agent',
      model_name: model,
      message: text,
      reasoning_content: reasoning?.flatMap((thought) => thought.text || []).join('\n\n') || undefined,
      tool_calls: tool_calls?.map(({ id, name, args }) => ({ tool_call_id: id, function_name: name, arguments: args })),
      metrics: charged && metricsOf(charged),
      llm_call_count: 1,
      extra: cut_off && { cut_off },
    })
  }

  /** A result belongs to the step that made its call. One without such a step gets a step of its own. */
  private resultOf(call: string | undefined, otherwise: string): Result {
    const reply = this.lastReply
    if (!reply?.tool_calls?.some(({ tool_call_id }) => tool_call_id === call)) {
      const result: Result = {}
      this.addStep({ source: 'system', message: otherwise, observation: { results: [result] } })
      return result
    }
    reply.observation ??= { results: [] }
    const { results } = reply.observation
    const result = results.find(({ source_call_id }) => source_call_id === call) ?? { source_call_id: call }
    if (!results.includes(result)) results.push(result)
    return result
  }

  private addResult(message: ToolMessage): void {
    const { id, name, is_error, cause } = message
    const result = this.resultOf(id, `A result of ${name}, whose call is missing.`)
    result.content = this.contentOf(message)
    result.extra = is_error ? { is_error, cause } : undefined
  }

  private addSubAgent(spawn: EntryOf<'spawn'>): void {
    const child = new TrajectoryBuilder(this.whole)
    const trajectory = child.build(spawn.child, spawn)
    this.children.push(trajectory)
    if (child.usage !== NO_USAGE) this.usage = addUsage(this.usage, child.usage)
    const result = this.resultOf(spawn.call, 'A sub-agent was started.')
    result.subagent_trajectory_ref ??= []
    result.subagent_trajectory_ref.push({ trajectory_id: trajectory.trajectory_id })
  }

  /** In ATIF nothing before this boundary is in the context, so the messages that were kept are repeated after it. */
  private addCompaction({ text, kept, notices }: EntryOf<'compaction'>): void {
    this.addStep({
      source: 'system',
      message: 'The conversation was compacted.',
      observation: { results: [{ content: text }] },
      extra: { context_management: { type: 'compaction', boundary: 'replace' } },
    })
    this.addNotices(notices)
    const dropped = Math.max(0, this.sent.length - kept)
    this.common = { ...this.common, is_copied_context: true }
    for (const message of this.sent.splice(0).slice(dropped)) this.addMessage(message)
  }
}

/** The conversation as it stands, without the turns that were undone. It has no steps if the model was told nothing. */
export function trajectoryOf(session: SessionState, saveImage: Export['saveImage']): Trajectory {
  const builder = new TrajectoryBuilder({ session, saveImage, exported: new Set() })
  const trajectory = builder.build(session.main.agent)
  const [total, inSteps] = [session.usage, builder.usage]
  const outside_steps = {
    prompt_tokens: total.input - inSteps.input,
    completion_tokens: total.output - inSteps.output,
    cached_tokens: total.cached - inSteps.cached,
  }
  const extra = { outside_steps, estimated: total.estimated }
  return { ...trajectory, final_metrics: { ...trajectory.final_metrics, ...totalsOf(total), extra }, notes: NOTES }
}
