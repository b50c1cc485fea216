import type { History, Restored } from '../../changes/history.ts'
import { type NetChanges, opposite } from '../../changes/net-changes.ts'
import { report } from '../../changes/restore/report.ts'
import { reversed, withIndex } from '../../changes/review/staged.ts'
import { type Stop, stopsOf } from '../../changes/timeline.ts'
import { UsageError } from '../../core/errors.ts'
import { oneLine } from '../../core/text.ts'
import type { Target } from '../../store/records.ts'
import type { Undone } from '../../store/session-state.ts'
import type { Call } from './action.ts'
import { agreedPlan, carryOut, historyOf, warnOfGit } from './restoring.ts'

const WAY_BACK = ' /redo reverses this.'

const quoted = (text = ''): string => `"${oneLine(text, 60)}"`

async function undoLastTurn(call: Call, history: History, rest?: boolean): Promise<void> {
  const { agents, events, options } = call
  const turn = agents.log.turnTo('undo')
  const [opening] = turn
  if (opening?.type !== 'turn') throw new UsageError('There is nothing to undo.')
  const net = history.leftOf(turn)
  const plan = await agreedPlan(call, net, { verb: 'undo', rest, subject: quoted(opening.text) })
  const isMoot = net.files.size > 0 && plan.obstacles.length + plan.unknown.length === 0
  await carryOut(call, { by: 'undo', of: agents.log.originalOf(opening).id }, plan, () => agents.log.recordsTo('undo'))
  events.notify(
    'info',
    report(`Took back ${quoted(opening.text)}`, plan, options.cwd) +
      (plan.moves.length + plan.git.size > 0
        ? WAY_BACK
        : isMoot
          ? ' Its files were already as before, so none was changed.'
          : ''),
  )
  await warnOfGit(call, plan.moves, net.stashes)
}

/** Takes back one turn's files, and keeps the conversation and the later turns' work. */
export async function undoOnly(
  call: Call,
  history: History,
  { turn, entries }: Stop,
  number: number,
  rest?: boolean,
): Promise<void> {
  const { agents, events, options } = call
  const of = agents.log.originalOf(turn).id
  // It moves no ref, so what the turn committed is taken back as an uncommitted change.
  const net: NetChanges = { ...history.leftOf(entries), heads: new Map(), git: new Map() }
  const plan = await agreedPlan(call, net, {
    verb: 'undo',
    words: String(number),
    rest,
    subject: quoted(turn.text),
    offer: 'none',
  })
  if (plan.moves.length === 0 && !history.wasCutShort(of))
    return events.notify('info', report(`${quoted(turn.text)} has no change left to take back`, plan, options.cwd))
  await carryOut(call, { by: 'undo', of, only: true }, plan, () => [
    { type: 'undo', head: agents.log.main.head, only: of },
  ])
  const heading = `Took back the files of ${quoted(turn.text)}, and kept the conversation`
  events.notify('info', report(heading, plan, options.cwd, 'That changed') + WAY_BACK)
  await warnOfGit(call, plan.moves, net.stashes)
}

async function undoRevert(
  call: Call,
  history: History,
  revert: Restored,
  terms: { words: string; rest?: boolean },
): Promise<void> {
  const { agents, events, options } = call
  const of = revert.restore
  const plan = await agreedPlan(call, history.net([revert]), {
    verb: 'undo',
    ...terms,
    subject: quoted(revert.text),
    mergesAll: true,
  })
  const isStuck = plan.moves.length === 0 && plan.obstacles.length > 0
  await withIndex(revert.root, isStuck ? [] : reversed(revert.index), () =>
    carryOut(call, { by: 'undo', of, only: true }, plan, () => [
      { type: 'undo', head: agents.log.main.head, only: of },
    ]),
  )
  const heading = `${isStuck ? 'Could not take' : 'Took'} back ${quoted(revert.text)}`
  const next = isStuck ? ' /undo now passes over it, and /undo revert tries again.' : ''
  events.notify('info', report(heading, plan, options.cwd) + next)
}

export async function undo(
  call: Call,
  { turn, revert, rest }: { turn?: number; revert?: boolean; rest?: boolean },
): Promise<void> {
  const { log } = call.agents
  if (turn !== undefined && revert) throw new UsageError('Name a turn or the revert, but not both.')
  const history = await historyOf(call)
  if (turn !== undefined) {
    const stop = stopsOf(log)[turn - 1]
    if (!stop || stop.kind === 'end') throw new UsageError(`There is no turn ${turn}. /rewind lists the turns.`)
    return undoOnly(call, history, stop, turn, rest)
  }
  const last = history.lastRevert(revert ?? false)
  if (last && (revert || last.time >= (log.turnTo('undo')[0]?.id ?? 0)))
    return undoRevert(call, history, last, { words: revert ? 'revert' : '', rest })
  if (revert) throw new UsageError('There is no revert to undo.')
  return undoLastTurn(call, history, rest)
}

async function redoTurn(call: Call, history: History, rest?: boolean): Promise<void> {
  const { agents, events, options } = call
  const turn = agents.log.turnTo('redo')
  const [opening] = turn
  if (opening?.type !== 'turn') throw new UsageError('There is nothing to redo.')
  const of = agents.log.originalOf(opening).id
  const undone = history.undoneOf(of)
  const net = undone ? history.net(undone) : opposite(history.net(history.workOf(turn)))
  const plan = await agreedPlan(call, net, { verb: 'redo', rest })
  await carryOut(call, { by: 'redo', of }, plan, () => agents.log.recordsTo('redo'))
  const retry = plan.obstacles.length > 0 ? ' To try those again, use /undo and then /redo.' : ''
  events.notify('info', report(`Brought back ${quoted(opening.text)}`, plan, options.cwd) + retry)
}

async function redoOnly(call: Call, history: History, of: Target, rest?: boolean): Promise<void> {
  const { agents, events, options } = call
  const [turn, revert] = [agents.log.entries.get(Number(of)), history.revert(of)]
  const net = history.net(history.undoneOf(of, true) ?? [])
  const plan = await agreedPlan(call, net, { verb: 'redo', rest, offer: 'none' })
  await withIndex(revert?.root ?? '', revert?.index ?? [], () =>
    carryOut(call, { by: 'redo', of, only: true }, plan, () => [{ type: 'redo', head: agents.log.main.head }]),
  )
  const what = revert ? quoted(revert.text) : `the files of ${quoted(turn?.type === 'turn' ? turn.text : '')}`
  events.notify('info', report(`Brought back ${what}`, plan, options.cwd, 'That changed'))
}

/** Turns since the rewind become an abandoned branch, and their changes to files go with them. */
async function reverseRewind(call: Call, history: History, { head, rewind }: Undone, rest?: boolean): Promise<void> {
  const { agents, events, options } = call
  const changes = rewind?.movedHead ? history.from(rewind.restore) : history.rewind(rewind?.restore)
  // Nothing reverses a /redo, so it never overwrites a change of the user's.
  const plan = await agreedPlan(call, history.net(changes), { verb: 'redo', rest, offer: 'keep' })
  await carryOut(call, { by: 'redo' }, plan, () => [
    { type: 'redo', head: rewind?.movedHead ? head : agents.log.main.head },
  ])
  events.notify('info', report('Reversed the rewind', plan, options.cwd, 'That changed'))
}

export async function redo(call: Call, { rest }: { rest?: boolean }): Promise<void> {
  const history = await historyOf(call)
  const last = call.agents.log.lastUndone
  if (last?.rewind) return reverseRewind(call, history, last, rest)
  return last?.only === undefined ? redoTurn(call, history, rest) : redoOnly(call, history, last.only, rest)
}
