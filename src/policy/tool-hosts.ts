// The hosts that a Lua tool reaches. Unlike a confined command's, its rules go by the tool's name, as in `fetch:host`.
import { isPrivate } from './addresses.ts'
import { ALLOW, ask, byRules, isRestriction, type Policy, type Verdict } from './verdict.ts'

const withoutPort = (name: string): string => name.replace(/:\d+$/, '')

/** @param address the private address that the name stands for, once that is known */
export function judgeToolHost(policy: Policy, tool: string, name: string, address?: string): Verdict {
  const target = address ?? name
  const grant = `${tool}:${target}`
  const texts = [name, target].flatMap((each) => [each, withoutPort(each)])
  // What is barred to commands is barred to tools. What is granted to commands is not granted to them.
  const barred = byRules({ ...policy, granted: [] }, { tools: ['network'], texts }, name, grant)
  if (barred?.kind === 'deny') return barred
  const ruled = byRules(policy, { tools: [tool], texts }, target, grant)
  if (ruled?.kind === 'deny') return ruled
  if (!isPrivate(withoutPort(target))) return ruled ?? ask(grant)

  // A yes to a name says nothing of where it leads, so only the config can vouch for one.
  const exact =
    [...policy.granted, ...policy.rules.allow].includes(grant) || policy.rules.allow.includes(`${tool}:${name}`)
  if (exact) return ruled && isRestriction(ruled) ? ruled : ALLOW
  const reason = address ? `${name} leads to the private address ${address}` : `${name} is a private address`
  return { kind: 'ask', reason, grants: [grant], isFirm: true }
}
