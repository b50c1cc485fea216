// The actions that name a session, find another, or leave for one.
import { oneLine } from '../../core/text.ts'
import type { Summary } from '../../core/types.ts'
import * as shapes from '../../lua/api/shapes.ts'
import * as t from '../../lua/api/types.ts'
import { DISMISSAL } from '../../store/needs.ts'
import { NoSuchSession } from '../../store/project-sessions.ts'
import { findLog, listLogs, type Target } from '../logs.ts'
import { announceUpdate } from '../status.ts'
import { action, type Call } from './action.ts'

const switchTo = async (call: Call, target: Target): Promise<string> =>
  (await import('./switch.ts')).switchTo(call, target)

const found = t.table('FoundSession', {
  session: t.inOpenApi<Summary>(shapes.listedSession, 'Summary'),
  match: t.optional(t.string, 'What was said around the text that was searched for.'),
})

export const SESSIONS = {
  rename: action({
    doc: 'Names the session, and returns the name as it is kept.',
    params: { title: t.text },
    returns: t.string,
    run(call, { title }) {
      const { log } = call.agents
      const name = oneLine(title, 200)
      log.record({ type: 'name', name })
      if (log.isSaved) log.save()
      announceUpdate(call)
      return name
    },
  }),
  dismiss: action({
    doc: 'Notes that the user has seen why the work ended unfinished, so that the session no longer needs them.',
    params: {},
    run(call) {
      call.agents.log.record(DISMISSAL)
      announceUpdate(call)
    },
  }),
  new_session: action({
    doc: 'Leaves this session for a new one, and returns its id. Clients that know a session by its id cannot.',
    params: {},
    returns: t.string,
    isQueued: true,
    run: (call) => switchTo(call, { reason: 'new' }),
  }),
  resume: action({
    doc: 'Leaves this session for a saved one, and returns its id. Clients that know a session by its id cannot.',
    params: { id: t.described(t.text, 'Or whatever `find_session` takes.') },
    returns: t.string,
    isQueued: true,
    run: async (call, { id }) => switchTo(call, { reason: 'resume', id: await findLog(call, id) }),
  }),
  fork: action({
    doc: 'Copies the session, and returns the id of the copy. The chat and a headless run go on in the copy.',
    params: {},
    returns: t.string,
    isQueued: true,
    run: (call) => switchTo(call, { reason: 'fork', id: call.agents.log.id }),
  }),
  list_sessions: action({
    doc: "This project's saved sessions, newest first. Those that are live have their true status.",
    params: {
      search: t.optional(t.text, 'Only those whose title holds this text, or in which it was said.'),
      all: t.optional(t.boolean, 'Those of every project.'),
    },
    returns: t.list(found),
    async run(call, { search, all }) {
      const sessions = await listLogs(call, { all })
      if (!search) return sessions.map(({ summary }) => ({ session: summary }))
      const said = await (await import('../../store/session-search.ts')).searchSessions(search, call.scope.signal)
      return sessions
        .map(({ summary }) => ({ session: summary, match: said.get(summary.id) }))
        .filter(({ session, match }) => match || session.title.toLowerCase().includes(search.toLowerCase()))
    },
  }),
  find_session: action({
    doc: 'The id of the session that has this id, this title, or an id that starts or ends so. Nothing if none has.',
    params: { name: t.text },
    returns: t.optional(t.string),
    run: (call, { name }) =>
      findLog(call, name).catch((error) => (error instanceof NoSuchSession ? undefined : Promise.reject(error))),
  }),
}
