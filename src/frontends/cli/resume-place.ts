// A session's folder is fixed when it starts, so one that belongs in a worktree is taken there first.
import { spawnSync } from 'node:child_process'
import type { SessionOptions } from '../../config/options.ts'
import { inspectCheckout } from '../../project/checkout.ts'
import { projectOf } from '../../project/identity.ts'
import { findSession, latestSession, projectSessions } from '../../store/project-sessions.ts'
import { locationOf } from '../../store/records.ts'
import { attempt } from '../../system/attempt.ts'
import { placeOfSession } from '../../worktrees/resume.ts'
import type { CommandLine } from './flags.ts'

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

const SPENT = ['resume', 'continue', 'fork', 'worktree', 'name', 'config', 'lua']

/** Once this Rille has closed, runs another, with the same flags and on that session. */
export function reopenOnExit(
  { flags, configs }: Pick<CommandLine, 'flags' | 'configs'>,
  startedIn: string,
  id: string,
): void {
  const kept = Object.entries(flags).flatMap(([name, value]) =>
    SPENT.includes(name) || !value
      ? []
      : [value].flat().map((each) => (each === true ? `--${name}` : `--${name}=${each}`)),
  )
  const own = [...kept, ...configs.map(({ name, value }) => `--${name}=${value}`), `--resume=${id}`]
  const args = [...process.execArgv, String(process.argv[1]), ...own]
  process.once('exit', () => {
    process.chdir(startedIn)
    process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1
  })
}
