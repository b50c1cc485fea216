import type { Mode } from '../core/types.ts'
import type { Project } from '../project/identity.ts'
import type { Rules } from '../settings/settings.ts'
import { findRule, type Subject } from './rules.ts'

export interface Policy {
  mode: Mode
  /** The agent may change nothing, whatever the mode. */
  isReader: boolean
  /** Commands run in a shell that may read them otherwise than bash does. */
  hasOtherShell?: boolean
  rules: Rules
  defaultRules: Rules
  /** Rules that the user granted at a prompt. */
  granted: readonly string[]
  /** The hosts that the sandbox may reach. */
  hosts: readonly string[]
  project: Project
  /** The folders of the loaded plugins. */
  pluginDirs: readonly string[]
  /** Whether the context sends the model to this real path. */
  isPointedTo(path: string): boolean
  /** Whether this real path is in the sandbox's private /tmp. */
  isScratch(path: string): boolean
  /** Shell words that run a program that can only read the checkout and `files`. Undefined with no sandbox. */
  readOnlyWrapper(program: string, files: string[]): Promise<string | undefined>
  /** Whether there is a sandbox that can keep any command from changing the checkout. */
  canConfineReadOnly(): Promise<boolean>
}

/** How a command has to run. */
export type Execution =
  /** With `isReadOnly`, the checkout is read-only too, and there is no network. */
  | { kind: 'sandbox'; isReadOnly?: boolean }
  /** With its read-only parts made safe. `isReadOnly` if that is all of them. */
  | { kind: 'rewritten'; command: string; isReadOnly: boolean; isConfined: boolean }

export type Verdict =
  | { kind: 'allow'; execution?: Execution }
  | { kind: 'deny'; reason: string }
  /** `grants` are the rules that would allow it from now on. One that `isFirm` is asked in `auto` mode too. */
  | { kind: 'ask'; reason?: string; grants: string[]; isByRule?: boolean; isFirm?: boolean; execution?: Execution }

export const ALLOW: Verdict = { kind: 'allow' }

export const ask = (grant: string, reason?: string): Verdict => ({ kind: 'ask', reason, grants: [grant] })

/** Whether one of the user's rules says no, or says to ask. */
export const isRestriction = (verdict: Verdict): boolean =>
  verdict.kind === 'deny' || (verdict.kind === 'ask' && verdict.isByRule === true)

export function strictest(verdicts: Verdict[]): Verdict {
  const asks = verdicts.filter((verdict) => verdict.kind === 'ask')
  const reason = asks.find(({ reason }) => reason)?.reason
  const grants = [...new Set(asks.flatMap(({ grants }) => grants))]
  const isByRule = asks.some(isRestriction)
  const isFirm = asks.some(({ isFirm }) => isFirm)
  return (
    verdicts.find(({ kind }) => kind === 'deny') ??
    (asks.length > 0 ? { kind: 'ask', reason, grants, isByRule, isFirm } : ALLOW)
  )
}

/** What the user's rules and grants say, if anything. `exact` is the one spelling that may earn an allow. */
export function byRules(policy: Policy, subject: Subject, exact: string, grant: string): Verdict | undefined {
  const narrow = { ...subject, texts: [exact] }
  const denied = findRule([...policy.rules.deny, ...policy.defaultRules.deny], subject, true)
  if (denied) return { kind: 'deny', reason: `the rule '${denied}' denies it` }
  if (findRule(policy.granted, narrow, false)) return ALLOW
  // An imported `ask` never overrides the user's own `allow`.
  const { own } = policy.rules
  if (own && findRule(own.allow, narrow, false) && !findRule(own.ask, subject, true)) return ALLOW
  const asked = findRule(policy.rules.ask, subject, true)
  if (asked) return { kind: 'ask', reason: `the rule '${asked}' asks`, grants: [grant], isByRule: true }
  return findRule(policy.rules.allow, narrow, false) ? ALLOW : undefined
}
