import { asBashOutput } from '../agent/calls/result-handlers.ts'
import { runVerify } from '../agent/calls/verify.ts'
import type { Turn } from '../agent/turn.ts'
import { messageOf } from '../core/errors.ts'
import type { ToolOutput } from '../core/types.ts'
import { noEffects, objectSchema, type Tool } from '../tools/tool.ts'
import type { GoalRun } from './goal-run.ts'

const text = { type: 'string' }
const PARAMETERS = objectSchema(
  { status: { type: 'string', enum: ['complete', 'blocked'] } },
  { evidence: text, blocker: text },
)

async function claimComplete(
  turn: Turn,
  goalRun: GoalRun,
  evidence: string,
  onOutput: (text: string) => void,
): Promise<ToolOutput> {
  const { goal } = goalRun
  const pause = (reason: string): never => {
    turn.signal.throwIfAborted()
    goalRun.pause(reason)
    throw new Error(`The goal is paused: ${reason}`)
  }
  const { block } = await turn.settings.hooks
    .fire('goal_check', { goal, evidence }, turn)
    .catch((error) => pause(`a goal_check handler failed: ${messageOf(error)}`))
  if (block) throw new Error(`The goal is not complete: ${block}`)
  goalRun.throwIfInactive()
  if (goal.verify) {
    if (!turn.settings.options.shell_commands) pause('its check cannot run while Shell commands are off in /settings')
    const { ok, text } = await runVerify(turn, goal.verify, onOutput)
    if (!ok)
      throw new Error(
        `The goal is not complete: its check (${goal.verify}) failed.\n${await asBashOutput(turn, goal.verify, text)}`,
      )
  }
  goalRun.apply({ type: 'complete', evidence, verified: goal.verify !== null })
  return { text: `The goal is complete${goal.verify ? ', and its check passed' : ''}.` }
}

/** @param goalRun absent in a turn that is not on a goal's behalf, where the tool stays on offer to spare the cache */
export const updateGoalTool = (goalRun: GoalRun | undefined): Tool => ({
  name: 'update_goal',
  description: 'End the goal: "complete" with evidence that it is met, or "blocked" with the concrete blocker.',
  parameters: PARAMETERS,
  synonyms: {},
  readOnly: false,
  // Nothing may keep a goal from ending.
  unguarded: true,
  effects: noEffects,
  async run(args, { scope, onOutput }) {
    if (!goalRun) throw new Error('No goal is active, so there is nothing to update.')
    const field = args.status === 'complete' ? 'evidence' : 'blocker'
    const said = String(args[field] ?? '').trim()
    if (!said) throw new Error(`The status "${args.status}" needs ${field}.`)
    if (args.status === 'complete') return claimComplete(scope as Turn, goalRun, said, onOutput)
    goalRun.apply({ type: 'block', blocker: said })
    return { text: 'The goal is marked as blocked.' }
  },
})
