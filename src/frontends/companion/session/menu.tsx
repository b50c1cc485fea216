import { signal, useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import { oneLine } from '../../../core/text.ts'
import type { ActionInfo, Actions } from '../../client/browser.ts'
import { Problem, useAttempt } from '../parts/controls.tsx'
import { client, sessionOf } from '../state/account.ts'
import { go } from '../state/address.ts'
import type { OpenSession } from '../state/session.ts'
import type { ShownJob } from './job-sheet.tsx'

interface Props {
  open: OpenSession
  onJob(job: ShownJob): void
  onClose(): void
}

const actions = signal<ActionInfo[]>([])

/** A button for each action that declares one, and for each job's terminal. */
export function Menu({ open, onJob, onClose }: Props): JSX.Element {
  const { attempt, problem } = useAttempt()
  const terminals = useSignal<ShownJob[]>([])
  async function load(): Promise<void> {
    actions.value = await client.value.listActions()
    // A closed session has no jobs, and asking would open it.
    const jobs = open.summary.value?.open_in ? await sessionOf(open.id).call('list_jobs', {}) : []
    terminals.value = jobs.filter(({ tty, running }) => tty && running)
  }
  useEffect(() => void attempt(load), [])

  // A call holds a connection while it waits, and a browser has only six, of which Stop needs one.
  const isWaiting = (name: string): boolean => open.view.value.queue.some(({ text }) => text === name)

  function run<Name extends keyof Actions>(name: Name, args: Actions[Name]['args']): void {
    onClose()
    go({ session: open.id })
    void open.call(name, args)
  }

  return (
    <div class="options">
      <button type="button" onClick={() => run('run_command', { name: 'plan' })}>
        Plan first
      </button>
      {actions.value.map(
        ({ name, doc, button }) =>
          button && (
            <button
              key={name}
              type="button"
              title={doc}
              disabled={isWaiting(name)}
              onClick={() => run(name as keyof Actions, {})}
            >
              {button}
            </button>
          ),
      )}
      {terminals.value.map((job) => (
        <button key={job.id} type="button" onClick={() => onJob(job)}>
          Terminal of job {job.id}: {oneLine(job.command, 40)}
        </button>
      ))}
      <Problem text={problem} />
    </div>
  )
}
