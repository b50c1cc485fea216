// Writes a session's trajectory, and its images beside it.
import { createHash } from 'node:crypto'
import { dirname, join, parse } from 'node:path'
import { UsageError } from '../../core/errors.ts'
import { wellFormedJson } from '../../models/well-formed.ts'
import type { SessionState } from '../../store/session-state.ts'
import { trajectoryOf } from '../../store/trajectory.ts'
import { PRIVATE_FILE } from '../../system/data-file.ts'
import { writeAtomic } from '../../system/files.ts'

export function exportTrajectory(session: SessionState, path: string): void {
  const images = new Map<string, string>()
  const trajectory = trajectoryOf(session, ({ media_type, data }) => {
    const digest = createHash('sha256').update(data).digest('hex').slice(0, 16)
    const name = `${parse(path).name}-images/${digest}.${/\w*$/.exec(media_type)?.[0]}`
    images.set(name, data)
    return name
  })
  if (trajectory.steps.length === 0) throw new UsageError('There is nothing to export yet.')
  for (const [name, data] of images) writeAtomic(join(dirname(path), name), Buffer.from(data, 'base64'), PRIVATE_FILE)
  // Harbor's JSON parser refuses half of a surrogate pair.
  writeAtomic(path, `${wellFormedJson(JSON.stringify(trajectory, null, 2))}\n`, PRIVATE_FILE)
}
