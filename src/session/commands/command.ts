import type { Call } from '../actions/action.ts'

/** What a command that is not written in Lua runs with. */
export interface Invocation extends Call {
  /** What follows the command's name, with any piped text, trimmed. */
  text: string
  /** The same, untrimmed. */
  raw: string
}
