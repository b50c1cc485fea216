import { UsageError } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { presences } from '../../store/presence.ts'
import { shortPath } from '../../system/paths.ts'
import { placeOfSession } from '../../worktrees/resume.ts'
import { announce, enter, leave } from '../lifecycle.ts'
import { Attaching, openLog, type Target } from '../logs.ts'
import type { Call } from './action.ts'

/** Leaves this session for a new one, a saved one, or a copy of this one. Gives its id. */
export async function switchTo(call: Call, target: Target): Promise<string> {
  const { agents, config, events, frontEnd, goals, scope } = call
  const { log, main } = agents
  if (target.reason === 'fork' && !log.isSaved) throw new UsageError('There is nothing to fork yet.')
  if (frontEnd.keepsId) {
    if (target.reason !== 'fork')
      throw new UsageError('This client knows its session by its id. Create or open another through the client.')
    const { log: copy } = await openLog(call, target, scope)
    copy.close()
    events.notify('info', `Forked as session ${copy.id}.`)
    return copy.id
  }
  if (target.reason === 'resume' && target.id === log.id) {
    events.notify('info', 'That is this session.')
    return log.id
  }
  if (target.reason === 'resume' && (await leavesForItsFolder(call, target.id))) return target.id
  const next = await openLog(call, target, scope).catch((error) =>
    error instanceof Attaching ? undefined : Promise.reject(error),
  )
  if (!next) {
    if (target.reason === 'resume') await visit(call, target.id)
    return log.id
  }
  goals.active?.pause('you left the session')
  const running = main.jobs.all.filter((job) => job.isRunning).length
  await leave(call)
  if (next.reason === 'new') next.log.record({ type: 'choices', ...config.preferences.chosen })
  if (target.reason === 'resume' && next.log.model) config.preferences.forgetChosenModel()
  enter(call, next)
  // The queue moves out of the old log before that is closed.
  await announce(call, next).finally(() => log.close())
  if (next.reason === 'fork' && target.reason !== 'new')
    events.notify('info', `Forked from ${target.id}; you are now in the copy, ${next.log.id}.`)
  if (running > 0) events.notify('info', `Stopped ${plural(running, 'job')} of the session that you left.`)
  return next.log.id
}

/** Lends the terminal to a live session, until the user leaves that one. */
async function visit({ frontEnd, events }: Call, id: string): Promise<void> {
  if (!frontEnd.screen) return
  await frontEnd.screen.attachTo(id)
  const state = presences.read(id) ? 'goes on' : 'has closed'
  events.notify('info', `Session ${id} ${state}. You are back in the one that you came from.`)
}

/** A session of a named worktree goes on only there, and this Rille cannot change its folder. */
async function leavesForItsFolder({ workspace, frontEnd }: Call, id: string): Promise<boolean> {
  const here = await workspace.checkout()
  const place = placeOfSession(id, here)
  if (!place || place.root === here.root) return false
  if (!frontEnd.screen || !frontEnd.openElsewhere)
    throw new UsageError(`That session works in ${shortPath(place.root)}. To go on there: rille --resume ${id}`)
  if (!presences.read(id)) await frontEnd.openElsewhere({ cwd: place.cwd, worktree: place.worktree, resume: id })
  await frontEnd.screen.attachTo(id)
  frontEnd.screen?.quit()
  return true
}
