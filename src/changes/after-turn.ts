// What a checkout held when a turn ended, worked out from the checkpoints and the changes in the log.
import { isAbsolute } from 'node:path'
import { UsageError } from '../core/errors.ts'
import { plural } from '../core/text.ts'
import type { Entry, Version } from '../store/records.ts'
import type { SessionState } from '../store/session-state.ts'
import { requireCheckpoints } from './checkpoints/blob-store.ts'
import { loadSnapshot, type Snapshot } from './checkpoints/snapshot.ts'
import type { Node } from './checkpoints/tree.ts'
import { rootsNow } from './history.ts'
import { stopsOf } from './timeline.ts'

export interface PastFiles {
  /** By name under the root. */
  versions: Map<string, Version>
  /** There was nothing else. Otherwise, what is not listed is as it is now. */
  isComplete: boolean
}

/** Notices, `!` commands and what jobs change go on being added to a turn after it has ended. */
const isWork = (entry: Entry): boolean =>
  entry.type === 'changes' ? entry.author !== 'unknown' : entry.type === 'message' && entry.message.role !== 'user'

/** The ids of a turn's first and last entries. Turns have the numbers that /rewind and /undo give them. */
function spanOf(log: SessionState, turn: number, isBefore: boolean): [start: number, end: number] {
  const stops = stopsOf(log)
  const stop = stops[Math.max(0, turn - 1)]
  if (turn === 0) return stop ? [stop.time, stop.time] : [Infinity, Infinity]
  if (!stop || stop.kind === 'end') {
    const count = stops.filter(({ kind }) => kind === 'turn').length
    throw new UsageError(`There is no turn ${turn}. The conversation has ${plural(count, 'turn')}.`)
  }
  if (isBefore) return [stop.time, stop.time]
  return [log.originalOf(stop.turn).id, log.originalOf(stop.entries.findLast(isWork) ?? stop.turn).id]
}

function addTree(versions: PastFiles['versions'], { children }: Node, prefix = ''): void {
  for (const [name, child] of children ?? []) {
    versions.set(prefix + name, child.version)
    addTree(versions, child, `${prefix}${name}/`)
  }
}

/**
 * @param turn 0 is before the first
 * @param isBefore as the turn began instead
 */
export function filesAfterTurn(log: SessionState, root: string, turn: number, isBefore = false): PastFiles {
  requireCheckpoints()
  const [start, end] = spanOf(log, turn, isBefore)
  const rootNow = rootsNow(log)
  const isHere = (entry: { root: string }): boolean => rootNow(entry.root) === root
  const watches = [...log.entries.values()].flatMap((entry) =>
    entry.type === 'watch' && entry.copy_of === undefined && entry.id >= start && isHere(entry) ? entry : [],
  )
  // The turn's last checkpoint of the whole checkout, or else the first since, or else the checkout itself.
  let base: (Snapshot & { time: number }) | undefined
  for (const watch of [...watches.filter(({ id }) => id <= end).reverse(), ...watches.filter(({ id }) => id > end)]) {
    const snapshot = loadSnapshot(watch.snapshot)
    if (!snapshot?.tree) continue
    base = { ...snapshot, time: watch.id }
    break
  }
  const versions: PastFiles['versions'] = new Map(base?.files.map(([name, version]) => [name, version]))
  if (base?.tree) addTree(versions, base.tree)

  const baseTime = base?.time ?? Infinity
  // A restore has the time of the entry before it.
  const changes = log.changes
    .filter(isHere)
    .map((each) => ({ ...each, time: each.time + (each.type === 'restored' ? 0.5 : 0) }))
  const since = changes.filter(({ time }) => time > end && time < baseTime)
  const during = changes.filter(({ time }) => time > (baseTime <= end ? baseTime : start) && time <= end)
  if ([...since, ...during].some((each) => each.type === 'changes' && each.unwatched?.includes('.')))
    throw new UsageError(
      `The files ${isBefore ? 'before' : 'after'} turn ${turn} are unknown, because a command ran without a checkpoint.`,
    )
  for (const { path, before } of since.flatMap(({ files }) => files).reverse()) versions.set(path, before)
  for (const { path, after } of during.flatMap(({ files }) => files)) versions.set(path, after)
  for (const name of versions.keys()) if (name === '.' || isAbsolute(name)) versions.delete(name)
  return { versions, isComplete: base !== undefined }
}
