import type { Review } from '../changes/review/diff.ts'
import type { Mode } from '../core/types.ts'
import type { UserConfig } from '../lua/config.ts'
import type { EditorAccess } from '../settings/editor.ts'
import type { Command, LuaTool, McpServer, Reasoning } from '../settings/settings.ts'
import type { TerminalAccess } from '../settings/terminal.ts'
import type { Choices } from '../store/records.ts'
import type { HandOver } from '../system/process.ts'
import type { Caps } from './caps.ts'

export type { UserConfig }

/** How a session is started. The names follow the command line's flags. */
export interface SessionOptions {
  cwd: string
  /** Real paths. */
  addDirs?: string[]
  model?: string
  baseUrl?: string
  /** For `rille test`: the server that stands in for every provider, each below its name. */
  scriptedAt?: string
  mode?: Mode
  reasoning?: Reasoning
  /** What a client chose when the session was last open. It outranks the flags. */
  chosen?: Choices
  trust?: boolean
  trustImports?: boolean
  /** What is loaded after the defaults, in this order. Without it, the user's own config and the repository's. */
  config?: { own: boolean; named: UserConfig[]; repository: boolean }
  /** No saved setting is used, and no context is looked for. */
  bare?: boolean
  /** The only tools that a model is offered. `*` is any text. */
  tools?: string[]
  allow?: string[]
  deny?: string[]
  appendedPrompt?: string
  caps?: Caps
  keepJobs?: boolean
  continue?: boolean
  resume?: string
  fork?: boolean
  worktree?: string
  /** Set if `cwd` is in a worktree that was made for this session: the checkout that it comes from, and what it lacks. */
  worktreeOf?: { root: string; warnings: string[] }
  /** Has this Rille start again once it has closed, on a saved session that works in another folder. */
  reopen?(id: string): Promise<void>
  /** It only serves `rille worktrees`, which no config can replace, and need not name the leftover ones. */
  isForWorktrees?: boolean
  /** An editor's, to run beside those of the config. */
  mcpServers?: McpServer[]
  /** A client's functions, to offer beside the tools of the config. */
  ownTools?: LuaTool[]
}

export interface Screen {
  handOver: HandOver
  /** Opens the viewer of changes, and resolves once it shows. */
  review(review: Review): Promise<void>
  /** Shows words or a QR code on this screen alone. No client is sent them. */
  showHere(text: string): void
  editor(): EditorAccess
  copy(text: string): void
  terminal(): TerminalAccess
  isAttached(): boolean
  /** Shows another session's chat in this terminal, until the user leaves that. */
  attachTo(id: string): Promise<void>
  detach(): void
  quit(): void
}

/** What a front end can do for the session. */
export interface FrontEnd {
  /** Someone can answer questions. */
  attended: boolean
  /** It shows widgets, windows and what renderers draw. */
  draws?: boolean
  /** That someone is a person, whom the model may ask too. */
  interactive?: boolean
  /** The chat. It has an editor to hand text back to, and opens even when the config is broken. */
  screen?: Screen
  /** It starts with no terminal, so the start asks nothing, and fails on a broken config. */
  inBackground?: boolean
  /** Prints what need not be text, such as a patch. */
  printBytes?(bytes: Buffer): void
  /** Its own, beside the session's. */
  commands?: Command[]
  /** Clients know the session by its id, so commands may not switch it for another. */
  keepsId?: boolean
}
