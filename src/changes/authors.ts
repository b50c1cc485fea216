// Works out who made the changes between two snapshots of a checkout.
import { resolve } from 'node:path'
import type { Changes, FileChange } from '../store/records.ts'
import { isInside } from '../system/paths.ts'
import { type Activity, activitySince, type Write } from './activity.ts'
import { copyCommitted } from './checkpoints/committed-contents.ts'
import { compare } from './checkpoints/compare.ts'
import type { Snapshot } from './checkpoints/snapshot.ts'
import { lagOf } from './checkpoints/version.ts'

/** What is left of a change without the writes that have an author already. */
function withoutWrites(change: FileChange, writes: Write[]): FileChange[] {
  // A scan takes time, so the first may have seen some of them, and the second may have missed some.
  const later = writes.slice(writes.findLastIndex(({ after }) => after === change.before) + 1)
  const left: FileChange[] = []
  let version = change.before
  for (const { before, after = change.after } of later) {
    if (version === change.after || before === change.after) break
    if (before !== version) left.push({ path: change.path, before: version, after: before })
    version = after
  }
  return version === change.after ? left : [...left, { ...change, before: version }]
}

function writesIn(activity: Activity[]): Map<string, Write[]> {
  const writes = new Map<string, Write[]>()
  for (const write of activity.flatMap((each) => (each.kind === 'write' ? each.files : [])))
    writes.set(write.path, [...(writes.get(write.path) ?? []), write])
  return writes
}

/**
 * A change is a command's if it was made while one of this session's ran, and none of another's. What file tools wrote
 * is left out, whichever session they belong to. The last entry has all else that there is to say.
 */
export async function changesBetween(before: Snapshot, after: Snapshot, session: string): Promise<Changes[]> {
  const { files, times, ...rest } = compare(before, after)
  const { root } = rest
  await copyCommitted(root, files)
  const activity = activitySince(before.takenMs)
  const writes = writesIn(activity)
  const commandsIn = (all: Activity[]) =>
    all
      .filter((each) => each.kind === 'command')
      .filter((each) => isInside(each.root, root) || isInside(root, each.root))
  const hasOwn = commandsIn(activity).some((each) => each.session === session)
  // A change that no watcher reported is found late, and belongs to whoever was at work when it was made.
  const sinceMs = before.checkedMs ?? before.takenMs
  const commands = commandsIn(before.checkedMs ? activitySince(sinceMs) : activity)
  const now = Date.now()

  const isOwn = (timeMs = Number.POSITIVE_INFINITY): boolean => {
    const lag = lagOf(timeMs)
    // A time outside the watch comes from a file server's own clock, and proves nothing.
    const isTelling = timeMs > sinceMs - lag && timeMs < now + 1
    const running = commands.filter(
      ({ fromMs, toMs = now }) => !isTelling || (timeMs > fromMs - lag && timeMs < toMs + 1),
    )
    return running.length > 0 && running.every((each) => each.session === session)
  }
  const by = (own: boolean): FileChange[] =>
    files
      .filter((change) => isOwn(times.get(change)) === own)
      .flatMap((change) => withoutWrites(change, writes.get(resolve(root, change.path)) ?? []))

  const unknown: Changes = { type: 'changes', author: 'unknown', root, files: by(false) }
  if (!hasOwn) return [{ ...unknown, unwatched: rest.unwatched }]
  return [
    ...(unknown.files.length > 0 ? [unknown] : []),
    { type: 'changes', author: 'command', ...rest, files: by(true) },
  ]
}
