// The session log's format. docs/session-format.md describes it.

import type { Goal, Input, LoggedEvent, Message, Reminder, SeenFile, Usage } from '../core/types.ts'
import type { CheckoutLocation, Identity, Project } from '../project/identity.ts'
import type { Moves } from '../sandbox/git/moves.ts'
import type { Options } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'

export const LOG_VERSION = 3

export const MAIN_AGENT = 'main'

/** Where a session was worked on. The two ids follow a folder through a move. */
export interface Location extends CheckoutLocation, Identity {
  checkoutId: string
  repositoryId: string
}

/**
 * What is at a path: `MODE BLOB` for a file or a link, `MODE` for a folder, `MODE REASON:STAMP` for what could not be
 * kept, or null for nothing. The mode is in octal.
 */
export type Version = string | null

export interface FileChange {
  /** Relative to the checkout's root when inside it. */
  path: string
  before: Version
  after: Version
  /** It is older than the change, and came from a place that was not watched. */
  moved_in?: true
}

/** Files are being watched from this snapshot on. */
export interface Watch {
  type: 'watch'
  watch: string
  root: string
  snapshot?: string
}

/** Unknown is whatever Rille saw change and cannot vouch for, as when only a job was running. It may be the user. */
export type Author = 'tool' | 'command' | 'unknown'

/** What was changed in the git repository at this path. */
export type GitChange = Moves & { path: string }

export interface Changes {
  type: 'changes'
  author: Author
  root: string
  files: FileChange[]
  /** The watch that this finishes. */
  watch?: string
  /** What may have changed unseen. */
  unwatched?: string[]
  /** The repositories whose HEAD moved. */
  heads?: { path: string; before: string; after: string }[]
  /** The repositories whose stashes changed, with the commits that they had stashed. */
  stashes?: { path: string; before: string[] }[]
  /** What confined commands did in git. */
  git?: GitChange[]
  /** The first release's git store that holds the blobs. */
  store?: string
}

/** A path's entries in git's index, each as `MODE OBJECT STAGE`. */
export interface IndexChange {
  path: string
  before: string[]
  after: string[]
}

/** A turn by the id of its first entry, or a revert by its own id. */
export type Target = number | string

/** What the user had Rille do to files. It belongs to no turn. */
export interface Restore {
  restore: string
  by: 'revert' | 'undo' | 'redo' | 'rewind'
  /** What an undo or a redo is about, or the entry to whose time a rewind goes. */
  of?: Target
  /** It took back or brought back only files, and left the conversation as it was. */
  only?: true
  /** What people know a revert by. */
  text?: string
  root: string
  files: FileChange[]
  index?: IndexChange[]
  git?: GitChange[]
}

export interface Choices {
  model?: string
  options?: Partial<Options>
}

interface Header {
  type: 'session'
  version: number
  id: string
  site: Location
  forked_from?: string
}

/** What a request starts with, besides its messages. The last two are checksums. */
export interface Prefix {
  model: string
  reasoning: string
  system: number
  tools: number
}

export const REBUILD_CAUSES = [
  'compaction',
  'trim',
  'undo',
  'model',
  'reasoning',
  'context',
  'tools',
  'handler',
  'expired',
] as const

/** Why a request could not be read from the provider's cache. */
export type RebuildCause = (typeof REBUILD_CAUSES)[number]

/** What a message has shown the model. Its text cannot say that, since a file or a tool may have written any of it. */
export interface Carried {
  seen?: SeenFile
  /** The paths of the instruction files that Rille attached to it. */
  instructions?: string[]
  /** Its tool asked the user something, so it may hold their words. */
  answered?: true
}

/** One request's cost. */
export interface UsageRecord {
  type: 'usage'
  usage: Usage
  model?: string
  /** Set for a step of that agent's conversation. */
  agent?: string
  /** What it was, if no step. */
  purpose?: 'summary' | 'ask' | 'warm'
  /** It was no step, but kept that agent's conversation in the provider's cache. */
  refreshed?: string
  prefix?: Prefix
  rebuilt?: RebuildCause
  /** About how many more tokens it would have had without trimming. */
  trimmed?: number
}

/** What a conversation is made of, and /undo takes back. */
export type EntryBody =
  | { type: 'turn'; text: string }
  | ({ type: 'message'; message: Message } & Carried)
  | ({ type: 'seen' } & SeenFile)
  | Watch
  | Changes
  | { type: 'compaction'; text: string; kept: number; notices?: Reminder[] }
  /** From here on, the model gets these lines in place of the results that they name. */
  | { type: 'trim'; cause: RebuildCause; results: { of: number; text: string }[] }
  | { type: 'spawn'; child: string; name?: string; task?: string; call?: string; background?: boolean }
  | { type: 'event'; event: LoggedEvent }

/** A node of the log's tree. */
export type Entry = EntryBody & {
  id: number
  parent: number | null
  agent: string
  /** The entry that this repeats, when /redo has to put a turn after something newer. */
  copy_of?: number
}

/** What belongs to the whole session, whichever entry is the head. */
export type SessionRecord =
  | Header
  /** With `only`, the files of that turn or revert were taken back, and the head stays. */
  | { type: 'undo'; head: number | null; only?: Target }
  | { type: 'redo'; head: number | null }
  /** `restore` is what it did to files, or the first of its tries. */
  | { type: 'rewind'; head: number | null; restore?: string }
  /** What is about to be done, so that it can be found out after a crash how far that got. */
  | ({ type: 'restoring' } & Restore)
  | ({ type: 'restored'; cut_short?: true } & Restore)
  | { type: 'site'; site: Location }
  | { type: 'name'; name: string }
  | UsageRecord
  | { type: 'goal'; goal: Goal }
  | { type: 'state'; key: string; value?: unknown }
  | ({ type: 'choices' } & Choices)
  | { type: 'queued'; turn: string; input: Input }
  | { type: 'dequeued'; turn: string }

export type LogRecord = SessionRecord | Entry

const ENTRY_TYPES = new Set(['turn', 'message', 'seen', 'watch', 'changes', 'compaction', 'trim', 'spawn', 'event'])

export const isEntry = (record: { type: string }): record is Entry => ENTRY_TYPES.has(record.type)

export type Stamped = LogRecord & { at: string }

/** The birth time tells a folder from a later one that was given the same inode. */
function folderId(path: string): string {
  const stats = statOf(path)
  return stats ? `${stats.ino}-${Math.floor(stats.birthtimeMs)}` : path
}

export function locationOf({ name, source, cwd, root, mainRoot, remotes }: Project): Location {
  return { name, source, cwd, root, mainRoot, remotes, checkoutId: folderId(root), repositoryId: folderId(mainRoot) }
}
