import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { streamRequests } from '../subscription.ts'
import { sendResult, takeRequests } from './caller-contract.ts'

export function addCallerRoutes(api: Api, hub: Hub): void {
  api.openapi(takeRequests, (c) => {
    const { id } = hub.summary(c.req.param('id'))
    return streamRequests(hub.caller(id), c.req.valid('query').approvals === 'true', c.env.outgoing)
  })

  api.openapi(sendResult, (c) => {
    const { id, ...output } = c.req.valid('json')
    const session = hub.summary(c.req.param('id'))
    if (!hub.caller(session.id).finish(id, output)) throw new Refusal(409, 'that call is not waiting', 'id')
    return c.json(session, 200)
  })
}
