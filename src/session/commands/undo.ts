import type { History, Restored } from '../../changes/history.ts'
import { type NetChanges, opposite } from '../../changes/net-changes.ts'
import { report } from '../../changes/restore/report.ts'
import { reversed, withIndex } from '../../changes/review/staged.ts'
import { type Stop, stopsOf } from '../../changes/timeline.ts'
import { UsageError } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import type { Target } from '../../store/records.ts'
import type { Undone } from '../../store/session-state.ts'
import { agreedPlan, carryOut, historyOf } from '../restoring.ts'
import type { Invocation } from './command.ts'

const WAY_BACK = ' /redo reverses this.'

const quoted = (text = ''): string => `"${oneLine(text, 60)}"`

async function undoLastTurn(invocation: Invocation, history: History): Promise<void> {
  const { agents, events, options } = invocation
  const turn = agents.log.turnTo('undo')
  const [opening] = turn
  if (opening?.type !== 'turn') throw new UsageError('There is nothing to undo.')
  const net = history.leftOf(turn)
  const plan = await agreedPlan(invocation, net, { verb: 'undo', subject: quoted(opening.text) })
  const isMoot = net.files.size > 0 && plan.obstacles.length + plan.unknown.length === 0
  await carryOut(invocation, { by: 'undo', of: agents.log.originalOf(opening).id }, plan, () =>
    agents.log.recordsTo('undo'),
  )
  events.notify(
    'info',
    report(`Took back ${quoted(opening.text)}`, plan, options.cwd) +
      (plan.moves.length + plan.git.size > 0
        ? WAY_BACK
        : isMoot
          ? ' Its files were already as before, so none was changed.'
          : ''),
  )
}

/** Takes back one turn's files, and keeps the conversation and the later turns' work. */
export async function undoOnly(
  invocation: Invocation,
  history: History,
  { turn, entries }: Stop,
  words: string,
): Promise<void> {
  const { agents, events, options } = invocation
  const of = agents.log.originalOf(turn).id
  // It moves no ref, so what the turn committed is taken back as an uncommitted change.
  const net: NetChanges = { ...history.leftOf(entries), heads: new Map(), git: new Map() }
  const plan = await agreedPlan(invocation, net, { verb: 'undo', words, subject: quoted(turn.text), offer: 'none' })
  if (plan.moves.length === 0 && !history.wasCutShort(of))
    return events.notify('info', report(`${quoted(turn.text)} has no change left to take back`, plan, options.cwd))
  await carryOut(invocation, { by: 'undo', of, only: true }, plan, () => [
    { type: 'undo', head: agents.log.main.head, only: of },
  ])
  const heading = `Took back the files of ${quoted(turn.text)}, and kept the conversation`
  events.notify('info', report(heading, plan, options.cwd, 'That changed') + WAY_BACK)
}

async function undoRevert(invocation: Invocation, history: History, revert: Restored): Promise<void> {
  const { agents, events, options } = invocation
  const of = revert.restore
  const plan = await agreedPlan(invocation, history.net([revert]), { verb: 'undo', subject: quoted(revert.text) })
  const isStuck = plan.moves.length === 0 && plan.obstacles.length > 0
  await withIndex(revert.root, isStuck ? [] : reversed(revert.index), () =>
    carryOut(invocation, { by: 'undo', of, only: true }, plan, () => [
      { type: 'undo', head: agents.log.main.head, only: of },
    ]),
  )
  const heading = `${isStuck ? 'Could not take' : 'Took'} back ${quoted(revert.text)}`
  const next = isStuck ? ' /undo now passes over it, and /undo revert tries again.' : ''
  events.notify('info', report(heading, plan, options.cwd) + next)
}

export async function undo(invocation: Invocation): Promise<void> {
  const { agents, text } = invocation
  const [whole, which] = /^(\d+|revert)?(?:(?:^| +)rest)?$/.exec(text) ?? []
  if (whole === undefined)
    throw new UsageError(
      'Use /undo, /undo N for the files of turn N alone, or /undo revert. Add rest to skip what is in the way.',
    )
  const history = await historyOf(invocation)
  if (which && which !== 'revert') {
    const stop = stopsOf(agents.log)[Number(which) - 1]
    if (!stop || stop.kind === 'end') throw new UsageError(`There is no turn ${which}. /rewind lists the turns.`)
    return undoOnly(invocation, history, stop, text)
  }
  const revert = history.lastRevert(which !== undefined)
  if (revert && (which || revert.time >= (agents.log.turnTo('undo')[0]?.id ?? 0)))
    return undoRevert(invocation, history, revert)
  if (which) throw new UsageError('There is no revert to undo.')
  return undoLastTurn(invocation, history)
}

async function redoTurn(invocation: Invocation, history: History): Promise<void> {
  const { agents, events, options } = invocation
  const turn = agents.log.turnTo('redo')
  const [opening] = turn
  if (opening?.type !== 'turn') throw new UsageError('There is nothing to redo.')
  const of = agents.log.originalOf(opening).id
  const undone = history.undoneOf(of)
  const net = undone ? history.net(undone) : opposite(history.net(history.workOf(turn)))
  const plan = await agreedPlan(invocation, net, { verb: 'redo' })
  await carryOut(invocation, { by: 'redo', of }, plan, () => agents.log.recordsTo('redo'))
  const retry = plan.obstacles.length > 0 ? ' To try those again, use /undo and then /redo.' : ''
  events.notify('info', report(`Brought back ${quoted(opening.text)}`, plan, options.cwd) + retry)
}

async function redoOnly(invocation: Invocation, history: History, of: Target): Promise<void> {
  const { agents, events, options } = invocation
  const [turn, revert] = [agents.log.entries.get(Number(of)), history.revert(of)]
  const net = history.net(history.undoneOf(of, true) ?? [])
  const plan = await agreedPlan(invocation, net, { verb: 'redo', offer: 'none' })
  await withIndex(revert?.root ?? '', revert?.index ?? [], () =>
    carryOut(invocation, { by: 'redo', of, only: true }, plan, () => [{ type: 'redo', head: agents.log.main.head }]),
  )
  const what = revert ? quoted(revert.text) : `the files of ${quoted(turn?.type === 'turn' ? turn.text : '')}`
  events.notify('info', report(`Brought back ${what}`, plan, options.cwd, 'That changed'))
}

/** Turns since the rewind become an abandoned branch, and their changes to files go with them. */
async function reverseRewind(invocation: Invocation, history: History, { head, rewind }: Undone): Promise<void> {
  const { agents, events, options } = invocation
  const changes = rewind?.movedHead ? history.from(rewind.restore) : history.rewind(rewind?.restore)
  // Nothing reverses a /redo, so it never overwrites a change of the user's.
  const plan = await agreedPlan(invocation, history.net(changes), { verb: 'redo', offer: 'keep' })
  await carryOut(invocation, { by: 'redo' }, plan, () => [
    { type: 'redo', head: rewind?.movedHead ? head : agents.log.main.head },
  ])
  events.notify('info', report('Reversed the rewind', plan, options.cwd, 'That changed'))
}

export async function redo(invocation: Invocation): Promise<void> {
  const { agents, text } = invocation
  if (text && text !== 'rest') throw new UsageError('Use /redo, or /redo rest to skip what is in the way.')
  const history = await historyOf(invocation)
  const last = agents.log.lastUndone
  if (last?.rewind) return reverseRewind(invocation, history, last)
  return last?.only === undefined ? redoTurn(invocation, history) : redoOnly(invocation, history, last.only)
}
