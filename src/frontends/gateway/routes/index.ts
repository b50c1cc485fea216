import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { addActionRoutes } from './actions.ts'
import { addInputRoutes } from './input.ts'
import { addReviewRoutes } from './review.ts'
import { addRecordRoutes } from './sessions.ts'

/** The routes about one session, which the Rille that has it open serves. */
export function addSessionRoutes(api: Api, hub: Hub): void {
  addRecordRoutes(api, hub)
  addInputRoutes(api, hub)
  addReviewRoutes(api, hub)
  addActionRoutes(api, hub)
}
