import { deleteSessions, describeOpen } from '../../../changes/delete-sessions.ts'
import { oneLine } from '../../../core/text.ts'
import type { SessionEvent } from '../../../core/types.ts'
import { CUT_SHORT, isMidTurn, wasWriterKilled } from '../../../store/cut-short.ts'
import { MAIN_AGENT } from '../../../store/records.ts'
import { eventsOf } from '../../../store/replay.ts'
import { lookUpSession } from '../../../store/session-index.ts'
import { SessionLog } from '../../../store/session-log.ts'
import type { SessionState } from '../../../store/session-state.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { returnedIn } from '../returned.ts'
import { streamEvents } from '../subscription.ts'
import * as routes from './sessions-contract.ts'

function historyOf(hub: Hub, id: string, state: SessionState): SessionEvent[] {
  const open = hub.ifOpen(id)
  if (open) return open.history()
  return [...eventsOf(state), ...(wasWriterKilled(id) && isMidTurn(state) ? [CUT_SHORT] : [])]
}

/** A closed session is named without running its Lua. */
async function rename(hub: Hub, id: string, name: string): Promise<void> {
  const open = hub.ifOpen(id)
  if (open) return void (await open.call('rename', { title: name }))
  const location = lookUpSession(id)?.locations.at(-1)
  if (!location) throw new Refusal(409, `The log of that session is damaged. Open it with: rille --resume ${id}`)
  const log = SessionLog.open(id, location)
  try {
    log.record({ type: 'name', name })
  } finally {
    log.close()
  }
  hub.changed(id)
}

export function addRecordRoutes(api: Api, hub: Hub): void {
  api.openapi(routes.getSession, (c) => c.json(hub.summary(c.req.param('id')), 200))

  api.openapi(routes.rename, async (c) => {
    const { id } = hub.summary(c.req.param('id'))
    await rename(hub, id, oneLine(c.req.valid('json').title, 200))
    return c.json(hub.summary(id), 200)
  })

  api.openapi(routes.remove, async (c) => {
    const session = hub.summary(c.req.param('id'))
    if (session.status !== 'idle') throw new Refusal(409, 'That session is at work. Stop it first.')
    await hub.closeSession(session.id)
    const [open] = deleteSessions([session.id]).open
    if (open) throw new Refusal(409, describeOpen(open))
    hub.changed(session.id)
    return c.json(session, 200)
  })

  api.openapi(routes.close, async (c) => {
    const { id } = hub.summary(c.req.param('id'))
    await hub.closeSession(id)
    return c.json(hub.summary(id), 200)
  })

  api.openapi(routes.getTranscript, (c) => {
    const session = hub.summary(c.req.param('id'))
    const conversation = hub.state(session.id).conversations.get(c.req.valid('query').agent ?? MAIN_AGENT)
    if (!conversation) throw new Refusal(404, 'the session has no such sub-agent', 'agent')
    const feed = hub.feed(session.id)
    const place = conversation.agent === MAIN_AGENT ? feed.afterTranscript : feed.afterHistory
    return c.json({ session, messages: conversation.messages, last_event_id: String(place) }, 200)
  })

  api.openapi(routes.getHistory, (c) => {
    const session = hub.summary(c.req.param('id'))
    const last_event_id = String(hub.feed(session.id).afterHistory)
    const state = hub.state(session.id)
    const events = historyOf(hub, session.id, state)
    const returned = returnedIn(state).map(({ images: _, ...text }) => text)
    const opens_with = session.open_in ? undefined : hub.opensWith(state)
    return c.json({ session, events, returned, opens_with, last_event_id }, 200)
  })

  api.openapi(routes.getReturned, (c) => {
    const state = hub.state(hub.summary(c.req.param('id')).id)
    const returned = returnedIn(state).find(({ event_id }) => event_id === c.req.valid('query').event_id)
    if (!returned) throw new Refusal(404, 'that event handed nothing back', 'event_id')
    return c.json(returned, 200)
  })

  api.openapi(routes.subscribe, (c) => {
    return streamEvents(hub, c.req.param('id'), c.req.valid('header')['last-event-id'], c.env.outgoing)
  })
}
