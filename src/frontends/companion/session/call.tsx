import { Bot, Check, FileText, type LucideIcon, Pencil, Search, Terminal, Wrench, X } from 'lucide-preact'
import type { ComponentChildren, JSX } from 'preact'
import { formatDuration, inert } from '../../../core/text.ts'
import type { CallDetails } from '../../../core/types.ts'
import type { CallItem } from '../../../view/items.ts'
import { errorOf, NOTABLE_MS } from '../../../view/items.ts'
import { Scroller } from '../parts/controls.tsx'
import { Diff, DiffStats } from '../parts/diff.tsx'
import { Drawn } from '../parts/drawn.tsx'
import { Fold } from '../parts/fold.tsx'
import { Spinner } from '../parts/status.tsx'

const ICONS: Record<CallDetails['kind'], LucideIcon> = {
  read: FileText,
  search: Search,
  edit: Pencil,
  execute: Terminal,
  shortcut: Terminal,
  delegate: Bot,
  other: Wrench,
}
const OUTCOMES = {
  pending: () => <small>queued</small>,
  asking: () => <small class="style-warning">waiting</small>,
  running: () => <Spinner />,
  stopped: () => <small>stopped</small>,
  skipped: () => <small>skipped</small>,
  refused: () => <X class="style-error" role="img" aria-label="refused" />,
  done: () => <Check class="style-success" role="img" aria-label="done" />,
  failed: () => <X class="style-error" role="img" aria-label="failed" />,
}
const FOLDED_DIFF_LINES = 18
const LIVE_LINES = 6

export const Outcome = ({ of }: { of: keyof typeof OUTCOMES }): JSX.Element => OUTCOMES[of]()

/** @param isAligned it has columns, so long lines scroll rather than wrap */
export const Output = ({ text, isAligned }: { text: string; isAligned?: boolean }): ComponentChildren =>
  text.trim() && (
    <Scroller class={isAligned ? 'output aligned' : 'output'}>
      <pre>{inert(text).trimEnd()}</pre>
    </Scroller>
  )

function Body({ call: { args, details, live, result, lines } }: { call: CallItem }): ComponentChildren {
  if (lines) return <Drawn lines={lines} />
  if (result?.diff) return <Diff text={result.diff} path={details.path} first={FOLDED_DIFF_LINES} />
  // The row has room for only the start of a command, and for none of another tool's arguments.
  const asked =
    typeof args.command === 'string' ? args.command : details.kind === 'other' && JSON.stringify(args, null, 2)
  return (
    <>
      {asked && asked !== '{}' && asked !== details.subject && <Output text={asked} />}
      <Output text={result?.text ?? live.trimEnd().split('\n').slice(-LIVE_LINES).join('\n')} />
    </>
  )
}

export function Call({ call }: { call: CallItem }): JSX.Element {
  const { name, details, state, live, result, lines } = call
  const Icon = ICONS[details.kind]
  const summary = (
    <>
      <Icon />
      {Icon !== Terminal && <b>{name}</b>}
      <span class="subject">{inert(details.subject)}</span>
      {(result?.ms ?? 0) >= NOTABLE_MS && <small>{formatDuration(result?.ms ?? 0)}</small>}
      {result?.job ? (
        <small>became job {result.job}</small>
      ) : result?.diff && state === 'done' ? (
        <DiffStats text={result.diff} />
      ) : (
        <Outcome of={state} />
      )}
    </>
  )
  return (
    <Fold class="step" summary={summary} isOpen={Boolean(lines || live || result?.diff || errorOf(call))}>
      {() => <Body call={call} />}
    </Fold>
  )
}
