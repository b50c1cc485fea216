import { relative } from 'node:path'
import { originsOf } from '../project/checkout.ts'
import { writeTarget } from '../system/files.ts'
import { isInside, realPath } from '../system/paths.ts'
import { strayFromWorktree, twinsOf } from './origins.ts'
import { isProtected, isSecret } from './protected-paths.ts'
import { escapeGlob } from './rules.ts'
import { ALLOW, ask, byRules, type Policy, type Verdict } from './verdict.ts'

export const FILE_TOOLS = { read: ['read'], write: ['write', 'edit'] }

function pathByRules(policy: Policy, tools: string[], written: string, real: string): Verdict | undefined {
  if (isSecret(real)) return { kind: 'deny', reason: "it holds Rille's own keys" }
  const { root } = policy.project
  const grant = `${tools[0]}:${escapeGlob(isInside(root, real) ? relative(root, real) || '**' : real)}`
  const roots = [root, ...originsOf(policy.project)]
  const texts = [real, written].flatMap((path) => [path, ...twinsOf(roots, path)])
  return byRules(policy, { tools, texts, root }, real, grant)
}

function isFencedOff(
  { rules: { fence }, project, ...policy }: Policy,
  access: 'read' | 'write',
  real: string,
): boolean {
  if (!fence?.bars.includes(access) || policy.isScratch(real)) return false
  if (access === 'read' && policy.isPointedTo(real)) return false
  return ![project.root, ...originsOf(project), ...fence.dirs].some((dir) => isInside(realPath(dir), real))
}

export function judgePath(policy: Policy, access: 'read' | 'write', written: string, tool?: string): Verdict {
  const { root } = policy.project
  const real = writeTarget(written)
  const tools = [...FILE_TOOLS[access], ...(tool ? [tool] : [])]
  const stray = strayFromWorktree(policy, real)
  if (stray && access === 'write') return stray
  if (tool && isFencedOff(policy, access, real))
    return { kind: 'deny', reason: `Claude Code's settings block ${access}s outside the working directories` }
  const plugins = policy.pluginDirs.flatMap((dir) => [dir, ...twinsOf([root, ...originsOf(policy.project)], dir)])
  const isGuarded = access === 'write' && [real, written].some((path) => isProtected(root, path, plugins))
  // Only the user's own rules open a protected path, and no imported one.
  const { allow } = (isGuarded && policy.rules.own) || policy.rules
  const ruled = pathByRules({ ...policy, rules: { ...policy.rules, allow } }, tools, written, real)
  if (ruled) return ruled
  if (policy.isScratch(real)) return ALLOW
  const [name] = tools
  if (!isInside(root, real)) {
    return access === 'read' && (stray || policy.isPointedTo(real))
      ? ALLOW
      : ask(`${name}:${escapeGlob(real)}`, `${real} is outside the checkout`)
  }
  if (access === 'read') return ALLOW
  const grant = `${name}:${escapeGlob(relative(root, real))}`
  if (isGuarded) return ask(grant, 'what is written there can run as code')
  return policy.mode === 'ask' ? ask(grant) : ALLOW
}

/** What a `read:` rule with a pattern holds against a file that a command or a search would show. */
export function fileRestriction(policy: Policy, path: string, real = realPath(path)): Verdict | undefined {
  const onPaths = (rules: string[]): string[] => rules.filter((rule) => rule.startsWith('read:'))
  const rules = { ...policy.rules, allow: [], ask: onPaths(policy.rules.ask), deny: onPaths(policy.rules.deny) }
  return pathByRules({ ...policy, rules }, FILE_TOOLS.read, path, real)
}

/** Searches pass over the files that `read` could not open unasked because of a rule. */
export function maySearch(policy: Policy, realFile: string): boolean {
  const { kind } = fileRestriction(policy, realFile, realFile) ?? ALLOW
  return kind === 'allow' || (kind === 'ask' && policy.mode === 'auto')
}
