import { Folder, GitBranch, Target } from 'lucide-preact'
import type { JSX } from 'preact'
import type { Goal, Summary } from '../../client/browser.ts'
import type { Link } from '../state/stream.ts'

export const LinkStatus = ({ link }: { link: Link }): JSX.Element => (
  <span class={`link ${link}`} role="status">
    {link}
  </span>
)

export const GoalLabel = ({ goal, pending }: { goal: Goal; pending?: string }): JSX.Element => (
  <span class={`goal ${goal.status}`}>
    <Target />
    Goal: {pending ?? goal.status}
  </span>
)

/** Which checkout a session works in. */
export const Checkout = ({ session, folder }: { session: Summary; folder?: string }): JSX.Element => (
  <>
    <span class="fact" title={session.cwd}>
      <Folder />
      {/* A worktree's folder has the name of its branch, which shows beside it. */}
      <span class="one-line">{folder === session.branch ? session.project : (folder ?? session.cwd)}</span>
    </span>
    {session.branch && (
      <span class="fact">
        <GitBranch />
        <span class="one-line">{session.branch}</span>
      </span>
    )}
  </>
)

export const Spinner = (): JSX.Element => <span class="spinner" role="img" aria-label="running" />
