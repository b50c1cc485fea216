import type { RequestListener } from 'node:http'
import { getRequestListener } from '@hono/node-server'
import type { MiddlewareHandler } from 'hono'
import type { SessionEvent, Summary } from '../../../core/types.ts'
import type { Session } from '../../../session/session.ts'
import { OWNER_HEADER } from '../../../store/presence.ts'
import { createApi } from '../api.ts'
import { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { addSessionRoutes } from '../routes/index.ts'

interface Offer {
  token: string
  underWay: SessionEvent[]
  summary(): Summary
}

/** The routes of one session, to which another process's gateway forwards, and which `rille send` and the board call. */
export function servePeer(session: Session, { token, underWay, summary }: Offer): RequestListener {
  const hub = new Hub({ cwd: session.options.cwd }, { session, summary })
  for (const event of underWay) hub.feed(session.log.id).add(event)
  const onlyAsShared: MiddlewareHandler = (c, next) => {
    const { id, view_only, open_in } = summary()
    if (c.req.path.split('/')[3] !== id) throw new Refusal(409, 'The chat has just left that session. Try again.')
    if (c.req.method === 'GET') return next()
    if (session.isClosing) throw new Refusal(409, `Session ${id} is closing. Try again.`)
    if (!view_only || c.req.header(OWNER_HEADER)) return next()
    const advice = open_in === 'terminal' ? 'To drive it from here, run /companion there.' : 'It can only be watched.'
    throw new Refusal(409, `Session ${id} is open in another Rille (process ${process.pid}). ${advice}`)
  }
  const api = createApi(token)
  api.use(onlyAsShared)
  addSessionRoutes(api, hub)
  api.get('/v1/sessions/:id/questions', (c) => c.json(session.openQuestions))
  return getRequestListener(api.fetch, { overrideGlobalObjects: false })
}
