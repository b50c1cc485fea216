import { UsageError } from '../../core/errors.ts'
import { approvalKey } from '../../project/identity.ts'
import { approvals } from '../../store/user-data.ts'
import type { Call } from './action.ts'

interface Listed {
  kind: string
  rule: string
  source: string
  removable: boolean
}

const KINDS = ['deny', 'ask', 'allow'] as const

export async function listRules({ agents, config, workspace }: Call): Promise<Listed[]> {
  const { rules, defaultRules, ruleSources, sandbox } = config.settings
  const saved = approvals.read().projects[approvalKey(await workspace.checkout())] ?? []
  const listed = (kind: string, all: string[], source?: string, removable = false): Listed[] =>
    all.map((rule) => ({ kind, rule, source: source ?? ruleSources.get(`${kind} ${rule}`) ?? '', removable }))
  return [
    ...KINDS.flatMap((kind) => listed(kind, rules[kind])),
    ...listed('allow', saved, 'saved for this project', true),
    ...listed('allow', agents.main.host.granted, 'granted for this session', true),
    ...Object.entries(sandbox).flatMap(([kind, all]) => listed(kind, all, 'agent.add_sandbox')),
    ...KINDS.flatMap((kind) => listed(kind, defaultRules[kind], 'built in, to look only')),
  ]
}

export async function removeRule({ agents, config, workspace }: Call, rule: string): Promise<void> {
  const { granted } = agents.main.host
  const key = approvalKey(await workspace.checkout())
  const isSaved = approvals.read().projects[key]?.includes(rule)
  if (!isSaved && !granted.includes(rule)) {
    const source = KINDS.map((kind) => config.settings.ruleSources.get(`${kind} ${rule}`)).find(Boolean)
    throw new UsageError(
      source
        ? `That rule comes from ${source}. Remove it there.`
        : `No saved or granted rule is "${rule}". See /permissions.`,
    )
  }
  granted.splice(0, granted.length, ...granted.filter((other) => other !== rule))
  if (isSaved)
    approvals.update(({ projects }) => {
      projects[key] = (projects[key] ?? []).filter((other) => other !== rule)
    })
}
