// A session's folder is fixed when it starts, so one that belongs in a worktree is taken there first.
import type { SessionOptions } from '../../config/options.ts'
import { inspectCheckout } from '../../project/checkout.ts'
import { projectOf } from '../../project/identity.ts'
import { findSession, latestSession, projectSessions } from '../../store/project-sessions.ts'
import { locationOf } from '../../store/records.ts'
import { attempt } from '../../system/attempt.ts'
import { placeOfSession } from '../../worktrees/resume.ts'

/** A session that cannot be found here is left for the session's own search, which knows the config's aliases. */
export async function whereItWorked(options: SessionOptions): Promise<SessionOptions> {
  const checkout = await inspectCheckout(options.cwd)
  const here = locationOf(projectOf(checkout, new Map()))
  const sessions = () => projectSessions(here, new Map()).sessions
  const id = attempt(() => (options.resume ? findSession(options.resume, sessions) : latestSession(sessions(), here)))
  const place = id && placeOfSession(id, checkout)
  if (!place) return options
  process.chdir(place.cwd)
  process.env.PWD = place.cwd
  return { ...options, cwd: place.cwd, worktree: place.worktree, resume: id }
}
