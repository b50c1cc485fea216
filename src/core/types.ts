import type * as z from 'zod'
import type { MODES, STOP_REASONS } from './enums.ts'
import type * as schemas from './schemas.ts'

export type Mode = (typeof MODES)[number]
export type StopReason = (typeof STOP_REASONS)[number]
export type Usage = z.infer<typeof schemas.usage>
export type Goal = z.infer<typeof schemas.goal>
export type Image = z.infer<typeof schemas.image>
/** Something that the model is told along with a message, in its `notices`. The event `notice` is for people. */
export type Reminder = z.infer<typeof schemas.notice>
export type Part = z.infer<typeof schemas.part>
export type CallDetails = z.infer<typeof schemas.callDetails>
export type ToolCall = z.infer<typeof schemas.toolCall>
export type UserMessage = z.infer<typeof schemas.userMessage>
export type AssistantMessage = z.infer<typeof schemas.assistantMessage>
export type ToolMessage = z.infer<typeof schemas.toolMessage>
export type Message = z.infer<typeof schemas.message>
export type Summary = z.infer<typeof schemas.summary>
export type Lines = z.infer<typeof schemas.lines>
export type PluginWindow = z.infer<typeof schemas.pluginWindow>
export type Question = z.infer<typeof schemas.question>
export type Answer = z.infer<typeof schemas.answer> & Pick<Scope, 'atClient'>
export type Suggestion = z.infer<typeof schemas.suggestion>
export type ShownDiff = z.infer<typeof schemas.shownDiff>
export type Queued = z.infer<typeof schemas.queued>
export type ChangedFile = z.infer<typeof schemas.changedFile>
export type DeniedCall = z.infer<typeof schemas.deniedCall>
export type AgentEvent = z.infer<typeof schemas.agentEvent>
export type SessionEvent = z.infer<typeof schemas.sessionEvent>

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>
export type Emit = (event: SessionEvent) => void
/** The events besides messages that a session's log keeps. */
export type LoggedEvent = EventOf<'notice' | 'retry' | 'turn.end'>
export type NoticeLevel = EventOf<'notice'>['level']
export type Args = Record<string, unknown>

/** Each item takes the place of a draft's text from `start` on. */
export type Completions = { start: number; items: Suggestion[] }

export type Choice = NonNullable<Question['options']>[number]

export interface Asked extends Omit<Question, 'id' | 'has_preview'> {
  /** What to show beside the option of this value. */
  preview?(value: string): Promise<Lines | undefined>
  /** The options that match what is typed by more than their labels show. */
  search?(text: string, signal: AbortSignal): Promise<Choice[]>
}

/** Puts a question to the user. With nobody there, the answer's value is null. */
export type Ask = (question: Asked, signal: AbortSignal) => Promise<Answer>

export interface Warning {
  path: string
  message: string
}

/** What was typed or sent, before anything is made of it. */
export interface Input {
  text: string
  /** Send it as a message, whatever it starts with. */
  literal?: boolean
  /** Piped text that goes with it, and is never read as a command. */
  attachment?: string
  images?: Image[]
  /** A JSON Schema that this turn's final reply has to fit. */
  schema?: Args
  /** Names the editor of the person who wrote it, if that is not the front end's own. */
  client?: string
  /** It reached a chat through the gateway, perhaps from a program that names no `client`. */
  remote?: boolean
  /** Nobody typed it: it comes from Lua, a key or a button. So it is never handed back. */
  generated?: boolean
}

/** How the work for a piece of input ended. */
export type Outcome = Pick<EventOf<'turn.end'>, 'status' | 'error' | 'stop_reason'>

/** What a piece of work inherits from whatever started it. */
export interface Scope {
  signal: AbortSignal
  /** How many sub-agents and Lua tool calls deep it runs. */
  depth: number
  /** What ends the tasks that Lua spawns here, if not `signal`. */
  taskSignal?: AbortSignal
  /** The id of the input that it is for, if that runs beside the turn. */
  beside?: string
  /** The command, key or button that it is part of. */
  command?: Input
  /** Whether the latest answer or key that it was given came through the gateway, and not from the chat's terminal. */
  atClient?: boolean
  /** The session does not wait for it, so it may itself wait in the session's queue. */
  mayQueue?: boolean
}

export interface ToolOutput {
  /** The command goes on as this job, so the reply's later calls cannot count on its result. */
  unfinishedJob?: string
  text: string
  is_error?: boolean
  cause?: ToolMessage['cause']
  images?: Image[]
  diff?: string
  seen?: SeenFile
}

/** The content of a file as the model last knew it. */
export interface SeenFile {
  path: string
  digest: string
}
