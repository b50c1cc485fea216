import { useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Summary } from '../../client/browser.ts'
import { bindTo, onSubmit, Problem, useAttempt } from '../parts/controls.tsx'
import { Sheet } from '../parts/sheet.tsx'
import { Checkout } from '../parts/status.tsx'
import { client } from '../state/account.ts'
import { go, place } from '../state/address.ts'
import { folderNames, sessions, summaries } from '../state/overview.ts'
import { newId } from '../state/storage.ts'

const OFFERED = 20

export async function startSession(where: { cwd: string; worktree?: string; requestId?: string }): Promise<void> {
  go({ session: (await client.value.createSession({ ...where, interactive: true })).id })
}

/** A session of each directory, that of the open one first. */
function recentCheckouts(): Summary[] {
  const open = summaries.value?.get(place.value.session ?? '')
  const all = [...(open ? [open] : []), ...sessions.value]
  return [...new Map(all.map((session) => [session.cwd, session])).values()].slice(0, OFFERED)
}

export function NewSession({ onClose }: { onClose(): void }): JSX.Element {
  const known = useMemo(recentCheckouts, [])
  // Work that was started in another task's worktree would land, or be cleared, with that task.
  const cwd = useSignal(known.find(({ cwd }) => !cwd.includes('/rille/worktrees/'))?.cwd ?? '')
  const worktree = useSignal<string>()
  const { attempt, isBusy, problem } = useAttempt()
  // If the answer is lost, asking again for the same gives the session that was made.
  const requestId = useMemo(newId, [cwd.value, worktree.value])
  const start = (): Promise<void> =>
    attempt(() => startSession({ cwd: cwd.value.trim() || '.', worktree: worktree.value, requestId }).then(onClose))

  return (
    <Sheet
      title="New session"
      onClose={onClose}
      actions={
        <>
          <Problem text={problem} />
          <button type="submit" form="new-session" class="primary" aria-disabled={isBusy}>
            {isBusy ? 'Starting…' : 'Start'}
          </button>
        </>
      }
    >
      <form id="new-session" class="stack" onSubmit={onSubmit(start)}>
        {known.length > 0 && (
          <fieldset class="choices scroller" aria-label="Checkout">
            {known.map((session) => (
              <label key={session.cwd} class="check strip">
                <input
                  type="radio"
                  name="checkout"
                  checked={session.cwd === cwd.value}
                  onChange={() => (cwd.value = session.cwd)}
                />
                <span>
                  <b class="style-bold">{session.project}</b>
                  <span class="facts-line">
                    <Checkout session={session} folder={folderNames.value.get(session.cwd)} />
                  </span>
                </span>
              </label>
            ))}
          </fieldset>
        )}
        <label class="field">
          Directory
          <input placeholder="Where the gateway was started" autocapitalize="off" spellcheck={false} {...bindTo(cwd)} />
        </label>
        <label class="check strip">
          <input
            type="checkbox"
            onChange={({ currentTarget }) =>
              void (worktree.value = currentTarget.checked ? `task-${newId().slice(-4)}` : undefined)
            }
          />
          Work in a fresh worktree, apart from the checkout
        </label>
        {worktree.value !== undefined && (
          <label class="field">
            Name of its branch
            <input required autocapitalize="off" spellcheck={false} {...bindTo(worktree)} />
          </label>
        )}
      </form>
    </Sheet>
  )
}
