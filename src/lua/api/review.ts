import type { FileDiff } from '../../changes/review/diff.ts'
import { DIFF_SCOPES } from '../../core/enums.ts'
import { declare, type Group } from './declare.ts'
import * as t from './types.ts'

export const change = t.table('Change', {
  path: t.described(t.string, 'From the root of the checkout, or absolute for a file outside it.'),
  status: t.oneOf(['added', 'modified', 'deleted', 'renamed']),
  from: t.optional(t.string, 'Where a renamed file was.'),
  diff: t.described(t.string, 'Its part of a patch that `git apply` takes.'),
  digest: t.optional(t.string, 'From `get_changes`: names exactly these changes, for `session.revert`.'),
  note: t.optional(t.string, 'Why `diff` is empty, as for a file over 10 MB.'),
})

export const asChange = ({ path, status, from, patch, note }: FileDiff): object => ({
  path,
  status,
  from,
  diff: patch,
  note,
})

export const review: Group = {
  title: 'Changes',
  functions: [
    declare({
      name: 'get_changes',
      doc: 'The files that have changed, as they are now: since the start of the last `turn`, in this `session` (the default), or since the last commit (`git`).',
      example: "for _, change in ipairs(agent.get_changes 'turn') do print(change.status, change.path) end",
      params: { scope: t.optional(t.oneOf(DIFF_SCOPES)) },
      returns: t.list(change),
      when: 'live',
      waits: true,
      fallible: true,
      async run({ host, scope: { signal } }, { scope = 'session' }) {
        const { digestOf } = await import('../../changes/review/diff.ts')
        return (await host.changes(scope, signal)).map((file) => ({ ...asChange(file), digest: digestOf(file) }))
      },
    }),
  ],
}
