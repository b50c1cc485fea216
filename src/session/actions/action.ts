import type { Scope } from '../../core/types.ts'
import type { Checked, Shape, Type } from '../../lua/api/types.ts'
import type { Signature } from '../../lua/host.ts'
import type { Parts } from '../parts.ts'

/** What an action runs with: the session's parts, and the scope of whoever called it. */
export interface Call extends Parts {
  scope: Scope
}

/** What a command that is not written in Lua runs with. `text` is `raw`, all that follows its name, trimmed. */
export type Invocation = Call & { text: string; raw: string }

export interface Action<Params extends Shape = Shape, Result = unknown> extends Signature {
  params: Params
  returns?: Type<Result>
  /** Gives it a button in the Companion's menu, which calls it with no arguments. */
  button?: string
  /** Throws a UsageError to refuse. */
  run(call: Call, args: Checked<Params>): NoInfer<Result> | Promise<NoInfer<Result>>
}

export const action = <Params extends Shape, Result = void>(declared: Action<Params, Result>): Action<Params, Result> =>
  declared
