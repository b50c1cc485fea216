import { checkSchema } from '../../../agent/reply-schema.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { checking } from '../setup.ts'
import * as routes from './input-contract.ts'

interface Accepted {
  id: string
  steered: boolean
  last_event_id: string
}

export function addInputRoutes(api: Api, hub: Hub): void {
  api.openapi(routes.sendTurn, async (c) => {
    const id = c.req.param('id')
    const { steer, request_id, ...input } = c.req.valid('json')
    const { schema } = input
    if (schema) checking('schema', () => checkSchema(schema, 'It'))
    const session = await hub.wake(id, { forPerson: input.client !== undefined })
    // In the log, so that a request which is sent again after a restart is still known.
    const key = request_id && `rille.request.${request_id}`
    if (key && session.log.values.has(key)) return c.json(session.log.values.get(key) as Accepted, 202)
    const last_event_id = String(hub.feed(id).lastId)
    const { turn, steered } = session.submit(session.frontEnd.screen ? { ...input, remote: true } : input, { steer })
    const accepted: Accepted = { id: turn, steered, last_event_id }
    if (key) session.log.record({ type: 'state', key, value: accepted })
    return c.json(accepted, 202)
  })

  api.openapi(routes.stop, async (c) => {
    await hub.stop(c.req.param('id'))
    return c.json(hub.summary(c.req.param('id')), 200)
  })

  api.openapi(routes.takeBack, async (c) => {
    const { turn, client } = c.req.valid('json')
    const session = await hub.wake(c.req.param('id'), { forPerson: client !== undefined })
    const dropped = await session.call('drop_queue', { turn, hand_back: true }, { client })
    if (dropped === 0) throw new Refusal(409, 'That message is no longer waiting.')
    return c.json(hub.summary(session.log.id), 200)
  })

  api.openapi(routes.complete, async (c) => {
    const session = await hub.wake(c.req.param('id'), { forPerson: true })
    return c.json(await session.suggest(c.req.valid('json').text, c.req.raw.signal), 200)
  })

  api.openapi(routes.sendAnswer, (c) => {
    const { id, ...answer } = c.req.valid('json')
    const session = hub.ifOpen(hub.summary(c.req.param('id')).id)
    if (!session?.openQuestions.some((open) => open.id === id))
      throw new Refusal(409, 'that question is not open', 'id')
    checking('value', () => session.answer(id, { ...answer, atClient: true }))
    return c.json(hub.summary(session.log.id), 200)
  })

  api.openapi(routes.getPreview, async (c) => {
    const { question, value } = c.req.valid('query')
    const session = hub.ifOpen(hub.summary(c.req.param('id')).id)
    return c.json({ lines: (await session?.preview(question, value)) ?? [] }, 200)
  })

  api.openapi(routes.pressKey, (c) => {
    const { window, key, line = 1, id } = c.req.valid('json')
    const session = hub.ifOpen(hub.summary(c.req.param('id')).id)
    if (!session?.press(window, key, id ?? line, { atClient: true }))
      throw new Refusal(409, 'that window is not open', 'window')
    return c.json(hub.summary(session.log.id), 202)
  })
}
