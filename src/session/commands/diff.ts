import { MAX_NAMED, UNKNOWN_AUTHOR } from '../../changes/restore/report.ts'
import { type ChangeSet, type DiffScope, digestOf, type FileDiff } from '../../changes/review/diff.ts'
import { DIFF_SCOPES } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { listed, plural } from '../../core/text.ts'
import { printable } from '../../system/file-names.ts'
import type { Invocation } from '../actions/action.ts'
import { currentChanges, revertShown } from '../actions/review.ts'

const NOTHING: Record<DiffScope, string> = {
  turn: 'The last turn changed no file.',
  session: 'This session has changed no file. /diff git shows all that is uncommitted.',
  git: 'Nothing is uncommitted.',
}

function printPatch({ events, frontEnd }: Invocation, { files, ignored }: ChangeSet): void {
  const reasonFor = ({ path, note }: FileDiff): string | undefined =>
    note ?? (path.startsWith('/') ? 'it is outside the checkout' : undefined)
  for (const reason of new Set(files.flatMap((file) => reasonFor(file) ?? []))) {
    const names = files.filter((file) => reasonFor(file) === reason).map(({ path }) => printable(path))
    const verbs = names.length > 1 ? 'have changed too, and are' : 'has changed too, and is'
    events.notify('warning', `${listed(names, MAX_NAMED)} ${verbs} left out because ${reason}.`)
  }
  for (const { path } of files.filter(({ isUnknown }) => isUnknown))
    events.notify('warning', `${printable(path)} ${UNKNOWN_AUTHOR}.`)
  if (ignored > 0) events.notify('info', `Left out: ${plural(ignored, 'file')} that git ignores.`)
  const patch = Buffer.concat(files.filter((file) => !reasonFor(file)).map(({ patch }) => patch))
  if (frontEnd.printBytes) frontEnd.printBytes(patch)
  else events.report('Changes', String(patch))
}

export async function diff(invocation: Invocation): Promise<void> {
  const { agents, config, events, frontEnd, text } = invocation
  const scope = DIFF_SCOPES.find((known) => known === (text.toLowerCase() || 'session'))
  if (!scope) throw new UsageError('Use /diff, /diff turn or /diff git.')
  if (scope !== 'git' && !config.settings.options.checkpoints)
    throw new UsageError('Checkpoints are off, so Rille does not know what it changed. Use /diff git.')
  const client = invocation.scope.command?.client
  if (client) return events.emit({ type: 'review.requested', scope, client })
  const changes = await currentChanges(invocation, scope, invocation.scope.signal)
  if (changes.files.length === 0) return events.notify('info', NOTHING[scope])
  if (!frontEnd.screen) return printPatch(invocation, changes)
  await frontEnd.screen.review({
    scope,
    changes,
    load: (scope) => currentChanges(invocation, scope, agents.main.signal),
    revert: (file, hunk, scope) => revertShown(invocation, { scope, digest: digestOf(file), hunk }, agents.main.signal),
  })
}
