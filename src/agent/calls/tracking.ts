import { type Call, mayWrite } from '../../policy/policy.ts'
import { homeOf } from '../../project/checkout.ts'
import { statOf, writeTarget } from '../../system/files.ts'
import { isInside, resolvePath } from '../../system/paths.ts'
import type { Turn } from '../turn.ts'

type Finish = () => Promise<void>

/** Notes what becomes of these very paths. Those in a worktree are noted for its merge instead, which is what /undo takes back. */
export async function trackPaths({ agent, settings, context, worktree }: Turn, paths: string[]): Promise<Finish> {
  const home = homeOf(context.project)
  worktree?.noteWritten(paths.filter((path) => isInside(worktree.path, path)))
  const lasting = worktree ? paths.filter((path) => !isInside(worktree.path, path)) : paths
  if (lasting.length === 0 || !settings.options.checkpoints) return async () => {}
  return agent.tracker.watchFiles(home, lasting)
}

/** While the model waits for a terminal or for a command that became a job, that job is its running command. */
function awaitsCommand({ agent }: Turn, { name, args }: Call): boolean {
  const job = name === 'job' && args.action === 'wait' ? agent.jobs.all.find(({ id }) => id === args.id) : undefined
  return Boolean(job?.isRunning && (job.terminal || job.isUnfinishedCommand))
}

async function watch(turn: Turn, call: Call): Promise<Finish> {
  const { agent, settings, context, signal } = turn
  if (!mayWrite(call) && !awaitsCommand(turn, call)) return async () => {}
  const targets = call.effects.writes?.map((path) => writeTarget(path))
  if (targets && !targets.some((path) => statOf(path)?.isDirectory())) return trackPaths(turn, targets)
  const isConfined = agent.host.mode() === 'sandbox' && call.effects.command !== undefined && !call.effects.unconfined
  // What changes in the checkout while a command is confined to a worktree is the user's doing.
  if (!settings.options.checkpoints || (turn.worktree && isConfined)) return async () => {}
  const home = homeOf(context.project)
  const added = [...settings.sandbox.write, ...(settings.addedDirs ?? [])]
    .map((dir) => resolvePath(home.root, dir))
    .filter((dir) => !isInside(home.root, dir))
  const earlier = new Set(agent.jobs.all)
  // Also for a command in a worktree, which may reach the checkout where no sandbox holds it.
  const finish = await agent.tracker.watchCheckout(home, signal, added)
  return () => {
    const jobs = agent.jobs.all.filter((job) => !earlier.has(job))
    // A user who is there goes on saving files meanwhile, and /undo must not take those back unasked.
    const driven = agent.host.attended ? undefined : jobs.find((job) => job.isUnfinishedCommand)
    return finish(jobs, driven)
  }
}

/**
 * Notes what a call changes, for /undo. Call the result once it has run.
 * @param checkMayStart throws if the call is no longer wanted, as a snapshot takes time
 */
export async function trackChanges(turn: Turn, call: Call, checkMayStart: () => void): Promise<() => Promise<void>> {
  const finish = await watch(turn, call)
  try {
    checkMayStart()
  } catch (error) {
    await finish()
    throw error
  }
  return finish
}
