import type { ClientErrorStatusCode } from 'hono/utils/http-status'

/** A request that is turned down, with the field at fault if there is one. */
export class Refusal extends Error {
  constructor(
    readonly status: ClientErrorStatusCode | 503,
    problem: string,
    readonly field?: string,
  ) {
    super(field ? `${field}: ${problem}` : problem)
  }
}
