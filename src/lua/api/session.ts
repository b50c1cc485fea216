import type { Signature } from '../host.ts'
import { type Declaration, declare } from './declare.ts'
import * as t from './types.ts'

/** `agent.session.NAME` for each of the session's actions. One that has no result returns true. */
export const sessionFunctions = (actions: Record<string, Signature>): Declaration[] =>
  Object.entries(actions).map(([name, { doc, params, returns }]) =>
    declare({
      name: `session.${name}`,
      doc,
      example: '',
      params: { args: t.argsOf(name, params) },
      returns,
      when: 'live',
      waits: true,
      fallible: true,
      run: ({ host, scope }, { args = {} }) => host.call(name, args, scope),
    }),
  )
