import { deleteSessions, describeOpen } from '../../changes/delete-sessions.ts'
import type { SessionOptions } from '../../config/options.ts'
import { UsageError } from '../../core/errors.ts'
import { describeNotice } from '../../core/messages.ts'
import { ago, columns, didYouMean, formatBytes, oneLine, plural } from '../../core/text.ts'
import type { Summary } from '../../core/types.ts'
import { Session } from '../../session/session.ts'
import { NoSuchSession } from '../../store/project-sessions.ts'
import { sessionIds } from '../../store/session-index.ts'
import { shortPath } from '../../system/paths.ts'
import { askYesOrNo } from './confirm.ts'
import { EXIT, print, printError } from './exit.ts'
import type { CommandLine, Flags } from './flags.ts'
import { QUOTE_A_PROMPT } from './mistyped.ts'
import { usageOf } from './subcommands.ts'

/** `match` is what was said around the text that was searched for. */
type Found = Summary & { match?: string }

const USAGE = `${usageOf('sessions')}.`
const HOUR_MS = 3_600_000
const UNITS_MS: Record<string, number> = { h: HOUR_MS, d: 24 * HOUR_MS, w: 7 * 24 * HOUR_MS }

function parseAge(age: string): number {
  const [, count, unit = ''] = /^(\d+)([a-z])$/.exec(age) ?? []
  const ms = UNITS_MS[unit]
  if (!ms) throw new UsageError(`--older-than takes hours, days or weeks, such as 12h, 30d or 8w, not "${age}".`)
  return Number(count) * ms
}

/** What tells one session from the next, besides its title. */
const sessionDetails = ({ status, needs, updated_at, message_count, goal, cwd }: Summary, here: string): string =>
  [
    status === 'running' && status,
    needs && `${status === 'waiting' ? status : 'needs you'}: ${oneLine(needs, 60)}`,
    ago(updated_at),
    plural(message_count, 'message'),
    goal && `goal ${goal.status}`,
    cwd !== here && shortPath(cwd),
  ]
    .filter(Boolean)
    .join(' · ')

/** The sessions that the flags select, newest first. */
async function select(session: Session, { all, search, 'older-than': age }: Flags): Promise<Found[]> {
  if (search?.trim() === '') throw new UsageError('--search needs some text.')
  const cutOff = age === undefined ? undefined : Date.now() - parseAge(age)
  return (await session.call('list_sessions', { all, search }))
    .map(({ session, match }) => ({ ...session, match }))
    .filter(({ updated_at }) => cutOff === undefined || Date.parse(updated_at) < cutOff)
}

function table(found: Found[], cwd: string, { all }: Flags): string {
  const rows = found.map((each) => [each.id, ...(all ? [each.project] : []), each.title, sessionDetails(each, cwd)])
  const withMatch = (line: string, index: number): string => {
    const { match, title } = found[index] ?? {}
    return match && match !== title ? `${line}\n    ${match}` : line
  }
  return columns(rows).split('\n').map(withMatch).join('\n')
}

async function list(session: Session, flags: Flags): Promise<void> {
  const found = await select(session, flags)
  if (flags.json) return print(JSON.stringify(found, null, 2))
  if (found.length > 0) return print(table(found, session.options.cwd, flags))
  const owner = flags.all ? 'Rille' : (await session.call('describe_project', {})).name
  print(`${owner} has no ${flags.search || flags['older-than'] ? 'such session' : 'sessions yet'}.`)
}

async function idOf(session: Session, name: string): Promise<string> {
  // A whole id is not looked up, so that a log that cannot be read can still be deleted.
  if (sessionIds().includes(name)) return name
  if ((await session.call('list_sessions', {})).filter((found) => found.session.title === name).length > 1)
    throw new UsageError(`More than one session is called "${name}". Give its id. See: rille sessions`)
  return (await session.call('find_session', { name })) ?? Promise.reject(new NoSuchSession(name))
}

async function remove(session: Session, flags: Flags, names: string[]): Promise<void> {
  const isByAge = flags['older-than'] !== undefined
  if (isByAge === names.length > 0 || (flags.search !== undefined && !isByAge) || names.includes(''))
    throw new UsageError(USAGE)
  const found = isByAge ? await select(session, flags) : []
  const named = await Promise.all(names.map((name) => idOf(session, name)))
  const ids = [...new Set([...named, ...found.map(({ id }) => id)])]
  if (ids.length > 1 && !flags.yes) {
    printError(isByAge ? table(found, session.options.cwd, flags) : ids.join('\n'))
    const count = plural(ids.length, 'session')
    if (!process.stdin.isTTY) throw new UsageError(`That covers ${count}, so nothing was deleted. Pass --yes to agree.`)
    if (!(await askYesOrNo(`Delete these ${count} for good?`))) return print('Nothing was deleted.')
  }
  const { deleted, open, freedBytes } = deleteSessions(ids)
  const freed = freedBytes > 0 ? ` and ${formatBytes(freedBytes)} of checkpoints` : ''
  if (flags.json) print(JSON.stringify({ deleted, open: open.map(({ id }) => id) }, null, 2))
  else if (deleted.length > 0 || isByAge) print(`Deleted ${plural(deleted.length, 'session')}${freed}.`)
  if (open.length > 0 && !isByAge) throw new UsageError(open.map(describeOpen).join(' '))
  for (const each of open) printError(describeOpen(each))
}

/** `rille sessions`. It needs no model, and saves no session of its own. */
export async function sessions(options: SessionOptions, { flags, words }: CommandLine): Promise<number> {
  const [action = 'list', ...names] = words
  if (action !== 'delete' && (action !== 'list' || names.length > 0))
    throw new UsageError(`${USAGE}${didYouMean(action, ['delete'])} ${QUOTE_A_PROMPT}`)
  const session = new Session(options, { attended: false })
  session.subscribe((event) => event.type === 'notice' && printError(describeNotice(event)))
  try {
    await session.load()
    await (action === 'delete' ? remove(session, flags, names) : list(session, flags))
  } finally {
    await session.close()
  }
  return EXIT.done
}
