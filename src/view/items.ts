import type {
  Args,
  CallDetails,
  EventOf,
  Image,
  Lines,
  NoticeLevel,
  PluginWindow,
  Question,
  Queued,
  Summary,
  ToolMessage,
} from '../core/types.ts'

export type CallOutcome = 'done' | 'failed' | NonNullable<ToolMessage['cause']>

export interface CallItem {
  kind: 'call'
  /** The id that the model gave it. */
  callId: string
  name: string
  args: Args
  details: CallDetails
  /** `pending` until its turn comes, `asking` while the user is asked about it, and in the end its outcome. */
  state: 'pending' | 'asking' | 'running' | CallOutcome
  /** The end of its output, while it runs. */
  live: string
  result?: Pick<ToolMessage, 'text' | 'diff' | 'job' | 'ms'>
  /** What a renderer shows in place of its output. */
  lines?: Lines
  /** The items of the sub-agents that it started follow it. */
  hasAgents?: boolean
}

export interface AgentItem {
  kind: 'agent'
  /** The id that its events carry. */
  agentId: string
  /** Its kind and number, as `explore 2`. */
  name: string
  /** It waits for other agents, or for the user's answer. */
  waitsFor?: 'turn' | 'user'
  /** What it was asked to do. */
  task: string
  tokens: number
  /** How long it worked, once it has ended. */
  ms?: number
  error?: string
  status: 'running' | 'done' | 'failed' | 'refused' | 'stopped'
  transcript: Transcript
}

/** One thing to draw. Its id is the same in a live session and in its replay. */
export type Item = { id: string } & (
  | { kind: 'user' | 'host'; text: string; images?: Image[] }
  | { kind: 'shell'; callId?: string; title: string; output: string; isHidden: boolean; isError: boolean }
  | { kind: 'reply' | 'reasoning'; text: string; isStreaming: boolean }
  | { kind: 'notice'; level: NoticeLevel; text: string }
  /** Why a turn failed. */
  | { kind: 'failure'; turn: string; text: string }
  | { kind: 'report'; title: string; text: string }
  | CallItem
  | AgentItem
)

export type ItemOf<Kind extends Item['kind']> = Item & { kind: Kind }

/** What one agent has said and done. */
export interface Transcript {
  items: readonly Item[]
  /** How many messages it holds. Their items take their ids from this. */
  messages: number
  /** How many items it has had that no log keeps, such as a command's answer. */
  passing: number
  /** The items of the reply that is arriving. */
  streaming: readonly string[]
}

/** An item that was added, changed or removed, for a front end that cannot draw the whole list again. */
export interface Change {
  before?: Item
  after?: Item
  /** The text that a streaming item gained. */
  appended?: string
}

/** All that a front end shows of a session. */
export interface View extends Transcript {
  session?: Summary
  progress: string | null
  questions: readonly Question[]
  widgets: readonly EventOf<'widget'>[]
  windows: readonly PluginWindow[]
  queue: readonly Queued[]
  /** The queue waits for the user's word. */
  isHeld: boolean
  /** What the latest events did to the items. */
  changes: readonly Change[]
}

export const outcomeOf = ({ is_error, cause }: ToolMessage): CallOutcome => (is_error ? (cause ?? 'failed') : 'done')

export const hasEnded = ({ state }: CallItem): boolean => !['pending', 'asking', 'running'].includes(state)

/** What a call that has ended badly said. */
export const errorOf = ({ state, result }: CallItem): string | undefined =>
  state === 'done' ? undefined : result?.text

/** A call's time that is shorter than this is not worth the eye's while. */
export const NOTABLE_MS = 500
