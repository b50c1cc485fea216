import type { JSX } from 'preact'
import { formatDuration, withCommas } from '../../../core/text.ts'
import type { Goal } from '../../client/browser.ts'
import { Scroller } from '../parts/controls.tsx'
import { Facts, Sheet } from '../parts/sheet.tsx'
import type { OpenSession } from '../state/session.ts'

const ACTIONS: Record<Goal['status'], string[]> = {
  active: ['Pause', 'Cancel'],
  paused: ['Resume', 'Cancel'],
  blocked: ['Resume', 'Cancel'],
  'budget-limited': ['Cancel'],
  complete: [],
  cancelled: [],
}

export function GoalDetails({ open, goal, onClose }: { open: OpenSession; goal: Goal; onClose(): void }): JSX.Element {
  const { tokens_used: used, token_budget: budget } = goal
  const actions = open.summary.value?.view_only ? [] : ACTIONS[goal.status]
  function act(action: string): void {
    onClose()
    void open.call('run_command', { name: 'goal', text: `--${action.toLowerCase()}` })
  }
  const buttons = actions.map((action) => (
    <button key={action} type="button" class={action === 'Cancel' ? 'danger' : 'primary'} onClick={() => act(action)}>
      {action} the goal
    </button>
  ))
  return (
    <Sheet title={`Goal: ${goal.status}`} actions={buttons.length > 0 && buttons} onClose={onClose}>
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
