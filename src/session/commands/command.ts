import type { Scope } from '../../core/types.ts'
import type { Input } from '../../store/records.ts'
import type { Parts } from '../parts.ts'

/** What input is served with. */
export interface Services extends Parts {
  /** By name. */
  commands(): ReadonlyMap<string, Command>
}

export interface Invocation extends Services {
  input: Input
  /** What follows the command's name, with any piped text, trimmed. */
  text: string
  /** The same, untrimmed. */
  raw: string
  scope: Scope
}

export interface Command {
  name: string
  description: string
  hint?: string
  /** Whether it runs at once during a turn, instead of waiting in the queue. */
  immediate?: boolean | ((text: string) => boolean)
  /** It only makes what follows it wait for the turn's end. */
  postpones?: boolean
  complete?(text: string, scope: Scope): Promise<unknown>
  run(invocation: Invocation): unknown
}
