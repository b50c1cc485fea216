import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { causeOf, messageOf, UsageError } from '../core/errors.ts'
import { sessionFile } from '../store/log-file.ts'
import { privateDir } from '../system/data-file.ts'
import { lock } from '../system/lock.ts'
import { keptOutputDir } from '../system/paths.ts'
import { sweep } from './checkpoints/sweep.ts'

interface Deletion {
  deleted: string[]
  /** Those that were left alone, because a Rille has them open. */
  open: { id: string; pid: number }[]
  /** Of checkpoints. */
  freedBytes: number
}

class InUse extends Error {
  constructor(readonly pid: number) {
    super()
  }
}

export const describeOpen = ({ id, pid }: Deletion['open'][number]): string =>
  `Session ${id} is open in another Rille (process ${pid}), so it was not deleted.`

/** Under its lock, so that nobody opens it meanwhile. The log goes last: until then the deletion can be repeated. */
function remove(id: string): void {
  const held = lock(sessionFile(id, 'lock'), (pid) => new InUse(pid))
  try {
    for (const path of [keptOutputDir(id), sessionFile(id, 'index'), sessionFile(id, 'jsonl')])
      rmSync(path, { recursive: true, force: true })
  } catch (error) {
    throw new Error(`Cannot delete session ${id}: ${causeOf(error)}.`)
  } finally {
    held.release()
  }
}

/** Deletes the sessions that are not open, with their kept output and the checkpoints that nothing else needs. */
export function deleteSessions(ids: readonly string[]): Deletion {
  const busy = (pid: number): Error => new UsageError(`Another Rille (process ${pid}) is deleting sessions. Try again.`)
  const held = lock(join(privateDir(), 'deleting.lock'), busy)
  const deletion: Deletion = { deleted: [], open: [], freedBytes: 0 }
  try {
    for (const id of ids) {
      try {
        remove(id)
        deletion.deleted.push(id)
      } catch (error) {
        if (!(error instanceof InUse)) throw error
        deletion.open.push({ id, pid: error.pid })
      }
    }
    try {
      if (deletion.deleted.length > 0) deletion.freedBytes = sweep()
    } catch (error) {
      throw new Error(`The logs were deleted, but their checkpoints stay until the next deletion. ${messageOf(error)}`)
    }
    return deletion
  } finally {
    held.release()
  }
}
