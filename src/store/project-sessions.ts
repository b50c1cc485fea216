import { UsageError } from '../core/errors.ts'
import { type Aliases, identify } from '../project/identity.ts'
import type { Location } from './records.ts'
import { allSessions, type Listed, lookUpSession, sessionIds } from './session-index.ts'

/** Whether a location is, or has become, the project at `here`. */
export function sameProjectAs(here: Location, aliases: Aliases): (location: Location) => boolean {
  const addresses = new Set(here.remotes.map(({ address }) => address))
  const names = new Map<string, string | undefined>()
  // A folder's name says nothing: two unrelated folders can share it.
  const nameToday = (location: Location): string | undefined => {
    const key = `${location.cwd}\0${location.remotes.map(({ address }) => address)}`
    if (!names.has(key)) {
      const { name, source } = identify(location, aliases)
      names.set(key, source === 'folder' ? undefined : name.toLowerCase())
    }
    return names.get(key)
  }
  return (location) => {
    if (location.repositoryId === here.repositoryId) return true
    if (location.source === 'folder' && location.mainRoot === here.mainRoot) return true
    if (here.source === 'folder') return false
    return (
      location.remotes.some(({ address }) => addresses.has(address)) || nameToday(location) === here.name.toLowerCase()
    )
  }
}

/** The sessions of the project at `here`, from every clone and worktree, newest first. */
export function projectSessions(here: Location, aliases: Aliases): { sessions: Listed[]; problems: string[] } {
  const { sessions, problems } = allSessions()
  const belongs = sameProjectAs(here, aliases)
  // A clone that is the project now brings along the sessions it had under an older name.
  const clones = new Set(
    sessions.flatMap(({ locations }) => locations.filter(belongs).map((location) => location.repositoryId)),
  )
  return {
    sessions: sessions.filter(({ locations }) => locations.some((location) => clones.has(location.repositoryId))),
    problems,
  }
}

/** This checkout's latest session, else the project's. */
export function latestSession(sessions: Listed[], here: Location): string | undefined {
  // A session whose only turn was undone has usage but no message.
  const used = sessions.filter(
    ({ summary }) => summary.message_count > 0 || summary.usage.input > 0 || summary.status !== 'idle',
  )
  const isHere = (location?: Location): boolean =>
    location?.checkoutId === here.checkoutId || location?.root === here.root
  return (
    used.find(({ locations }) => isHere(locations.at(-1))) ??
    used.find(({ locations }) => locations.some(isHere)) ??
    used[0]
  )?.summary.id
}

export class NoSuchSession extends UsageError {
  constructor(wanted: string) {
    super(`No session matches "${wanted}". See: rille sessions`)
  }
}

/** The session with this id, this name, or an id that this is a unique start or end of. */
export function findSession(wanted: string, ofProject: () => Listed[]): string {
  if (lookUpSession(wanted)) return wanted
  const named = ofProject().find(({ summary }) => summary.title === wanted)?.summary.id
  const matches = named ? [named] : sessionIds().filter((id) => id.startsWith(wanted) || id.includes(`-${wanted}`))
  const [match] = matches
  if (match && matches.length === 1) return match
  throw match
    ? new UsageError(`More than one session matches "${wanted}". See: rille sessions`)
    : new NoSuchSession(wanted)
}
