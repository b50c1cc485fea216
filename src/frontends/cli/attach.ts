import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import type { Input } from '../../core/types.ts'
import type { SessionBusy } from '../../store/log-file.ts'
import { ATTACH_PROTOCOL, type Presence, presences, whySuspended } from '../../store/presence.ts'
import { findSession } from '../../store/project-sessions.ts'
import { allSessions, lookUpSession } from '../../store/session-index.ts'
import { statOf } from '../../system/files.ts'
import { attach } from '../tui/attach/client.ts'
import { LocalTty } from '../tui/tty.ts'
import { EXIT, onEnd } from './exit.ts'
import type { Flags } from './flags.ts'
import { enterWorktree } from './session-options.ts'

/** Every other flag sets something that a running session already has. */
const TO_FIND_IT = ['continue', 'resume', 'worktree', 'directory']

async function attachTo(presence: Presence, flags: Flags, tty: LocalTty, prompt?: Input): Promise<number> {
  const { id } = presence.summary
  const setting = Object.keys(flags).find((name) => !TO_FIND_IT.includes(name))
  if (setting)
    throw new UsageError(
      `Session ${id} is running, so --${setting} cannot apply to it. Leave that out to attach, or use: rille send ${id} TEXT`,
    )
  const suspended = whySuspended(presence)
  if (suspended) throw new UsageError(`Session ${id} cannot answer. ${suspended}`)
  if (presence.attach !== ATTACH_PROTOCOL)
    throw new UsageError(
      `Session ${id} is run by a script, an editor or another release, so no terminal can attach to it.`,
    )
  await attach(presence, { tty, prompt: prompt?.text ? prompt : undefined, onEnd })
  return EXIT.done
}

/** For `--continue` and `--resume`, when the session turns out to be live. */
export function attachInstead(
  busy: SessionBusy,
  flags: Flags,
  given: { tty: LocalTty; prompt: Input },
): Promise<number> {
  const presence = presences.read(busy.id)
  return presence ? attachTo(presence, flags, given.tty, given.prompt) : Promise.reject(busy)
}

/** A closed session gets a process of its own again, so that leaving it later is only the end of this one. */
async function reopen(options: SessionOptions, id: string): Promise<void> {
  const last = lookUpSession(id)?.summary.cwd ?? ''
  const here = { ...options, cwd: statOf(last)?.isDirectory() ? last : options.cwd, resume: id }
  await (await import('./background.ts')).startProcess({ options: await enterWorktree(here) })
}

/** `rille attach ID` */
export async function attachOrResume(options: SessionOptions, wanted: string, flags: Flags): Promise<number> {
  // Looking a session up would read its whole log, if that has grown since its summary was written.
  const id = presences.read(wanted) ? wanted : findSession(wanted, () => allSessions().sessions)
  const wasLive = presences.read(id) !== undefined
  if (!wasLive) await reopen(options, id)
  const presence = presences.read(id)
  if (!presence) throw new Error(`Session ${id} cannot be reached. Try: rille --resume ${id}`)
  return attachTo(presence, wasLive ? flags : {}, new LocalTty())
}
