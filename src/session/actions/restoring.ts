// What /undo, /redo and /rewind share: agreeing on a plan for the files, and carrying it out.
import { requireCheckpoints } from '../../changes/checkpoints/blob-store.ts'
import { History } from '../../changes/history.ts'
import type { NetChanges } from '../../changes/net-changes.ts'
import { explainLeftInGit } from '../../changes/restore/left-in-git.ts'
import { type Move, type Plan, planMoves } from '../../changes/restore/plan.ts'
import { explain, explainRest, explainUnknown } from '../../changes/restore/report.ts'
import { restore } from '../../changes/restore/restore.ts'
import { plural } from '../../core/text.ts'
import type { LogRecord, Restore } from '../../store/records.ts'
import type { Parts } from '../parts.ts'
import type { Call } from './action.ts'

interface Terms {
  /** The command's name. */
  verb: 'undo' | 'redo' | 'rewind'
  /** What follows that name in the command that does the same. */
  words?: string
  /** Skip what is in the way, and ask nothing. */
  rest?: boolean
  /** What it takes back, where the user could think that it is something else. */
  subject?: string
  /** What the user may be offered about a conflict. `none` merges what it can, and otherwise changes nothing. */
  offer?: 'overwrite' | 'keep' | 'none'
  /** Merge with the user's later changes too, as `none` always does. */
  mergesAll?: boolean
}

export async function historyOf({ agents: { main, log } }: Call): Promise<History> {
  await main.tracker.settle()
  if (log.changes.length > 0) requireCheckpoints()
  main.tracker.distrustStore()
  return new History(log)
}

/** The plan, once the user has ruled on whatever keeps it from being exact. */
export async function agreedPlan(
  { options, questions, scope }: Call,
  net: NetChanges,
  { verb, words = '', rest, subject, offer = 'overwrite', mergesAll = offer === 'none' }: Terms,
): Promise<Plan> {
  const plan = await planMoves(net, { mergesAll })
  const { obstacles, unknown } = plan
  if (rest) return plan
  const lines = explain(obstacles, options.cwd)
  const refusal = (): Error =>
    new Error(
      [
        'Nothing was changed.',
        ...lines,
        `To ${verb} everything else, use /${[verb, words].join(' ').trim()} rest.`,
      ].join(' '),
    )
  if (obstacles.length > 0 && (offer === 'none' || !questions.attended)) throw refusal()
  if (obstacles.length === 0 && (unknown.length === 0 || !questions.attended || offer === 'keep')) return plan

  const conflicts = new Set(obstacles.flatMap(({ path, isConflict }) => (isConflict ? path : [])))
  const theirs = new Set([...conflicts, ...unknown])
  const onlyTheirs = obstacles.every(({ isConflict }) => isConflict)
  const [title, keep, overwrite] = !onlyTheirs
    ? [`/${verb} cannot put everything back`, 'Leave what cannot go back', 'Overwrite my changes']
    : obstacles.length > 0
      ? [`${plural(theirs.size, 'file')} changed since then`, 'Keep my changes', 'Overwrite my changes']
      : ['These changes may be yours', 'Keep those changes', 'Take them back too']
  const { value } = await questions.ask(
    {
      kind: 'confirm',
      title,
      detail: [
        ...(subject ? [`You are undoing ${subject}.`] : []),
        ...lines,
        ...explainUnknown(unknown, options.cwd),
        ...explainRest(plan, options.cwd),
      ].join('\n'),
      options: [
        { value: 'keep', label: `${keep}, and ${verb} the rest` },
        ...(theirs.size > 0 && offer !== 'keep' ? [{ value: 'overwrite', label: overwrite }] : []),
        { value: 'cancel', label: 'Cancel' },
      ],
    },
    scope.signal,
  )
  if (value !== 'keep' && value !== 'overwrite') throw refusal()
  // Planned afresh, since files may have changed while the question was open.
  return planMoves(net, {
    mergesAll,
    ...(value === 'overwrite' && { overwrite: conflicts, disowned: new Set(unknown) }),
  })
}

/** @param following the records that move the head, which are written only if the files could be restored */
export async function carryOut(
  { agents, events, goals }: Call,
  about: Pick<Restore, 'by' | 'of' | 'only'>,
  { moves, git }: Plan,
  following: (restore: string) => LogRecord[],
): Promise<void> {
  goals.active?.pause('its work was undone')
  const changeFiles = (): void =>
    restore(agents.log, { ...about, git }, moves, (done) => agents.main.move([done, ...following(done.restore)]))
  if (git.size === 0) changeFiles()
  else await (await import('../../changes/restore/with-git.ts')).withGit(git, about.by, changeFiles)
  if (!about.only) events.emit({ type: 'transcript.reset' })
}

/** Call it once the moves have been made and reported. */
export async function warnOfGit(
  { events, options, workspace }: Parts,
  moves: Move[],
  stashes?: NetChanges['stashes'],
): Promise<void> {
  for (const line of await explainLeftInGit(await workspace.checkout(), moves, options.cwd, stashes))
    events.notify('warning', line)
}
