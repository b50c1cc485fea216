// Entering and leaving a session's log, which its agent, goal, queue and Lua all have to follow.
import { join } from 'node:path'
import { fireAndReport } from '../agent/turn.ts'
import { sharedController } from '../core/async.ts'
import { messageOf, type Stopped } from '../core/errors.ts'
import { oneLine, plural } from '../core/text.ts'
import type { Scope } from '../core/types.ts'
import { stopRequestIn } from '../goals/schedule.ts'
import type { HookEvents, HookName } from '../settings/hooks.ts'
import { addDirs } from '../store/added-dirs.ts'
import { listDir, statOf } from '../system/files.ts'
import { shortPath, worktreesDir } from '../system/paths.ts'
import { temporariesDir } from '../system/temporary.ts'
import type { Opened } from './logs.ts'
import type { Parts } from './parts.ts'
import { WIND_DOWN_MS, windDown } from './tasks.ts'

/** Fires an event that belongs to no turn. */
export function observe<Name extends HookName>(
  { config, events }: Parts,
  event: Name,
  payload: HookEvents[Name][0],
  scope: Scope,
): Promise<HookEvents[Name][1]> {
  return fireAndReport(config.settings.hooks, event, payload, scope, (text) => events.notify('error', text))
}

export function enter({ agents, goals, config, options }: Parts, { log }: Opened): void {
  addDirs(log, options.addDirs)
  agents.start(log)
  goals.adopt()
  config.preferences.resumedModel = log.model
  config.refresh()
}

/** Once for each run of a session: sets up its new worktree, and names those that sub-agents have left. */
export async function attendToWorktrees(parts: Parts): Promise<void> {
  const { options, workspace, queue, events } = parts
  if (options.worktreeOf) {
    for (const warning of options.worktreeOf.warnings) events.notify('warning', warning)
    const checkout = await workspace.checkout()
    await observe(parts, 'worktree_start', { path: checkout.root, checkout: options.worktreeOf.root }, queue.scope)
    if (parts.config.settings.hooks.has('worktree_start'))
      await (await import('../worktrees/named-worktree.ts')).noteSetUp(checkout)
  }
  if (options.isForWorktrees || !statOf(join(worktreesDir(), 'agents'))) return
  const checkout = await workspace.checkout()
  try {
    const { sweep } = await import('../worktrees/leftovers.ts')
    for (const { id, path, task } of checkout.git ? await sweep(checkout) : []) {
      const text = `The worktree ${id}${task && ` (${oneLine(task)})`} has changes that were never merged`
      events.notify('warning', `${text}: ${shortPath(path)}. See /worktrees.`)
    }
  } catch (error) {
    events.notify('warning', `Cannot look for leftover worktrees: ${messageOf(error)}`)
  }
}

/** Clears up after any Rille that was killed, and has the log say what happened to this session's files. */
async function recoverFiles({ agents: { main, log }, events }: Parts): Promise<void> {
  if (listDir(temporariesDir()).length > 0) (await import('../changes/recover.ts')).removeTemporaries()
  const by = log.openRestore?.by
  if (by && by !== 'revert')
    events.notify('warning', `/${by} was cut short, so it may have restored only some files. Run it again to finish.`)
  void main.tracker.settle()
}

/** Tells Lua and the front end that the session is open. */
export async function announce(parts: Parts, { log, reason }: Opened): Promise<void> {
  const { agents, events, queue } = parts
  agents.main.recover()
  events.emit({ type: 'transcript.reset' })
  await recoverFiles(parts)
  const waiting = log.queued.size
  const hadQueue = queue.backlog.all.length > 0
  queue.backlog.follow(log)
  if (waiting > 0 || hadQueue) queue.backlog.announce()
  if (waiting > 0)
    events.notify(
      'warning',
      `${plural(waiting, 'message')} had not been sent when this session was closed. See /queue.`,
    )
  if (log.damaged > 0) {
    events.notify(
      'warning',
      `${plural(log.damaged, 'record')} of this session's log could not be read: incomplete or damaged. All the rest is here.`,
    )
  }
  const { main } = agents
  // Stop ends a handler that hangs, but what it spawned belongs to no turn, and goes on.
  const scope = { ...queue.scope, taskSignal: sharedController().signal }
  main.sessionContext = (await observe(parts, 'session_start', { id: log.id, reason }, scope)).context
}

/** Gives Lua its last word, then ends the agent and all that it started. */
export async function leave(parts: Parts): Promise<void> {
  const { main, log } = parts.agents
  await observe(parts, 'session_end', { id: log.id }, { signal: AbortSignal.timeout(WIND_DOWN_MS), depth: 0 })
  await windDown(main.end().then(() => main.tracker.settle()))
}

/** Stops the turn and all that waits for it, and pauses the goal. */
export function stop({ queue, goals, events }: Parts, cause: Stopped): void {
  const request = stopRequestIn(queue.backlog.ready)
  // A pause that was on its way is now needless, but a cancel still has to happen.
  if (request && !request.isCancel) queue.drop([request.item])
  queue.stop(cause, request?.item)
  try {
    goals.active?.pause(cause.why ?? 'you stopped it')
  } catch (error) {
    events.notify('error', messageOf(error))
  }
}
