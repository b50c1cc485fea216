// Turns what a sub-agent is asked to do, and the kind that it is of, into all that it runs with.
import { type FoundKind, promptOf } from '../../context/agent-kinds.ts'
import { builtInPrompt } from '../../context/built-in-prompt.ts'
import { didYouMean, oneLine } from '../../core/text.ts'
import type { Args } from '../../core/types.ts'
import { isUsable } from '../../models/resolve.ts'
import { storedKey } from '../../store/user-data.ts'
import type { SubAgentOptions } from '../agent.ts'
import { availableTools } from '../calls/toolbox.ts'
import type { Turn } from '../turn.ts'

export interface SubAgentTask {
  prompt: string
  /** The name of a kind, which gives defaults for the rest. */
  agent?: string
  model?: string
  tools?: string[]
  system_prompt?: string
  schema?: Args
  read_only?: boolean
  worktree?: boolean
  cwd?: string
  background?: boolean
}

function kindNamed({ context: { agents } }: Turn, given: string): FoundKind {
  const kind = agents.find(({ name }) => name === given.toLowerCase())
  if (kind) return kind
  const names = agents.map(({ name }) => name)
  const known = didYouMean(given, names) || ` The agents are: ${names.slice(0, 30).join(', ')}.`
  throw new Error(`There is no agent "${given}".${known} Leave the name out for a general one.`)
}

/** A kind may have been written for another setup, so what it names and cannot have is left out, with a warning. */
function toolsOf({ agent }: Turn, { path, tools }: FoundKind, names: string[]): string[] | undefined {
  const find = (tool: string): string | undefined => names.find((name) => name.toLowerCase() === tool.toLowerCase())
  const lacking = tools?.filter((tool) => !find(tool)) ?? []
  if (lacking.length > 0)
    agent.host.warn([{ path, message: `it runs without the tools that there are not: ${lacking.join(', ')}` }])
  return tools?.flatMap((tool) => find(tool) ?? [])
}

function modelOf({ agent, settings }: Turn, { path, model }: FoundKind): string | undefined {
  if (!model || model === 'inherit') return undefined
  const provider = /\/./.test(model) ? settings.providers.get(model.split('/')[0] ?? '') : undefined
  if (provider && isUsable(provider, storedKey)) return model
  const why = provider ? 'has no key' : 'is not written as provider/id of a known provider'
  agent.host.warn([{ path, message: `it runs on the session's model, since its own, ${model}, ${why}` }])
  return undefined
}

export function setUp(
  parent: Turn,
  task: SubAgentTask,
): { options: SubAgentOptions; systemPrompt: string; mayWrite: boolean; worktree: boolean } {
  const kind = task.agent ? kindNamed(parent, task.agent) : undefined
  const available = availableTools(parent).filter(({ isForMainOnly }) => !isForMainOnly)
  const names = available.map(({ name }) => name)
  const unknown = task.tools?.find((name) => !names.includes(name))
  if (unknown) throw new Error(`There is no tool "${unknown}".${didYouMean(unknown, names)}`)
  const tools = task.tools ?? kind?.chooseTools?.(names) ?? (kind && toolsOf(parent, kind, names))
  const options: SubAgentOptions = {
    call: parent.call,
    task: oneLine(task.prompt, 300),
    kind: kind?.name,
    model: task.model ?? (kind && modelOf(parent, kind)),
    tools,
    // A task can add to what its kind or its parent may not do, and never take from it.
    isReader: Boolean(task.read_only || kind?.read_only || parent.agent.options.isReader),
  }
  const hasOnlyReadingTools = tools?.every((name) => available.some((tool) => tool.name === name && tool.readOnly))
  const parts =
    task.system_prompt === undefined
      ? [parent.context.systemPrompt, builtInPrompt('sub-agent'), kind && promptOf(kind)]
      : [task.system_prompt, parent.settings.appendedPrompt]
  const mayWrite = !options.isReader && !hasOnlyReadingTools && parent.agent.host.mode() !== 'read-only'
  // Its parent goes on writing in the checkout, so one in the background has a worktree, or only reads even if the mode changes.
  const worktree = (task.background && mayWrite) || (task.worktree ?? kind?.worktree ?? false)
  if (task.background && worktree && !parent.context.project.git)
    throw new Error(
      'A background task that may write needs a worktree, and this folder is not in a git repository. Run it without background, or choose an agent that only reads.',
    )
  return {
    options: task.background ? { ...options, background: true, isReader: options.isReader || !worktree } : options,
    systemPrompt: parts.filter(Boolean).join('\n\n'),
    mayWrite,
    worktree,
  }
}
