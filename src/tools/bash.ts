import { setTimeout as sleep } from 'node:timers/promises'
import { whenAborted, withResolvers } from '../core/async.ts'
import type { ToolOutput } from '../core/types.ts'
import { statOf } from '../system/files.ts'
import { resolvePath } from '../system/paths.ts'
import type { Job } from './jobs.ts'
import { KEPT_BYTES } from './output.ts'
import { type ShellOptions, ShellRun } from './shell.ts'
import { keysOf } from './terminal/keys.ts'
import type { ToolContext } from './tool.ts'

type BashArgs = { command: string; cwd?: string; timeout?: number; background?: boolean; tty?: boolean }
type JobArgs = { id: string; action: 'read' | 'wait' | 'stop' | 'write'; timeout?: number; input?: string }

const FOREGROUND_MS = 120_000
const DEFAULT_WAIT_S = 60
const LONGEST_WAIT_S = 3600
const POLL_MS = 25
/** Output has settled once it has not changed for this long. */
const QUIET_MS = 300
const PROMPT_QUIET_MS = 2000
/** The longest wait for that, by what was done. */
const SETTLE_MS = { background: 500, terminal: 5000, input: 2000 }

const ENDS_WITH_RUN = ' It will be stopped when you give your final reply.'

async function whileRunning(job: Job, longestMs: number, signal: AbortSignal, isEnough: () => boolean): Promise<void> {
  const started = Date.now()
  while (job.isRunning && !signal.aborted && !isEnough() && Date.now() - started < longestMs) await sleep(POLL_MS)
}

function settle(job: Job, longestMs: number, signal: AbortSignal): Promise<void> {
  const started = Date.now()
  const hasSettled = (): boolean => job.changedAt >= started && Date.now() - job.changedAt >= QUIET_MS
  return whileRunning(job, longestMs, signal, hasSettled)
}

/** Until its end, or until its terminal shows a new prompt: no end will come while a program waits for input. */
function waitFor(job: Job, longestMs: number, signal: AbortSignal): Promise<void> {
  const hasPrompt = (): boolean =>
    job.hasNewScreen && Date.now() - job.changedAt >= PROMPT_QUIET_MS && Boolean(job.terminal?.frame.cursor.column)
  return whileRunning(job, longestMs, signal, hasPrompt)
}

const secretNote = ({ terminal }: Job): string =>
  terminal?.frame.isHidden ? ' It asks for hidden input, which the user can type in /jobs.' : ''

async function report(job: Job, { isReviewed, asBashOutput }: ToolContext): Promise<string> {
  const { id, state, command, terminal } = job
  const news = job.takeNews(isReviewed) || terminal?.frame.text
  return `Job ${id}: ${state}.${secretNote(job)}\n${news ? await asBashOutput(command, news) : '(no new output)'}`
}

async function runInForeground(command: string, options: ShellOptions, context: ToolContext): Promise<ToolOutput> {
  const { jobs, scope, shell } = context
  const [stop, release] = [new AbortController(), new AbortController()]
  const stopListening = whenAborted(scope.signal, () => stop.abort(scope.signal.reason))
  const headBytes = KEPT_BYTES[context.isReviewed ? 'reviewed' : 'plain']
  const run = new ShellRun(
    shell.script ?? command,
    { ...options, signal: stop.signal, release: release.signal, headBytes },
    context.onOutput,
  )
  const { promise: moved, resolve: moveAside } = withResolvers<void>()
  const timer = options.timeoutMs ? undefined : setTimeout(moveAside, FOREGROUND_MS)
  jobs.foreground.add(moveAside)
  const exit = await Promise.race([run.ended, moved]).finally(() => {
    jobs.foreground.delete(moveAside)
    clearTimeout(timer)
    stopListening()
  })
  if (exit || stop.signal.aborted) {
    const { text, ok } = await run.result()
    return { text: [text, shell.explain?.(text, ok) ?? []].flat().join('\n'), is_error: !ok }
  }
  const job = jobs.start(command, { ...options, confinement: shell.confinement }, { run, stop, release })
  const note = `[It has not finished, and goes on as job ${job.id}. Use the job tool to wait for it or stop it.]`
  return { text: `${job.takeNews(context.isReviewed) ?? ''}\n${note}`.trimStart(), unfinishedJob: job.id }
}

export async function bash(args: BashArgs, context: ToolContext): Promise<ToolOutput> {
  const { command, timeout, background, tty } = args
  const cwd = resolvePath(context.cwd, args.cwd ?? '.')
  if (args.cwd && !statOf(cwd)?.isDirectory())
    throw new Error(`Not run: there is no folder ${args.cwd}. Give another cwd, or none.`)
  if (!statOf(cwd)) throw new Error(`Not run: the working directory ${cwd} was renamed or removed, with its checkout.`)
  const { launch, env, program, script, confinement } = context.shell
  const options = { cwd, timeoutMs: timeout ? timeout * 1000 : undefined, launch, env, program }
  if (!background && !tty) return runInForeground(command, options, context)
  const terminal = tty ? new (await import('./terminal/terminal.ts')).JobTerminal() : undefined
  const job = context.jobs.start(command, { ...options, script, confinement, terminal })
  await settle(job, SETTLE_MS[tty ? 'terminal' : 'background'], context.scope.signal)
  const { id, isRunning, state } = job
  const output = job.takeNews(context.isReviewed)
  const use = `Use the job tool to ${tty ? 'write to, ' : ''}read or stop it.${context.jobsEndWithReply ? ENDS_WITH_RUN : ''}${secretNote(job)}`
  return { text: `Started job ${id}. ${isRunning ? use : `It has ended: ${state}.`}\n${output ?? ''}`.trimEnd() }
}

export async function job({ id, action, timeout, input = '' }: JobArgs, context: ToolContext): Promise<ToolOutput> {
  const { signal } = context.scope
  const found = context.jobs.find(id)
  if (action === 'stop') await found.stop()
  const waitMs = Math.min(timeout ?? DEFAULT_WAIT_S, LONGEST_WAIT_S) * 1000
  if (action === 'wait') await waitFor(found, waitMs, signal)
  if (action === 'write') {
    found.openTerminal().typeForModel(keysOf(input))
    await settle(found, SETTLE_MS.input, signal)
  }
  return { text: await report(found, context) }
}
