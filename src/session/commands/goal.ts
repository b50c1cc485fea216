import { requireShell, runVerify } from '../../agent/calls/verify.ts'
import { resolveModelAndKey } from '../../agent/request.ts'
import { goalUsageError, parseGoalCommand } from '../../goals/command.ts'
import { newGoal } from '../../goals/machine.ts'
import { describeGoal } from '../../view/goal.ts'
import type { Invocation } from '../actions/action.ts'
import { runSteerable } from '../input/messages.ts'

export async function goal(invocation: Invocation): Promise<void> {
  const { agents, config, events, goals, raw, scope } = invocation
  const command = parseGoalCommand(raw)
  const { current } = goals
  if (command.action !== 'start') {
    if (!current) throw goalUsageError('This session has no goal.')
    if (command.action === 'show') return events.report('Goal', describeGoal(current.goal))
    return current.apply(
      command.action === 'pause' ? { type: 'pause', reason: 'you paused it' } : { type: command.action },
    )
  }

  const { objective, budget, verify } = command
  if (verify) requireShell(config.settings)
  const stray = /\s(--budget|--verify)[ =]/.exec(objective)?.[1]
  if (stray && !/(^|\s)--\s/.test(raw))
    events.notify('warning', `${stray} is taken as part of the objective. Options go before it.`)
  const turn = await agents.beginTurn(scope)
  await resolveModelAndKey(turn)
  if (verify) {
    events.emit({ type: 'progress', text: `Trying the check: ${verify}` })
    const { ok } = await runVerify(turn, verify).finally(() => events.emit({ type: 'progress', text: null }))
    scope.signal.throwIfAborted()
    if (ok)
      events.notify(
        'warning',
        `The check (${verify}) already passes before any work, so it cannot show that the goal is met.`,
      )
  }
  goals.start(newGoal(objective, budget, verify))
  await runSteerable(
    invocation,
    { ...turn, goal: goals.forTurn() },
    { role: 'user', text: objective, shown: `/goal ${objective}` },
  )
}
