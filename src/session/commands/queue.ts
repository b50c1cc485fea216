import { UsageError } from '../../core/errors.ts'
import { columns, oneLine, plural } from '../../core/text.ts'
import { dispatch, postponed } from '../input/dispatch.ts'
import type { Invocation } from './command.ts'

/** By the time that this runs, it has waited as any command does. */
export async function later({ input, scope, ...services }: Invocation): Promise<void> {
  // From the input itself, since piped text must never be read as a command.
  const rest = postponed(input)
  if (!rest.text) throw new UsageError('Usage: /later TEXT')
  await dispatch(services, rest, scope)
}

export function queue({ queue, events, text }: Invocation): void {
  const { all } = queue.backlog
  if (!['', 'send', 'drop'].includes(text)) throw new UsageError('Usage: /queue, /queue send or /queue drop')
  if (all.length === 0) return events.notify('info', 'Nothing is waiting.')
  if (text === 'send') return queue.release()
  if (text === 'drop') return events.notify('info', `Dropped ${plural(queue.drop().length, 'message')}.`)
  const rows = all.map(({ input, steer, held }) => [
    held ? 'held' : steer ? 'pending' : 'queued',
    oneLine(input.text, 200),
  ])
  events.report('Queue', `${columns(rows)}\n\n/queue send sends what is held, and /queue drop drops all of it.`)
}
