// All that can be done to a session or asked of it. Lua's `agent.session`, keys, routes, the SDKs and the reference come from here.
import type { Args, Scope } from '../../core/types.ts'
import type { Checked } from '../../lua/api/types.ts'
import { type Parts, partsFor } from '../parts.ts'
import type { Action } from './action.ts'
import { CONVERSATION } from './conversation.ts'
import { INSPECTION } from './inspection.ts'
import { SESSIONS } from './sessions.ts'
import { SETUP } from './setup.ts'
import { WORK } from './work.ts'

const TABLE = { ...SESSIONS, ...CONVERSATION, ...WORK, ...SETUP, ...INSPECTION }

export type ActionName = keyof typeof TABLE
export type ArgsOf<Name extends ActionName> = Checked<(typeof TABLE)[Name]['params']>
export type ResultOf<Name extends ActionName> = Awaited<ReturnType<(typeof TABLE)[Name]['run']>>

export const ACTIONS = TABLE as Record<ActionName, Action>

/** @param args as the action's `params` have checked them */
export async function runAction(parts: Parts, name: ActionName, args: Args, caller: Scope): Promise<unknown> {
  const { isQueued, run } = ACTIONS[name]
  const work = async (scope: Scope): Promise<unknown> => run({ ...partsFor(parts, scope), scope }, args)
  return isQueued ? parts.queue.exclusively(name, caller, work) : work(caller)
}
