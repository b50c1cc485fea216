import type { Input } from '../../core/types.ts'
import type { Call } from '../actions/action.ts'

/** What a command that is not written in Lua runs with. */
export interface Invocation extends Call {
  input: Input
  /** What follows the command's name, with any piped text, trimmed. */
  text: string
  /** The same, untrimmed. */
  raw: string
}
