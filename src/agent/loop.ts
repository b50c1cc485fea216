// From a user's message to the final reply, for any agent.
import { eitherSignal, sharedController } from '../core/async.ts'
import { BadReply } from '../core/errors.ts'
import { failedResult } from '../core/messages.ts'
import { tagged } from '../core/text.ts'
import type { Args, AssistantMessage, Message, SeenFile, ToolCall, ToolMessage, UserMessage } from '../core/types.ts'
import type { Carried } from '../store/records.ts'
import { type Tool, withDetails } from '../tools/tool.ts'
import { callableTools, unwrapCall } from './calls/catalog.ts'
import type { CallResult } from './calls/tool-call.ts'
import { compactAfterOverflow, compactIfNearlyFull, trimIfDue } from './context-window.ts'
import { BackgroundTasks } from './delegate/background.ts'
import { withReminders } from './reminders.ts'
import { RepetitionGuard } from './repetition.ts'
import { askModel, nextPrompt } from './request.ts'
import { agentName, checkBudgets, fire, fireForMain, type Turn } from './turn.ts'
import { awaitUnfinishedJobs } from './unfinished-jobs.ts'

const MAX_CONTINUES = 5
/** Replies in a row that call no tool, yet say that the turn goes on. */
const MAX_OPEN_REPLIES = 10

const CUT_OFF = {
  length: "The reply was cut off by the model's output limit.",
  filtered: "The reply was cut off by the provider's content filter.",
}

const structuredReply = () => import('./structured-reply.ts')

type Final = { reply: string; output?: unknown }

/** Gives the final reply, and with a schema, the value in it. */
export async function runTurn(begun: Turn, message: UserMessage, schema?: Args): Promise<Final> {
  const background = new BackgroundTasks(begun.agent, begun.signal)
  try {
    return await runSteps(await startTurn({ ...begun, background }, message, schema))
  } finally {
    begun.agent.warmer?.idle()
    await background.end()
  }
}

async function runSteps(turn: Turn): Promise<Final> {
  const { agent, goal, repetition, schema, signal } = turn
  let [continues, corrections, openReplies] = [0, 0, 0]
  for (;;) {
    // Steering
    checkBudgets(turn, 'request')
    await addSteering(turn)
    repetition?.throwIfStuck()
    repetition?.noteRequest()

    // The reply
    await trimIfDue(turn)
    await compactIfNearlyFull(turn)
    let prompt = nextPrompt(turn)
    const said = await askModel(turn, prompt).catch(async (error) => {
      await compactAfterOverflow(turn, error)
      prompt = nextPrompt(turn)
      return askModel(turn, prompt)
    })
    const tools = callableTools(prompt.tools)
    const calls = said.tool_calls?.map((call) => withDetails(unwrapCall(call, tools), tools, agent.cwd))
    const reply = calls ? { ...said, tool_calls: calls } : said
    if (reply.text || reply.cut_off !== 'stopped') await add(turn, reply)

    // Its tool calls
    if (calls) await runCalls(turn, calls, tools)
    signal.throwIfAborted()
    goal.noteStep()
    await fire(turn, 'step_end', { agent: agentName(turn), model: reply.model, usage: reply.usage })
    signal.throwIfAborted()
    openReplies = reply.provider_data?.continues ? openReplies + 1 : 0
    if (calls || (openReplies > 0 && openReplies < MAX_OPEN_REPLIES)) continue
    if (openReplies > 0)
      agent.notify(
        'warning',
        `The model asked to go on ${MAX_OPEN_REPLIES} times without calling a tool, which is the limit.`,
      )

    // The follow-up: from the user, from a background task, from a handler, or because the reply does not fit the schema
    if (await addSteering(turn)) {
      warnOfFault(turn, reply)
      continue
    }
    if (await awaitBackground(turn)) continue
    const text = (await awaitUnfinishedJobs(turn)) ?? (await beforeFinish(turn, reply, continues))
    if (text) {
      continues++
      checkBudgets(turn, 'request')
      await addUser(turn, { role: 'user', origin: 'host', text })
      continue
    }
    const { output, correction } = schema ? (await structuredReply()).checkReply(schema, reply.text, corrections++) : {}
    if (!correction) return { reply: reply.text, output }
    await addUser(turn, correction)
  }
}

/** Adds the first message, and gives the turn as the `turn_start` handlers leave it. */
async function startTurn(begun: Turn, message: UserMessage, schema?: Args): Promise<Turn> {
  const { agent } = begun
  agent.closeOpenCalls()
  const start = await fireForMain(begun, 'turn_start', { text: message.text, system_prompt: begun.systemPrompt })
  begun.signal.throwIfAborted()
  const repetition = begun.goal.isActive ? undefined : new RepetitionGuard(begun.repetition)
  const turn = { ...begun, repetition, schema, systemPrompt: start.system_prompt ?? begun.systemPrompt }
  const shown = message.shown ?? message.text
  // A goal's continuations belong to the turn that began it, and are undone with it.
  if (!message.origin) agent.record({ type: 'turn', text: shown })
  const context = start.context && tagged('context', {}, start.context)
  const first = context ? { ...message, text: `${message.text}\n\n${context}`, shown } : { ...message }
  if (schema) first.notices = [...(first.notices ?? []), (await structuredReply()).schemaReminder(schema)]
  await addUser(turn, first)
  return turn
}

async function add(turn: Turn, message: Message, carried?: Carried): Promise<void> {
  turn.agent.addMessage(message, carried)
  await fireForMain(turn, 'message', message)
}

const addUser = async (turn: Turn, message: UserMessage): Promise<void> => add(turn, await withReminders(turn, message))

/** Neighbouring calls that only read form one batch and run side by side, and so do those that delegate. Any other runs alone. */
function inBatches(calls: ToolCall[], tools: readonly Tool[]): ToolCall[][] {
  const companyOf = (call?: ToolCall): string | undefined => {
    const tool = tools.find(({ name }) => name === call?.name)
    return tool?.delegates ? 'delegates' : tool?.readOnly && !tool.isInput?.(call?.args ?? {}) ? 'reads' : undefined
  }
  const batches: ToolCall[][] = []
  for (const call of calls) {
    const last = batches.at(-1)
    if (last && companyOf(call) && companyOf(call) === companyOf(last[0])) last.push(call)
    else batches.push([call])
  }
  return batches
}

/** A step's last result, with all that the model has to be told before the next. */
function endOfStep(turn: Turn, result: ToolMessage, seen?: SeenFile): Promise<ToolMessage> {
  const reminder = turn.repetition?.endStep()
  return withReminders(turn, reminder ? { ...result, notices: [...(result.notices ?? []), reminder] } : result, seen)
}

const CHANGES_FILES = ['edit', 'write', 'apply_patch']

/** Why a call must not run after those of its reply that have: it was written on the belief that they would succeed. */
function whySkipped(
  { name, args }: ToolCall,
  tools: readonly Tool[],
  earlier: readonly CallResult[],
): string | undefined {
  const job = earlier.find(({ message }) => message.job)?.message.job
  if (job) return `an earlier command of this reply is still running, as job ${job}`
  const isCommand = name === 'bash' || tools.find((tool) => tool.name === name)?.isInput?.(args)
  const hasFailedEdit = earlier.some(({ message }) => message.is_error && CHANGES_FILES.includes(message.name))
  return isCommand && hasFailedEdit ? 'an earlier edit of this reply failed' : undefined
}

/** Gives every call a result, even after Stop or a spent budget, so that the history stays valid. */
async function runCalls(turn: Turn, calls: ToolCall[], tools: readonly Tool[]): Promise<void> {
  const { executeCall, withLocalInstructions } = await import('./calls/tool-call.ts')
  const { agent } = turn
  const results: CallResult[] = []
  const start = async (call: ToolCall): Promise<CallResult> => {
    const { id, name, args, details } = call
    const reason = !turn.signal.aborted && whySkipped(call, tools, results)
    if (reason) return { message: { ...failedResult(call, `Not run: ${reason}.`), cause: 'skipped' } }
    agent.emit({ type: 'tool.start', id, name, args, details })
    if (!agent.isMain) turn.onOutput(`${name} ${details?.subject}\n`)
    return executeCall(turn, call, {
      tools,
      seenDigest: (path) => agent.conversation.seen.get(path),
      onOutput: (text) => agent.emit({ type: 'tool.output', id, text }),
    })
  }
  for (const batch of inBatches(calls, tools)) {
    for (const [call, running] of batch.map((call) => [call, start(call)] as const)) {
      const result = await running
      results.push(result)
      turn.goal.noteResult(call, result.message)
      turn.repetition?.noteResult(call, result.message, agent.jobs)
      const { seen, answered } = result
      const { message, instructions } = await withLocalInstructions(turn, result)
      await add(turn, call === calls.at(-1) ? await endOfStep(turn, message, seen) : message, {
        seen,
        instructions,
        answered,
      })
    }
  }
}

/** Adds the messages that were sent to steer the turn, and says whether there were any. */
async function addSteering(turn: Turn): Promise<boolean> {
  if (!(await turn.takeSteering?.((message) => addUser(turn, { ...message, steer: true })))) return false
  turn.repetition?.reset()
  await addSteering(turn)
  return true
}

/** No reply is final while a background task has yet to report. Adds the next report or steering message, if one is to come. */
async function awaitBackground(turn: Turn): Promise<boolean> {
  const { agent, background, whenSteered } = turn
  if (!background?.names.length) return false
  const say = (text: string | null): unknown => agent.isMain && agent.emit({ type: 'progress', text })
  const waiting = sharedController()
  let hasReport: boolean
  say(`Waiting for ${background.names.join(', ')}`)
  try {
    hasReport = await eitherSignal(turn.signal, waiting.signal, (signal) =>
      Promise.race([
        background.whenReady(signal).then(() => true),
        ...(whenSteered ? [whenSteered(signal).then(() => false)] : []),
      ]).finally(() => waiting.abort()),
    )
  } finally {
    say(null)
  }
  if (await addSteering(turn)) return true
  // The message was refused or taken back.
  if (!hasReport) return awaitBackground(turn)
  await addUser(turn, { role: 'user', origin: 'host', text: 'A background task has ended.' })
  turn.signal.throwIfAborted()
  return true
}

/** Why a reply that calls no tool cannot be the final one. */
function faultOf({ cut_off, text }: AssistantMessage): BadReply | undefined {
  if (cut_off === 'length' || cut_off === 'filtered') return new BadReply(cut_off, CUT_OFF[cut_off])
  return text.trim() ? undefined : new BadReply('empty', 'The model sent an empty reply.')
}

function warnOfFault({ agent }: Turn, reply: AssistantMessage): void {
  const fault = faultOf(reply)
  if (fault) agent.notify('warning', fault.message)
}

/** Gives what more the `before_finish` handlers want done. Throws if that is nothing, and the reply is of no use. */
async function beforeFinish(turn: Turn, reply: AssistantMessage, continues: number): Promise<string | undefined> {
  const { agent, goal } = turn
  const { continue: wanted } = await fireForMain(turn, 'before_finish', { reply: reply.text })
  turn.signal.throwIfAborted()
  const text = continues < MAX_CONTINUES ? wanted : undefined
  if (wanted && !text)
    agent.notify('warning', `before_finish has continued this turn ${MAX_CONTINUES} times, which is the limit.`)
  const fault = faultOf(reply)
  // No reply is final while a goal goes on, and the goal's own watch ends a run of useless ones.
  if (fault && !text && !(agent.isMain && goal.isActive)) throw fault
  warnOfFault(turn, reply)
  return text
}
