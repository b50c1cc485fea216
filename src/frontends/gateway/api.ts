// What every server of the routes has in common: the token, the bound on bodies, and the form of a refusal.
import type { HttpBindings } from '@hono/node-server'
import { OpenAPIHono } from '@hono/zod-openapi'
import type { MiddlewareHandler } from 'hono'
import { HTTPException } from 'hono/http-exception'
import type { ZodError } from 'zod'
import { UsageError } from '../../core/errors.ts'
import { bearer, boundedBody } from './guards.ts'
import { Refusal } from './refusal.ts'

export interface Env {
  Bindings: HttpBindings
}

export type Api = OpenAPIHono<Env>

function refuseInvalid({ issues: [issue] }: ZodError): never {
  const path = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : issue?.path
  throw new Refusal(400, issue?.message ?? 'it is not valid', path?.join('.') || 'body')
}

function asRefusal(error: Error): Refusal | undefined {
  if (error instanceof Refusal) return error
  if (error instanceof UsageError) return new Refusal(409, error.message)
  if (!(error instanceof HTTPException)) return undefined
  return error.status === 415
    ? new Refusal(415, 'it must be application/json', 'Content-Type')
    : new Refusal(400, 'it is not valid JSON', 'body')
}

/** @param first what comes before even the token is looked at */
export function createApi(token: string, ...first: MiddlewareHandler[]): Api {
  const api: Api = new OpenAPIHono({
    defaultHook: (result) => (result.success ? undefined : refuseInvalid(result.error)),
  })
  api.onError((error, c) => {
    const refusal = asRefusal(error)
    return c.json({ error: { message: (refusal ?? error).message, field: refusal?.field } }, refusal?.status ?? 500)
  })
  for (const handler of first) api.use(handler)
  api.use('/v1/*', bearer(token), boundedBody, async (c, next) => {
    await next()
    c.header('cache-control', 'no-store')
  })
  return api
}
