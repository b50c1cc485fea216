import type { JSX } from 'preact'
import { formatDuration, withCommas } from '../../../core/text.ts'
import type { Goal } from '../../client/browser.ts'
import { Problem, Scroller, useAttempt } from '../parts/controls.tsx'
import { Facts, Sheet } from '../parts/sheet.tsx'
import { sessionOf } from '../state/account.ts'
import type { OpenSession } from '../state/session.ts'
import { tabId } from '../state/tabs.ts'

const ACTIONS: Record<Goal['status'] | 'pausing' | 'cancelling', string[]> = {
  pausing: ['Cancel'],
  cancelling: [],
  active: ['Pause', 'Cancel'],
  paused: ['Resume', 'Cancel'],
  blocked: ['Resume', 'Cancel'],
  'budget-limited': ['Cancel'],
  complete: [],
  cancelled: [],
}

/** A pause or a cancel waits in the queue for the current step to finish. */
export function pendingOf(open: OpenSession): 'cancelling' | 'pausing' | undefined {
  const { queue, isHeld } = open.view.value
  const waits = (command: RegExp): boolean => !isHeld && queue.some(({ text }) => command.test(text))
  return waits(/^\/goal\s+--cancel\s*$/i) ? 'cancelling' : waits(/^\/goal\s+--pause\s*$/i) ? 'pausing' : undefined
}

export function GoalDetails({ open, goal, onClose }: { open: OpenSession; goal: Goal; onClose(): void }): JSX.Element {
  const { tokens_used: used, token_budget: budget } = goal
  const status = pendingOf(open) ?? goal.status
  const actions = open.summary.value?.view_only ? [] : ACTIONS[status]
  const { attempt, problem } = useAttempt()
  const act = (action: string): Promise<void> =>
    attempt(async () => {
      const text = `--${action.toLowerCase()}`
      await sessionOf(open.id).call('run_command', { name: 'goal', text }, { client: tabId })
      onClose()
    })
  const buttons = actions.map((action) => (
    <button key={action} type="button" class={action === 'Cancel' ? 'danger' : 'primary'} onClick={() => act(action)}>
      {action} the goal
    </button>
  ))
  return (
    <Sheet title={`Goal: ${status}`} actions={buttons.length > 0 && buttons} onClose={onClose}>
      <Problem text={problem} />
      <Scroller class="said objective">{goal.objective}</Scroller>
      {budget && <progress value={used} max={budget} aria-label="Budget used" />}
      <Facts
        of={{
          Blocker: goal.blocker,
          Reason: goal.reason,
          [goal.verified ? 'Evidence, verified' : "Evidence, the model's claim"]: goal.evidence,
          Check: goal.verify,
          Tokens: `${withCommas(used)}${budget ? ` of ${withCommas(budget)}` : ', no budget'} (${withCommas(goal.tokens_cached)} cached)`,
          'Provider time': formatDuration(goal.provider_ms),
        }}
      />
    </Sheet>
  )
}
