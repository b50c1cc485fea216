import { signal } from '@preact/signals'
import type { JSX } from 'preact'
import { useEffect } from 'preact/hooks'
import type { ActionInfo, Actions } from '../../client/browser.ts'
import { Problem, useAttempt } from '../parts/controls.tsx'
import { client } from '../state/account.ts'
import { go } from '../state/address.ts'
import type { OpenSession } from '../state/session.ts'

const actions = signal<ActionInfo[]>([])

/** A button for each action that declares one. */
export function Menu({ open, onClose }: { open: OpenSession; onClose(): void }): JSX.Element {
  const { attempt, problem } = useAttempt()
  useEffect(() => void attempt(async () => (actions.value = await client.value.listActions())), [])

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
      <Problem text={problem} />
    </div>
  )
}
