import { useSignal } from '@preact/signals'
import type { ComponentChildren, JSX } from 'preact'
import { formatDollars, roughly } from '../../../core/text.ts'
import type { Summary } from '../../client/browser.ts'
import { bindTo, onSubmit, Problem, useAttempt } from '../parts/controls.tsx'
import { Facts, Sheet } from '../parts/sheet.tsx'
import { sessionOf } from '../state/account.ts'
import { go, place } from '../state/address.ts'
import { titleOf } from '../state/overview.ts'

interface Props {
  session: Summary
  children?: ComponentChildren
  onClose(): void
}

const OPEN_IN = { gateway: 'The gateway', terminal: 'A terminal', program: 'A script or an editor' }

/** All facts of a session, where it is also renamed and deleted. */
export function Details({ session, children, onClose }: Props): JSX.Element {
  const { id, usage } = session
  const title = useSignal(session.title)
  const isOpenElsewhere = session.open_in !== undefined && session.open_in !== 'gateway'
  const isDeleting = useSignal(false)
  const { attempt, problem } = useAttempt()
  const rename = (): Promise<void> => attempt(() => sessionOf(id).rename(title.value).then(onClose))
  const dismiss = (): Promise<void> => attempt(() => sessionOf(id).call('dismiss').then(onClose))
  const remove = (): Promise<void> =>
    attempt(async () => {
      await sessionOf(id).delete()
      onClose()
      if (place.value.session === id) go({})
    })

  if (isDeleting.value)
    return (
      <Sheet
        key="deleting"
        title="Delete this session?"
        onClose={onClose}
        actions={
          <>
            <button type="button" class="danger" onClick={remove}>
              Delete for good
            </button>
            <button type="button" onClick={onClose}>
              Keep it
            </button>
          </>
        }
      >
        <p>
          “{titleOf(session)}” goes, with its checkpoints. The files that it changed stay, and so does any worktree.
        </p>
        <Problem text={problem} />
      </Sheet>
    )

  return (
    <Sheet
      title="Session"
      onClose={onClose}
      actions={
        !isOpenElsewhere && (
          <button type="button" class="danger" onClick={() => (isDeleting.value = true)}>
            Delete…
          </button>
        )
      }
    >
      {!session.view_only && (
        <form class="row" onSubmit={onSubmit(rename)}>
          <input aria-label="Title" placeholder="Title" required {...bindTo(title)} />
          <button type="submit">Rename</button>
        </form>
      )}
      {session.needs && session.status === 'idle' && !session.view_only && (
        <button type="button" onClick={dismiss}>
          Remove from “Needs you”
        </button>
      )}
      <Problem text={problem} />
      {children}
      <Facts
        of={{
          Project: session.project,
          Directory: session.cwd,
          Branch: session.branch,
          'Open in': session.open_in && OPEN_IN[session.open_in],
          Model: session.model,
          Tokens: `${roughly(usage.input)} in (${roughly(usage.cached)} cached), ${roughly(usage.output)} out`,
          Cost: usage.cost === null ? 'Not known' : formatDollars(usage.cost),
          Id: id,
        }}
      />
    </Sheet>
  )
}
