import { UsageError } from '../../core/errors.ts'
import { columns, oneLine } from '../../core/text.ts'
import { approvalKey } from '../../project/identity.ts'
import { approvals } from '../../store/user-data.ts'
import type { Invocation } from './command.ts'

const KINDS = ['deny', 'ask', 'allow'] as const

export async function permissions({
  agents,
  config,
  events,
  questions,
  workspace,
  text,
  scope,
}: Invocation): Promise<void> {
  const { rules, defaultRules, ruleSources, sandbox, options } = config.settings
  const { granted } = agents.main.host
  const key = approvalKey(await workspace.checkout())
  const saved = approvals.read().projects[key] ?? []
  const removable = [
    ...saved.map((rule) => ({ value: rule, label: oneLine(rule, 200), hint: 'saved for this project' })),
    ...granted.map((rule) => ({ value: rule, label: oneLine(rule, 200), hint: 'granted for this session' })),
  ]
  if (!text) {
    const rows = [
      ...KINDS.flatMap((kind) => rules[kind].map((rule) => [kind, rule, ruleSources.get(`${kind} ${rule}`) ?? ''])),
      ...removable.map(({ label, hint }) => ['allow', label, hint]),
      ...Object.entries(sandbox).flatMap(([kind, list]: [string, string[]]) =>
        list.map((each) => [kind, each, 'agent.add_sandbox']),
      ),
      ...KINDS.flatMap((kind) => defaultRules[kind].map((rule) => [kind, rule, 'built in, to look only'])),
    ]
    const hint = removable.length > 0 ? '\n\n/permissions remove takes back a saved or granted rule.' : ''
    return events.report('Permissions', `The mode is ${options.mode}.\n\n${columns(rows)}${hint}`)
  }

  const [matched, named] = /^remove(?:\s+(.+))?$/s.exec(text) ?? []
  if (!matched || (!named && !questions.attended))
    throw new UsageError('Usage: /permissions, or /permissions remove RULE')
  if (!named && removable.length === 0) return events.notify('info', 'There is no saved or granted rule to remove.')
  const rule =
    named ??
    (await questions.ask({ kind: 'select', title: 'Remove which rule?', options: removable }, scope.signal)).value
  if (rule === null) return
  if (!removable.some(({ value }) => value === rule)) {
    const source = KINDS.map((kind) => ruleSources.get(`${kind} ${rule}`)).find(Boolean)
    throw new UsageError(
      source
        ? `That rule comes from ${source}. Remove it there.`
        : `No saved or granted rule is "${rule}". See /permissions.`,
    )
  }
  granted.splice(0, granted.length, ...granted.filter((other) => other !== rule))
  if (saved.includes(rule))
    approvals.update(({ projects }) => {
      projects[key] = (projects[key] ?? []).filter((other) => other !== rule)
    })
  events.notify('info', `Removed the rule ${rule}`)
}
