import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import type { Input } from '../../core/types.ts'
import type { SessionBusy } from '../../store/log-file.ts'
import { ATTACH_PROTOCOL, type Presence, presences } from '../../store/presence.ts'
import { findSession } from '../../store/project-sessions.ts'
import { allSessions, lookUpSession } from '../../store/session-index.ts'
import { statOf } from '../../system/files.ts'
import { attach } from '../tui/attach/client.ts'
import { LocalTty } from '../tui/tty.ts'
import { EXIT, onEnd } from './exit.ts'
import type { Flags } from './flags.ts'

/** Every other flag sets something that a running session already has. */
const TO_FIND_IT = ['continue', 'resume', 'worktree', 'directory']

async function attachTo(presence: Presence, flags: Flags, tty: LocalTty, prompt?: Input): Promise<number> {
  const { id } = presence.summary
  const setting = Object.keys(flags).find((name) => !TO_FIND_IT.includes(name))
  if (setting)
    throw new UsageError(
      `Session ${id} is running, so --${setting} cannot apply to it. Leave that out to attach, or use: rille send ${id} TEXT`,
    )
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

/** `rille attach ID`. @param resume opens a session that has closed meanwhile, where it last worked */
export async function attachOrResume(
  wanted: string,
  flags: Flags,
  resume: (where: Pick<SessionOptions, 'cwd' | 'resume'>) => Promise<number>,
): Promise<number> {
  // Looking a session up would read its whole log, if that has grown since its summary was written.
  const id = presences.read(wanted) ? wanted : findSession(wanted, () => allSessions().sessions)
  const presence = presences.read(id)
  if (presence) return attachTo(presence, flags, new LocalTty())
  const last = lookUpSession(id)?.summary.cwd ?? ''
  if (statOf(last)?.isDirectory()) process.chdir(last)
  process.env.PWD = process.cwd()
  return resume({ cwd: process.cwd(), resume: id })
}
