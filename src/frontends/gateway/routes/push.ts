// The routes by which a browser asks for notifications.
import { z } from '@hono/zod-openapi'
import type { Api } from '../api.ts'
import type { Push } from '../push.ts'
import { body, json, route } from './parts.ts'

const address = z.url({ protocol: /^https$/ }).max(2000)
const key = z.base64url().max(200)
const done = json('It is done.', z.object({}))

const getKey = route('get', '/v1/push', {
  operationId: 'getPushKey',
  summary: 'The key with which a browser subscribes to notifications',
  responses: { 200: json('The VAPID key.', z.object({ public_key: z.string() })) },
})

const subscribe = route('post', '/v1/push', {
  operationId: 'subscribeToPush',
  summary: 'Send a Web Push message whenever a session needs a person',
  body: body({
    endpoint: address,
    keys: z.object({ p256dh: key, auth: key }),
    site: address.describe("The page's address, which push services want as the sender's."),
  }),
  responses: { 200: done },
})

const unsubscribe = route('post', '/v1/push/end', {
  operationId: 'unsubscribeFromPush',
  summary: 'Send no more messages to a browser',
  body: body({ endpoint: z.string() }),
  responses: { 200: done },
})

export function addPushRoutes(api: Api, push: Push): void {
  api.openapi(getKey, async (c) => c.json({ public_key: await push.publicKey() }, 200))
  api.openapi(subscribe, (c) => {
    push.subscribe(c.req.valid('json'))
    return c.json({}, 200)
  })
  api.openapi(unsubscribe, (c) => {
    push.unsubscribe(c.req.valid('json').endpoint)
    return c.json({}, 200)
  })
}
