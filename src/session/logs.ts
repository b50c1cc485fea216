// Finds and opens the logs of this project's sessions.
import { UsageError } from '../core/errors.ts'
import type { Scope } from '../core/types.ts'
import { SessionBusy } from '../store/log-file.ts'
import { ATTACH_PROTOCOL, presences } from '../store/presence.ts'
import { findSession, latestSession, projectSessions } from '../store/project-sessions.ts'
import { allSessions, type Listed, lookUpSession } from '../store/session-index.ts'
import { SessionLog } from '../store/session-log.ts'
import { statOf } from '../system/files.ts'
import { shortPath, worktreesDir } from '../system/paths.ts'
import { nameOfWorktree } from '../worktrees/places.ts'
import type { Parts } from './parts.ts'

export type Target = { reason: 'new' } | { reason: 'resume' | 'fork'; id: string }

export interface Opened {
  log: SessionLog
  reason: Target['reason']
}

/** Newest first. @param all those of every project */
export async function listLogs({ workspace, config, events }: Parts, { all = false } = {}): Promise<Listed[]> {
  const location = await workspace.location()
  const { sessions, problems } = all ? allSessions() : projectSessions(location, config.settings.aliases)
  // A search lists them again at every key.
  for (const problem of problems) events.warnOnce(problem)
  // A session may have been begun under an older name of the project.
  return all ? sessions : sessions.map((each) => ({ ...each, summary: { ...each.summary, project: location.name } }))
}

export async function findLog({ workspace, config }: Parts, wanted: string): Promise<string> {
  const location = await workspace.location()
  return findSession(wanted, () => projectSessions(location, config.settings.aliases).sessions)
}

/** The session that the flags ask for. */
export async function targetOf(parts: Parts): Promise<Target> {
  const { options, workspace, frontEnd, events } = parts
  const reason = options.fork ? 'fork' : 'resume'
  if (options.resume) return { reason, id: await findLog(parts, options.resume) }
  if (!options.continue) return { reason: 'new' }
  const location = await workspace.location()
  const id = latestSession(await listLogs(parts), location)
  if (id) return { reason, id }
  if (!frontEnd.screen?.isAttached()) throw new UsageError(`There is no session of ${location.name} to continue.`)
  events.notify('info', `There is no session of ${location.name} to continue, so this is a new one.`)
  return { reason: 'new' }
}

/** The user would rather attach to the session than open it here. */
export class Attaching extends Error {}

/** In the chat, a session that is open elsewhere can be attached to or forked instead. */
export async function openLog(parts: Parts, target: Target, scope: Scope): Promise<Opened> {
  const { workspace, frontEnd, questions } = parts
  const location = await workspace.location()
  const { reason } = target
  if (target.reason === 'new') return { reason, log: SessionLog.create(location) }
  if (reason === 'fork') {
    const log = SessionLog.fork(target.id, location)
    // A headless run that only looks, as with /diff, must not leave a copy for --continue to find.
    if (frontEnd.attended) log.save()
    return { reason, log }
  }
  try {
    checkWorktree(parts, target.id, location.root)
    return { reason, log: SessionLog.open(target.id, location) }
  } catch (error) {
    if (!(error instanceof SessionBusy) || !frontEnd.screen?.isAttached()) throw error
    const canAttach = presences.read(target.id)?.attach === ATTACH_PROTOCOL
    // At the start, the command line attaches instead.
    if (canAttach && !parts.agents.current) throw error
    const options = [
      ...(canAttach ? [{ value: 'attach', label: 'Attach to it' }] : []),
      { value: 'fork', label: 'Fork it, and work on the copy' },
      { value: 'no', label: 'Leave it' },
    ]
    const title = `Session ${target.id} is open in another Rille.`
    const { value, atClient } = await questions.ask({ kind: 'confirm', title, options }, scope.signal)
    if (value === 'attach')
      throw atClient ? new UsageError('Only a terminal can attach to a session.') : new Attaching()
    if (value !== 'fork') throw error
    return openLog(parts, { ...target, reason: 'fork' }, scope)
  }
}

/** Its user kept that work apart on purpose. */
function checkWorktree({ events, options }: Parts, id: string, here: string): void {
  const former = statOf(worktreesDir()) && lookUpSession(id)?.locations.at(-1)?.root
  const name = former && former !== here && nameOfWorktree(former)
  if (!name) return
  const advice = `To go on in that worktree, add --worktree ${name}.`
  if (options.background && !options.worktree)
    throw new UsageError(
      `Session ${id} worked in the worktree ${name}, which is gone, and would now change ${shortPath(here)}. ${advice}`,
    )
  events.notify(
    'warning',
    `This session worked in the worktree ${name}, and now changes ${shortPath(here)} instead. ${advice}`,
  )
}
