import { setTimeout as sleep } from 'node:timers/promises'
import type { Turn } from './turn.ts'

const LONGEST_WAIT_MS = 600_000

/**
 * With nobody to send another message, a command that became a job is waited for, once.
 * Gives what to tell the model if there was one.
 */
export async function awaitUnfinishedJobs({ agent, signal }: Turn): Promise<string | undefined> {
  const jobs = agent.jobs.all.filter((job) => job.isRunning && job.isUnfinishedCommand)
  if (agent.host.attended || jobs.length === 0) return undefined
  for (const job of jobs) job.isUnfinishedCommand = false
  await Promise.race([
    Promise.all(jobs.map(({ ended }) => ended)),
    sleep(LONGEST_WAIT_MS, undefined, { signal, ref: false }).catch(() => {}),
  ])
  signal.throwIfAborted()
  const states = jobs.map(({ id, state }) => `Job ${id}: ${state}.`)
  return `Rille waited for the commands that you had left unfinished. ${states.join(' ')} Go on, or give your final reply.`
}
