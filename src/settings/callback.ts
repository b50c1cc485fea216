import type { Scope } from '../core/types.ts'

/** A Lua function, as the host calls it. */
export type Callback<In, Out = unknown> = (input: In, scope: Scope) => Promise<Out>

/** A callback with a name for errors, which starts a sentence and gives its file and line. */
export interface NamedCallback<In, Out> {
  name: string
  call: Callback<In, Out>
}
