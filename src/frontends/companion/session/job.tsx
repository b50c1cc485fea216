// Opens a job's terminal.
import { signal } from '@preact/signals'
import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import type { CallItem } from '../../../view/items.ts'
import { lazy } from '../parts/lazy.tsx'
import type { OpenSession } from '../state/session.ts'
import type { ShownJob } from './job-sheet.tsx'

export const JobSheet = lazy(async () => (await import('./job-sheet.tsx')).JobSheet)

/** Not its row's own, since the row may leave the transcript while the terminal is in use. */
const jobOfCall = signal<ShownJob>()

export const showJobOf = (open: OpenSession, { args, result }: CallItem): Promise<void> =>
  open.act(async (session) => {
    // Jobs are numbered afresh each time a session is opened, so the number alone could be another's.
    const jobs = (await session.call('list_jobs', {})).filter(({ tty, command }) => tty && command === args.command)
    jobOfCall.value = jobs.find(({ id }) => result?.text.startsWith(`Started job ${id}.`)) ?? jobs.at(-1)
    if (!jobOfCall.value) throw new Error('That job has ended, and its terminal is gone.')
  })

export function JobOfCall({ open }: { open: OpenSession }): JSX.Element | undefined {
  const close = (): void => void (jobOfCall.value = undefined)
  useEffect(() => close, [])
  return jobOfCall.value && <JobSheet open={open} job={jobOfCall.value} onClose={close} />
}
