// Input to a job is a way to run commands, so it is put to the handlers and the policy as one.
import type { Effects } from '../../core/effects.ts'
import type { Args } from '../../core/types.ts'
import type { Job } from '../../tools/jobs.ts'
import { keysOf, typedText } from '../../tools/terminal/keys.ts'
import type { Turn } from '../turn.ts'
import { requireShell } from './verify.ts'

export interface JobInput {
  job: Job
  effects: Effects
  mustAsk?: string
}

/** @param guard fires the `tool_call` handlers for a call of `bash` */
export async function guardInput(
  { agent, settings }: Turn,
  { id, input }: Args,
  guard: (args: Args) => Promise<{ args: Args; mustAsk?: string }>,
): Promise<JobInput> {
  requireShell(settings)
  const job = agent.jobs.find(String(id))
  const { begunLine } = job.openTerminal()
  if (typeof input !== 'string' || input === '') throw new Error('The action write needs input.')
  const command = typedText(begunLine + keysOf(input)).trim()
  const { args, mustAsk } = await guard({ command })
  if (args.command !== command)
    throw new Error(`Not sent: a handler would change this input to: ${args.command}\nSend that, or use bash.`)
  const { confinement, cwd } = job
  return { job, mustAsk, effects: { command, unconfined: !confinement, typedInto: { confinement, cwd } } }
}
