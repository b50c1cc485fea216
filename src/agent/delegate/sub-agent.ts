import { BadReply, failureReason, messageOf } from '../../core/errors.ts'
import type { EventOf } from '../../core/types.ts'
import { endOf } from '../agent.ts'
import { runTurn } from '../loop.ts'
import type { Turn } from '../turn.ts'
import { type Detached, inBackground } from './in-background.ts'
import { type SubAgentTask, setUp } from './sub-agent-task.ts'

const MAX_DEPTH = 4

const worktrees = () => import('./worktree/task.ts')

const given = (result: unknown) => async (): Promise<unknown> => result

/** What had arrived of a reply that was cut off may still be of use to the parent. */
function withWhatArrived({ agent }: Turn, error: unknown): unknown {
  const last = agent.conversation.history.at(-1)
  if (!(error instanceof BadReply) || last?.role !== 'assistant' || !last.cut_off) return error
  const advice = error.reason === 'length' ? ' Ask for less at a time.' : ''
  return new BadReply(error.reason, `${last.text}\n[${error.message}${advice}]`.trimStart())
}

/** Its last reply, or with a schema, the value in that. */
async function answer(begun: Turn, { prompt: asked, schema }: SubAgentTask): Promise<unknown> {
  const { turn, prompt } = begun.worktree
    ? await (await worktrees()).briefed(begun, asked)
    : { turn: begun, prompt: asked }
  const { reply, output } = await runTurn(turn, { role: 'user', text: prompt }, schema).catch((error) => {
    throw withWhatArrived(turn, error)
  })
  return schema ? output : reply
}

/** A conversation of its own, under the parent's permissions, hooks and budget. */
export async function runSubAgent(parent: Turn, task: SubAgentTask): Promise<unknown> {
  if (parent.depth >= MAX_DEPTH) throw new Error('Sub-agents are nested too deep.')
  if (task.background && task.cwd !== undefined) throw new Error('A sub-agent in the background cannot have a cwd.')
  if (task.background) return inBackground(parent, (turn, detached) => runIn(turn, task, detached))
  if (task.cwd === undefined) return runIn(parent, task)
  return (await import('./in-directory.ts')).inDirectory(parent, task.cwd, (there) => runIn(there, task))
}

/** @param parent with the directory that the sub-agent is to have */
function runIn(parent: Turn, task: SubAgentTask, detached?: Detached): Promise<unknown> {
  const { options, systemPrompt, mayWrite, worktree } = setUp(parent, task)
  const { root, cwd } = parent.context.project

  return parent.agent.withSubAgent(options, parent.signal, async (agent) => {
    const { signal } = agent
    detached?.onStart(agent)
    if (task.cwd !== undefined) agent.cwd = cwd
    const turn = {
      ...parent,
      agent,
      signal,
      systemPrompt,
      depth: parent.depth + 1,
      takeSteering: undefined,
      whenSteered: undefined,
      running: undefined,
      isReviewed: undefined,
      fallbackModel: undefined,
    }
    // One in the background counts towards the limit, but holds up no writer.
    const claim = { dir: detached ? agent.id : root, writes: mayWrite && !worktree }
    const sayItWaits = (): void => agent.emit({ type: 'progress', text: 'waiting for its turn' })
    let started: number | undefined
    const end = (status: Parameters<typeof endOf>[1], more: Partial<EventOf<'turn.end'>>): void =>
      agent.show({ ...endOf(agent.id, status), ...more, ms: started && Date.now() - started })
    agent.emit({ type: 'turn.start', turn: agent.id, text: task.prompt })
    try {
      const finish = await parent.agent.scheduler.run(
        claim,
        parent.settings.options.max_agents,
        signal,
        sayItWaits,
        async () => {
          started = Date.now()
          if (!worktree) return given(await answer(turn, task))
          const merge = await (await worktrees()).inOwnWorktree(parent, turn, (there) => answer(there, task))
          // It waits for its parent without its place, which the parent may itself be waiting for.
          return detached ? () => detached.untilMayMerge(signal).then(merge) : given(await merge())
        },
      )
      const result = await finish()
      end('done', { stop_reason: 'end_turn', reply: task.schema ? JSON.stringify(result) : String(result) })
      return result
    } catch (error) {
      if (signal.aborted) end('stopped', { stop_reason: 'stopped' })
      else end('failed', { stop_reason: failureReason(error), error: messageOf(error) })
      throw signal.aborted ? signal.reason : error
    }
  })
}
