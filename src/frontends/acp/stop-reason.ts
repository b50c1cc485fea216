import type { StopReason } from '@agentclientprotocol/sdk/unstable'
import type { EventOf } from '../../core/types.ts'

type TurnEnd = EventOf<'turn.end'>

/** The protocol has one reason for every limit on a turn that is not about tokens. */
const STOP_REASONS: Partial<Record<NonNullable<TurnEnd['stop_reason']>, StopReason>> = {
  length: 'max_tokens',
  budget: 'max_tokens',
  filtered: 'refusal',
  max_steps: 'max_turn_requests',
  max_cost: 'max_turn_requests',
  timeout: 'max_turn_requests',
}

/** Undefined for a failure that the protocol has no word for. */
export function stopReasonOf({ status, stop_reason, error }: TurnEnd): StopReason | undefined {
  const named = stop_reason && STOP_REASONS[stop_reason]
  if (named || error) return named
  return status === 'stopped' ? 'cancelled' : 'end_turn'
}
