import type { MiddlewareHandler } from 'hono'
import { compress } from 'hono/compress'
import { type Api, createApi } from './api.ts'
import { browserHeaders } from './guards.ts'
import type { Hub } from './hub.ts'
import type { Overview } from './overview.ts'
import { addPages } from './pages.ts'
import { forwardToPeers } from './peers/forward.ts'
import { Push } from './push.ts'
import { Refusal } from './refusal.ts'
import { addActionList } from './routes/actions.ts'
import { addCallerRoutes } from './routes/caller.ts'
import { addSessionRoutes } from './routes/index.ts'
import { addOverviewRoutes } from './routes/overview.ts'
import { addPushRoutes } from './routes/push.ts'

/** The answers that grow with the number of sessions, or with the length of one. */
const LARGE = ['/v1/sessions', '/v1/sessions/:id/history', '/v1/sessions/:id/changes']

/** Comes last: a path that has a route answers other methods with the ones it takes. */
function refuseTheRest(api: Api): void {
  const served = api.routes.filter(({ method }) => method !== 'ALL')
  for (const path of new Set(served.map(({ path }) => path))) {
    const allowed = [...new Set(served.flatMap((route) => (route.path === path ? route.method : [])))].join(', ')
    api.all(path, (c) => {
      c.header('allow', allowed)
      throw new Refusal(405, `This route takes ${allowed}.`)
    })
  }
  api.all('*', () => {
    throw new Refusal(404, 'There is no such route. See /openapi.json.')
  })
}

export function createApp(hub: Hub, overview: Overview, token: string, sameSite: MiddlewareHandler): Api {
  const api = createApi(token, browserHeaders, sameSite)
  for (const path of LARGE) api.use(path, compress())
  api.use('/v1/sessions/:id/*', forwardToPeers(hub))
  addOverviewRoutes(api, hub, overview)
  addSessionRoutes(api, hub)
  addActionList(api)
  addCallerRoutes(api, hub)
  addPushRoutes(api, new Push(overview, token))

  api.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' })
  api.doc31('/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Rille gateway', version: RILLE_VERSION },
    security: [{ token: [] }],
  })
  addPages(api)
  refuseTheRest(api)
  return api
}
