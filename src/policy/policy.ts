// Turns a call's effects, the mode and the rules into allow, ask or deny.

import type { Effects } from '../core/effects.ts'
import type { Args } from '../core/types.ts'
import { writeTarget } from '../system/files.ts'
import { judgeHost } from './hosts.ts'
import { fileRestriction, judgePath } from './paths.ts'
import { isProtected } from './protected-paths.ts'
import { findRule } from './rules.ts'
import { ALLOW, ask, byRules, isRestriction, type Policy, strictest, type Verdict } from './verdict.ts'

export interface Call {
  /** The tool's name, which rules may refer to. */
  name: string
  args: Args
  effects: Effects
  /** The tool says that it changes nothing. */
  readOnly: boolean
  /** Why a `tool_call` handler wants the user asked. */
  mustAsk?: string
}

const READ_ONLY = {
  kind: 'deny',
  reason: 'the mode is read-only; the user can change that with /mode or --mode',
} as const

const USE_TOOLS = 'Use read, grep and glob for the rest'

/** For a call that touches no path and runs no command that it could name. */
function judgeByName(policy: Policy, { name, args, effects: { undeclared } }: Call): Verdict {
  const json = JSON.stringify(args)
  const texts = [json, ...Object.values(args).filter((value) => typeof value === 'string')]
  // An MCP tool whose name had to be changed ends in a hash. A restriction holds without it.
  const unhashed = undeclared === 'external' ? name.replace(/_[\da-f]{8}$/, '') : name
  const broadly = byRules(policy, { tools: [name, unhashed], texts }, json, name)
  const ruled = broadly && isRestriction(broadly) ? broadly : byRules(policy, { tools: [name], texts }, json, name)
  if (!undeclared) return ruled?.kind === 'deny' ? ruled : ALLOW
  return ruled ?? (undeclared === 'configured' ? ALLOW : ask(name))
}

function judgePaths(policy: Policy, name: string, { reads = [], writes = [] }: Effects): Verdict[] {
  // Permission to write a file covers reading it, unless a rule restricts that.
  const judgeRead = (path: string): Verdict =>
    writes.includes(path) ? (fileRestriction(policy, path) ?? ALLOW) : judgePath(policy, 'read', path, name)
  return [...writes.map((path) => judgePath(policy, 'write', path, name)), ...reads.map(judgeRead)]
}

/** A tool that takes a built-in one's name is the user's own and needs no approval, but that name's rules still hold. */
async function inheritedRestrictions(policy: Policy, { name, effects: { replaces } }: Call): Promise<Verdict[]> {
  if (!replaces) return []
  const { command } = replaces
  const onCommand =
    command === undefined ? [] : [(await import('./commands.ts')).restrictionsOnCommand(policy, command)]
  return [...judgePaths(policy, name, replaces), ...onCommand].filter(isRestriction)
}

async function judgeHosts(policy: Policy, { name, effects }: Call): Promise<Verdict[]> {
  const { hosts = [], privateAddress, undeclared } = effects
  if (hosts.length === 0 || !undeclared) return hosts.map((host) => judgeHost(policy, host))
  if (policy.mode === 'read-only') return [READ_ONLY]
  const { judgeToolHost } = await import('./tool-hosts.ts')
  return hosts.map((host) => judgeToolHost(policy, name, host, privateAddress))
}

async function judgeEffects(policy: Policy, call: Call): Promise<Verdict> {
  const { command, unconfined, cwd, undeclared, typedInto } = call.effects
  if (command !== undefined && typedInto) {
    const byName = judgeByName(policy, call)
    return byName.kind === 'deny' ? byName : (await import('./commands.ts')).judgeInput(policy, command, typedInto)
  }
  if (command !== undefined) return (await import('./commands.ts')).judgeCommandIn(cwd, policy, command, unconfined)
  const declared = [...judgePaths(policy, call.name, call.effects), ...(await judgeHosts(policy, call))]
  if (declared.length > 0 && !undeclared) return strictest(declared)
  const byName = judgeByName(policy, call)
  // A grant by name would cover every path and host, so it is not offered along with one of them.
  const narrowed = byName.kind === 'ask' && declared.length > 0 ? { ...byName, grants: [] } : byName
  return strictest([...declared, narrowed, ...(await inheritedRestrictions(policy, call))])
}

/** Whether a call could change a file by itself. */
export const mayWrite = ({ effects: { writes, command, undeclared }, readOnly }: Call): boolean =>
  !readOnly && (writes ?? command ?? undeclared) !== undefined

/** What does run where there is no sandbox, as the default rules have it. */
function listReadOnlyCommands({ defaultRules }: Policy): string {
  const rules = defaultRules.allow.filter((rule) => rule.startsWith('bash:'))
  const names = new Set(rules.map((rule) => rule.slice('bash:'.length).replace(/ [*-].*/, '')))
  return `With no sandbox, only these commands run, with plain arguments that stay in the checkout and no cwd: ${[...names].join(', ')}. ${USE_TOOLS}`
}

/** For a call that could change something. Only a command that is kept from doing so may run. */
async function judgeReadOnly(policy: Policy, call: Call): Promise<Verdict> {
  const { command, unconfined, typedInto } = call.effects
  const why = policy.mode === 'read-only' ? READ_ONLY.reason : 'this sub-agent is read-only'
  const refusal = (more?: string): Verdict => ({ kind: 'deny', reason: more ? `${why}. ${more}` : why })
  if (command === undefined) return refusal()
  if (typedInto && typedInto.confinement !== 'read-only') return refusal('This job could change files')
  const leak = await (await import('./denied-in-git.ts')).whyGitMayTell(policy)
  if (leak) return refusal(`No command runs, because ${leak}. ${USE_TOOLS}`)
  if (unconfined) return refusal('No command runs unconfined')
  const verdict = await judgeEffects({ ...policy, mode: 'read-only' }, call)
  if (verdict.kind === 'deny') return verdict
  const { execution } = verdict
  if (execution?.kind === 'sandbox') return policy.mode === 'auto' ? { kind: 'allow', execution } : verdict
  return verdict.kind === 'allow' && execution ? verdict : refusal(listReadOnlyCommands(policy))
}

async function judgeInMode(policy: Policy, call: Call): Promise<Verdict> {
  if ((policy.isReader || policy.mode === 'read-only') && mayWrite(call)) return judgeReadOnly(policy, call)
  const verdict = await judgeEffects(policy, call)
  return verdict.kind === 'ask' && policy.mode === 'auto' && !verdict.isFirm ? ALLOW : verdict
}

/** Whether only the mode asks, and no rule, handler, protected path or way out of the sandbox. */
export function isPlainQuestion({ mode, project, pluginDirs }: Policy, { effects }: Call, verdict: Verdict): boolean {
  const written = effects.writes?.flatMap((path) => [path, writeTarget(path)]) ?? []
  if (written.some((path) => isProtected(project.root, path, pluginDirs))) return false
  return verdict.kind === 'ask' && !verdict.isByRule && !verdict.isFirm && !(mode === 'sandbox' && effects.unconfined)
}

/** The rule of the form `argument:TOOL NAME=VALUE` that fits a call. */
function ruleOnArgument(rules: string[], { name, args }: Call): string | undefined {
  const onArguments = rules.filter((rule) => rule.startsWith('argument:'))
  if (onArguments.length === 0) return undefined
  const texts = Object.entries(args).flatMap(([key, value]) =>
    typeof value === 'object' ? [] : `${name} ${key}=${value}`,
  )
  return findRule(onArguments, { tools: ['argument'], texts }, true)
}

export async function judge(policy: Policy, call: Call): Promise<Verdict> {
  const denied = ruleOnArgument(policy.rules.deny, call)
  if (denied) return { kind: 'deny', reason: `the rule '${denied}' denies it` }
  const asked = policy.mode !== 'auto' && ruleOnArgument(policy.rules.ask, call)
  const mustAsk = call.mustAsk || (asked && `the rule '${asked}' asks`)
  const verdict = await judgeInMode(policy, call)
  if (verdict.kind === 'deny' || !mustAsk) return verdict
  const reason = [mustAsk, verdict.kind === 'ask' && verdict.reason].filter(Boolean).join('; ')
  // No rule would keep the handler from asking again, so none is offered.
  return { kind: 'ask', reason, grants: [], isFirm: true, execution: verdict.execution }
}
