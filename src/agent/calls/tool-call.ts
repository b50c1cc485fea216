import { instructionsUnder } from '../../context/discover.ts'
import { instructionBlocks } from '../../context/system-prompt.ts'
import { lazy, randomId } from '../../core/async.ts'
import { pathsOf } from '../../core/effects.ts'
import { describeStop, messageOf } from '../../core/errors.ts'
import { Masker, masked } from '../../core/masking.ts'
import { didYouMean } from '../../core/text.ts'
import type { Args, SeenFile, ToolCall, ToolMessage, ToolOutput } from '../../core/types.ts'
import { maySearch } from '../../policy/paths.ts'
import { type Call, mayWrite } from '../../policy/policy.ts'
import type { Execution } from '../../policy/verdict.ts'
import { explainReadOnlyCommand } from '../../sandbox/hints.ts'
import { commandEnv } from '../../settings/settings.ts'
import { checkArguments } from '../../tools/arguments.ts'
import { repairArguments } from '../../tools/repair.ts'
import { MAX_RESULT_CHARS, pathOf, type Shell, type Tool, type ToolContext, withDetails } from '../../tools/tool.ts'
import { agentName, checkBudgets, Denied, denial, Halted, type Turn } from '../turn.ts'
import { authorize, policyFor } from './approval.ts'
import { watchDiagnostics } from './diagnostics.ts'
import { shortened } from './long-result.ts'
import { asBashOutput, isReviewed, maskedOutput, reviewOutput, withoutContext } from './result-handlers.ts'
import { RunningToolCall } from './running-call.ts'
import { scratchPathOf } from './scratch-path.ts'
import { findSecrets, refuseMasks } from './secrets.ts'
import { availableTools } from './toolbox.ts'
import { trackChanges } from './tracking.ts'
import { trimmedResultTool } from './trimmed-result.ts'

interface CallOptions {
  tools: readonly Tool[]
  seenDigest: ToolContext['seenDigest']
  onOutput(text: string): void
  /** Rules that hold for this call alone. */
  granted?: string[]
  /** Its arguments may go beyond the tool's schema. */
  isFromPatch?: boolean
}

/** A call that may run. */
export interface PreparedCall {
  /** The diff that it would make. Throws what the call would. */
  preview(): Promise<string | undefined>
  writes: string[]
  /**
   * Whatever goes wrong becomes its result.
   * @param diagnose gives what language servers say, if not of this call's changes alone
   */
  run(diagnose?: () => Promise<string>): Promise<CallResult>
}

export interface CallResult {
  message: ToolMessage
  seen?: SeenFile
  /** The paths that it read or wrote. */
  touched?: string[]
  answered?: true
}

/** What the `tool_call` handlers make of a call that they do not block. */
type Guarded = Pick<Call, 'args' | 'mustAsk'>

const MAX_DEPTH = 8

async function guard(turn: Turn, call: ToolCall): Promise<Guarded> {
  const { id, name, args } = call
  if (!turn.settings.hooks.has('tool_call', name)) return { args }
  const changed = await turn.settings.hooks
    .fire('tool_call', { id, name, args, agent: agentName(turn) }, turn)
    .catch((error) => {
      turn.signal.throwIfAborted()
      throw denial(turn, call, `Blocked, because a tool_call handler failed: ${messageOf(error)}`)
    })
  if (changed.block) throw denial(turn, call, `Blocked: ${changed.block}`)
  return { args: changed.args ?? args, mustAsk: changed.ask }
}

function findTool(tools: readonly Tool[], { name, invalid }: ToolCall): Tool {
  const tool = tools.find((candidate) => candidate.name === name)
  if (tool && !invalid) return tool
  if (invalid) throw new Error(`The call was not run: ${invalid}.`)
  const names = tools.map((candidate) => candidate.name)
  throw new Error(`There is no tool "${name}". The tools are: ${names.join(', ')}.${didYouMean(name, names)}`)
}

async function shellFor(turn: Turn, execution: Execution | undefined, command = ''): Promise<Shell> {
  if (execution?.kind === 'sandbox')
    return (await import('./confine.ts')).confinedShell(turn, command, { isReadOnly: execution.isReadOnly })
  return {
    env: commandEnv(turn.settings),
    // A rewritten command is safe only as bash reads it.
    program: execution ? undefined : turn.settings.options.shell,
    script: execution?.command,
    explain: execution?.isConfined ? explainReadOnlyCommand : undefined,
  }
}

function causeIn(error: unknown): ToolOutput['cause'] {
  if (error instanceof Denied) return 'refused'
  if (error instanceof Halted) return 'skipped'
  return error instanceof Error ? causeIn(error.cause) : undefined
}

const failure = ({ signal }: Turn, error: unknown): ToolOutput => ({
  text: signal.aborted ? describeStop(signal) : messageOf(error),
  is_error: true,
  cause: signal.aborted ? undefined : causeIn(error),
})

function resultOf(
  turn: Turn,
  { id, name }: ToolCall,
  output: ToolOutput,
  { ms, job, maxChars = MAX_RESULT_CHARS }: { ms?: number; job?: string; maxChars?: number } = {},
): CallResult {
  const { is_error = false, images, diff, seen, text: whole } = maskedOutput(output)
  const text = shortened(turn, whole, maxChars)
  const cause = is_error ? (output.cause ?? (turn.signal.aborted ? 'stopped' : undefined)) : undefined
  return { message: { role: 'tool', id, name, text, is_error, cause, images, diff, job, ms }, seen }
}

/** The arguments as the handlers leave them. Those see each under its proper name, so that no synonym gets past one. */
async function argumentsFor(turn: Turn, tool: Tool, asked: ToolCall, { isFromPatch }: CallOptions): Promise<Guarded> {
  const args = repairArguments(tool, asked.args)
  const guarded = tool.unguarded ? { args } : await guard(turn, { ...asked, args })
  return { ...guarded, args: checkArguments(tool, guarded.args, isFromPatch ? [] : Object.keys(args)) }
}

async function inPlainForm(turn: Turn, tool: Tool, args: Args): Promise<{ tool: Tool; args: Args }> {
  if (tool.name === 'read') return { tool: trimmedResultTool(turn, tool, args) ?? tool, args }
  if (tool.name !== 'edit' || !tool.synonyms) return { tool, args }
  return (await import('./several-edits.ts')).asOneEdit(turn, tool, args)
}

/** Handlers, the schema, then permissions. Throws why the call may not run. */
export async function prepareCall(parent: Turn, asked: ToolCall, options: CallOptions): Promise<PreparedCall> {
  findSecrets(parent.settings)
  const { write: onOutput } = new Masker(options.onOutput)
  const turn: Turn = {
    ...parent,
    depth: parent.depth + 1,
    call: asked.id,
    running: undefined,
    isReviewed: parent.isReviewed || isReviewed(parent, asked.name),
    onOutput,
  }
  const checkMayStart = (): void => {
    turn.signal.throwIfAborted()
    checkBudgets(turn, 'call')
  }
  checkMayStart()
  if (turn.depth > MAX_DEPTH) throw new Error(`Tool calls are nested more than ${MAX_DEPTH} deep.`)
  const { tool, args: plain } = await inPlainForm(turn, findTool(options.tools, asked), asked.args)
  const { cwd, jobs } = turn.agent
  const { args: given, mustAsk } = await argumentsFor(turn, tool, { ...asked, args: plain }, options)
  const { reads, writes } = tool.effects(given, cwd)
  const scratchPath = (reads ?? writes) && (await scratchPathOf(turn, pathOf(given, cwd)))
  const args = scratchPath ? { ...given, path: scratchPath } : given
  const input = tool.isInput?.(args)
    ? await (await import('./job-input.ts')).guardInput(turn, args, (args) =>
        guard(turn, { ...asked, name: 'bash', args }),
      )
    : undefined
  const effects = { ...tool.effects(args, cwd), ...input?.effects, ...(await tool.luaEffects?.(args, turn)) }
  const call = {
    ...withDetails({ ...asked, args }, [tool], cwd),
    effects,
    readOnly: tool.readOnly && !effects.writes && !input,
    mustAsk: mustAsk ?? input?.mustAsk,
  }
  refuseMasks(call)
  const running = new RunningToolCall(turn, call)
  const scope: Turn = { ...turn, running }
  const policy = lazy(() => policyFor(turn, options.granted))
  const context: ToolContext = {
    cwd,
    scope,
    jobs,
    jobsEndWithReply: !turn.agent.isMain || !(turn.agent.host.attended || turn.agent.host.keepsJobs()),
    shell: {},
    seenDigest: options.seenDigest,
    maySearch: (path) => maySearch(policy(), path),
    isReviewed: isReviewed(turn, tool.name) || (tool.name === 'job' && isReviewed(turn, 'bash')),
    asBashOutput: (command, text) => asBashOutput(turn, command, text),
    // A secret can be split between two pieces of live output, so with a handler that may redact, none is shown.
    onOutput: turn.isReviewed ? () => {} : onOutput,
  }
  const preview = async (): Promise<string | undefined> => {
    const diff = await tool.preview?.(args, context)
    return diff && masked(turn.isReviewed ? withoutContext(diff) : diff)
  }
  const execution = tool.unguarded ? undefined : await authorize(turn, { ...call, granted: options.granted, preview })

  const run: PreparedCall['run'] = async (shared) => {
    context.shell = await shellFor(turn, execution, effects.command)
    const isReadOnly = execution?.isReadOnly
    const isConfined = execution?.kind === 'sandbox' || input?.job.confinement !== undefined
    // What a confined job has planted is dealt with first, so that it does not pass for this call's work.
    const sandbox = mayWrite(call) && !isConfined && !isReadOnly ? turn.agent.sandbox : undefined
    await sandbox?.inspect()
    const readOnly = call.readOnly || isReadOnly || Boolean(scratchPath)
    const diagnose = shared ?? (await watchDiagnostics(turn, effects.writes))
    let recordChanges: (() => Promise<void>) | undefined = await trackChanges(
      turn,
      { ...call, readOnly },
      checkMayStart,
    )
    const stopTracking = async (): Promise<void> => {
      const record = recordChanges
      recordChanges = undefined
      await record?.()
    }
    try {
      const started = Date.now()
      const output = running.withAdditions(await tool.run(args, context).catch((error) => failure(turn, error)))
      const ms = Date.now() - started
      sandbox?.accept()
      // As after a command, what it did in git is carried out, and what it planted is set aside.
      if (input && isConfined)
        for (const note of (await turn.agent.sandbox?.inspect()) ?? []) output.text += `\n[${note}]`
      // The call itself may have refreshed a token.
      findSecrets(turn.settings)
      // A language server can take seconds, and what the user saves meanwhile is no part of the edit.
      const mayWait = effects.writes && turn.settings.languageServers.size > 0
      if (mayWait) await stopTracking()
      output.text += await diagnose()
      if (mayWait) recordChanges = await trackChanges(turn, { ...call, readOnly }, () => {})
      if (scratchPath) output.text = turn.agent.sandbox?.asSeenInside(output.text) ?? output.text
      // After the handlers, so that what a formatter does to the file counts as part of the edit.
      const reviewed = tool.unguarded ? output : await reviewOutput(turn, call, output)
      const final = (!tool.unguarded && (await turn.settings.hooks.afterCall?.(call, reviewed, turn))) || reviewed
      return {
        ...resultOf(turn, asked, final, { ms, job: output.unfinishedJob, maxChars: tool.maxChars }),
        touched: pathsOf(effects),
        answered: running.answered,
      }
    } finally {
      // Left open, it would take whatever the user saves later for this call's work.
      await running.end()
      await stopTracking()
    }
  }
  return {
    preview,
    writes: effects.writes ?? [],
    run: (shared) => run(shared).catch((error) => resultOf(turn, asked, failure(turn, error))),
  }
}

/** Runs a call if it may. Whatever goes wrong becomes its result. */
export function executeCall(turn: Turn, asked: ToolCall, options: CallOptions): Promise<CallResult> {
  const skipped = turn.signal.aborted && ({ cause: 'skipped' } as const)
  return prepareCall(turn, asked, options).then(
    ({ run }) => run(),
    (error) => resultOf(turn, asked, { ...failure(turn, error), ...skipped }),
  )
}

/** A call that Lua or the host makes, through the same handlers and permissions as the model's. */
export function callTool(turn: Turn, name: string, args: Args, granted?: string[]): Promise<CallResult> {
  const options = { tools: availableTools(turn), seenDigest: () => undefined, onOutput: turn.onOutput, granted }
  return executeCall(turn, { id: `call_${randomId()}`, name, args }, options)
}

/** Adds the instructions of the folders that a call touched, unless the history holds them already. */
export async function withLocalInstructions(
  { agent, context, settings }: Turn,
  { message, touched = [] }: CallResult,
): Promise<{ message: ToolMessage; instructions?: string[] }> {
  if (settings.bare) return { message }
  let { text } = message
  const added: string[] = []
  const isAttached = (path: string): boolean =>
    added.includes(path) || agent.conversation.attachedInstructions.includes(path)
  for (const path of touched) {
    const { instructions, warnings } = await instructionsUnder(context, path, isAttached)
    agent.host.warn(warnings)
    if (instructions.length > 0) text += `\n\n${instructionBlocks(instructions)}`
    added.push(...instructions.map(({ path }) => path))
  }
  return added.length > 0 ? { message: { ...message, text }, instructions: added } : { message }
}
