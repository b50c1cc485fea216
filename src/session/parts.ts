import type { LiveConfig } from '../config/live-config.ts'
import type { FrontEnd, SessionOptions } from '../config/options.ts'
import type { Watchdog } from '../config/watchdog.ts'
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import type { Questions } from '../events/questions.ts'
import type { Goals } from '../goals/goals.ts'
import type { LanguageServers } from '../lsp/servers.ts'
import { isAtClient } from '../lua/whereabouts.ts'
import type { StatusText } from '../settings/settings.ts'
import type { McpServers } from '../tools/mcp/servers.ts'
import type { Agents } from './agents.ts'
import type { Drawing } from './drawing/drawing.ts'
import type { Queue } from './input/queue.ts'
import type { Tasks } from './tasks.ts'
import type { Workspace } from './workspace.ts'

/** What a session is made of. */
export interface Parts {
  readonly options: SessionOptions
  readonly frontEnd: FrontEnd
  readonly events: Events
  readonly questions: Questions
  readonly workspace: Workspace
  readonly config: LiveConfig
  readonly mcp: McpServers
  readonly lsp: LanguageServers
  readonly goals: Goals
  readonly agents: Agents
  readonly queue: Queue
  readonly tasks: Tasks
  readonly watchdog: Watchdog
  readonly drawing: Drawing
  /** Pieces of the footer that Lua set after loading. */
  readonly statuses: Map<string, StatusText>
}

/** Whoever gives a command at a client is not at the terminal, so nothing may open there. */
export const partsFor = (parts: Parts, scope: Scope): Parts =>
  isAtClient(scope) ? { ...parts, frontEnd: { ...parts.frontEnd, screen: undefined } } : parts
