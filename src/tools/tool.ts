import type { Confinement, Effects } from '../core/effects.ts'
import { plainDetails } from '../core/messages.ts'
import type { Args, CallDetails, Scope, ToolCall, ToolOutput } from '../core/types.ts'
import type { Callback } from '../settings/callback.ts'
import type { ToolSpec } from '../settings/settings.ts'
import { asNamedOnDisk } from '../system/files.ts'
import { resolvePath } from '../system/paths.ts'
import type { Jobs } from './jobs.ts'
import { type Repairable, repairArguments } from './repair.ts'
import type { ShellOptions } from './shell.ts'

export interface Shell extends Pick<ShellOptions, 'launch' | 'env' | 'program'> {
  confinement?: Confinement
  /** What to run in place of the command as it was written. */
  script?: string
  /** A line for the model, if the output of a command shows that it was kept from something. */
  explain?(output: string, ok: boolean): string | undefined
}

export interface ToolContext {
  cwd: string
  scope: Scope
  jobs: Jobs
  /** Nothing follows the agent's final reply, and its jobs end then. */
  jobsEndWithReply: boolean
  /** The digest of a file as the model last saw it, if it has. */
  seenDigest(path: string): string | undefined
  /** False for a file that a rule keeps out of search results. */
  maySearch(path: string): boolean
  /** How the policy has the call's command run. */
  shell: Shell
  /** Whether a `tool_result` handler will see what the call puts out. */
  isReviewed: boolean
  /** A command's output, once the `tool_result` handlers have seen it as that of `bash`. */
  asBashOutput(command: string, text: string): Promise<string>
  /** Shows output while the tool is still running. */
  onOutput(text: string): void
}

export interface Tool extends ToolSpec, Repairable {
  /** It changes nothing, so it runs in read-only mode and beside other such calls. */
  readOnly: boolean
  /** Whether this call types into a job, which makes it an exception to `readOnly`. */
  isInput?(args: Args): boolean
  /** No handler, rule or mode has a say in its calls. */
  unguarded?: boolean
  /** It only hands work to a sub-agent. */
  delegates?: boolean
  /** No sub-agent is offered it. */
  isForMainOnly?: boolean
  /** The most text of its result that is sent, if that is less than usual. */
  maxChars?: number
  effects(args: Args, cwd: string): Effects
  /** What its Lua says that the call would do, on top of `effects`. */
  luaEffects?: Callback<Args, Effects>
  /** How a call is shown. The arguments may not have passed the schema. */
  describe?(args: Args, cwd: string): CallDetails
  /** The diff that the call would make. Throws what the call would. */
  preview?(args: Args, context: ToolContext): Promise<string>
  run(args: Args, context: ToolContext): Promise<ToolOutput>
}

/** The most text that one result carries to the model. */
export const MAX_RESULT_CHARS = 50_000

/** The same, for a command's output. */
export const MAX_OUTPUT_CHARS = 30_000

/** The absolute path that a reading or writing call is about. */
export const pathOf = (args: Args, cwd: string): string => resolvePath(cwd, String(args.path ?? '.'))

/** As `pathOf`, for a file that should be there already. */
export const existingPathOf = (args: Args, cwd: string): string => asNamedOnDisk(pathOf(args, cwd))

export const objectSchema = (required: Args, optional: Args = {}): Args => ({
  type: 'object',
  properties: { ...required, ...optional },
  required: Object.keys(required),
})

export const noEffects = (): Effects => ({})

/** The call, with the details that its tool supplies for every front end. */
export function withDetails(call: ToolCall, tools: readonly Tool[], cwd: string): ToolCall {
  const tool = tools.find(({ name }) => name === call.name)
  return { ...call, details: tool?.describe?.(repairArguments(tool, call.args), cwd) ?? plainDetails(call.args) }
}
