// The routes of the viewer of changes.
import { z } from '@hono/zod-openapi'
import { type ChangeSet, type DiffScope, digestOf, type FileDiff } from '../../../changes/review/diff.ts'
import { hunksOf, remarksOn } from '../../../changes/review/patch.ts'
import { changesIn } from '../../../changes/review/scopes.ts'
import { DIFF_SCOPES } from '../../../core/enums.ts'
import { causeOf, messageOf } from '../../../core/errors.ts'
import { shownDiff } from '../../../core/schemas.ts'
import type { ShownDiff } from '../../../core/types.ts'
import { inspectCheckout } from '../../../project/checkout.ts'
import { statOf } from '../../../system/files.ts'
import type { Api } from '../api.ts'
import type { Hub } from '../hub.ts'
import { Refusal } from '../refusal.ts'
import { body, failure, json, sessionRoute } from './parts.ts'

const scope = z.enum(DIFF_SCOPES).optional().describe('As for /diff. Default: session.')

const changes = z
  .object({
    files: z.array(shownDiff),
    ignored: z.number().int().describe('How many files were left out because git ignores them.'),
  })
  .meta({ id: 'Changes' })

const getChanges = sessionRoute('get', '/changes', {
  operationId: 'getChanges',
  summary: 'What /diff shows',
  query: z.object({ scope }),
  responses: { 200: json('The changes.', changes), 400: json('The scope is unknown.', failure) },
})

const revert = sessionRoute('post', '/reverts', {
  operationId: 'revert',
  summary: 'Take back one hunk or one file. /undo brings it back.',
  body: body({
    scope,
    digest: z.string().describe("The file's, from the changes in that scope."),
    hunk: z.number().int().min(0).optional().describe('How many hunks come before it. Default: the whole file.'),
  }),
  responses: {
    200: json('The changes that are left.', changes),
    409: json('The file has changed since, or the session cannot be opened.', failure),
  },
})

function shown({ files, ignored }: ChangeSet): { files: ShownDiff[]; ignored: number } {
  const show = (file: FileDiff): ShownDiff => {
    const { path, status, from } = file
    return { path, status, from, diff: hunksOf(file), remarks: remarksOn(file), digest: digestOf(file) }
  }
  return { files: files.map(show), ignored }
}

/** A closed session stays closed. */
async function read(hub: Hub, id: string, scope: DiffScope, signal: AbortSignal): Promise<ChangeSet> {
  const { cwd } = hub.summary(id)
  const open = hub.ifOpen(id)
  if (open && scope !== 'git' && !open.settings.options.checkpoints)
    throw new Refusal(409, 'Checkpoints are off, so Rille knows only what is uncommitted.')
  if (open) return open.changes(scope, signal)
  if (!statOf(cwd)?.isDirectory()) throw new Refusal(409, `${cwd} is gone, so its files cannot be compared.`)
  return changesIn({ log: hub.state(id), checkout: await inspectCheckout(cwd), isClosed: true }, scope, signal)
}

export function addReviewRoutes(api: Api, hub: Hub): void {
  api.openapi(getChanges, async (c) => {
    const { scope = 'session' } = c.req.valid('query')
    return c.json(shown(await read(hub, c.req.param('id'), scope, c.req.raw.signal)), 200)
  })

  api.openapi(revert, async (c) => {
    const { scope = 'session', digest, hunk } = c.req.valid('json')
    const session = await hub.wake(c.req.param('id'), { forPerson: true })
    const { signal } = c.req.raw
    await session.call('revert', { scope, digest, hunk }).catch((error) => {
      throw error instanceof RangeError ? new Refusal(400, error.message, 'hunk') : new Refusal(409, messageOf(error))
    })
    const left = await session.changes(scope, signal).catch((error) => {
      throw new Error(`It was reverted, but the changes that are left cannot be listed: ${causeOf(error)}.`)
    })
    return c.json(shown(left), 200)
  })
}
