/** How a sandbox holds a command. */
export type Confinement = 'sandbox' | 'read-only'

/** What a call would do, as its tool declares it. The policy and the checkpoints go by this. */
export interface Effects {
  /** Absolute paths of files or folders. */
  reads?: string[]
  writes?: string[]
  /** A shell command line, and whether it asks to run outside the sandbox. */
  command?: string
  unconfined?: boolean
  /** The folder that the command runs in, if the call names one. */
  cwd?: string
  /** The command is input to a job's terminal, which was started like this. */
  typedInto?: { confinement?: Confinement; cwd: string }
  /** As `hostName` gives them. */
  hosts?: string[]
  /** The private address that its one host has turned out to have, in the same form. */
  privateAddress?: string
  /** What the built-in tool of the same name would do with these arguments. */
  replaces?: Effects
  /** It runs code that may do more than it says: the user's own Lua, or an MCP server. */
  undeclared?: 'configured' | 'external'
}

export const pathsOf = ({ reads = [], writes = [] }: Effects): string[] => [...new Set([...writes, ...reads])]
