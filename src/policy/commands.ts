import type { Effects } from '../core/effects.ts'
import { isInside, realPath, resolvePath } from '../system/paths.ts'
import { grantFor, grantsThatHold } from './grants.ts'
import { strayFromWorktree } from './origins.ts'
import { fileRestriction, judgePath } from './paths.ts'
import { asReadOnly } from './read-only.ts'
import { findRule } from './rules.ts'
import { type ShellPart, shellParts } from './shell-parts.ts'
import { ask, byRules, isRestriction, type Policy, strictest, type Verdict } from './verdict.ts'

const UNPARSED = 'the command cannot be parsed'
/** Words, paths and the simplest operators, which mean the same to every shell. */
const PORTABLE = /^(?:[\w ./:,@+|;&-]|(?<=\w)=|'[\w ./:,@+=*-]*'|"[\w ./:,@+=*-]*")*$/

function byCommandRules(policy: Policy, tool: string, { text, spellings }: ShellPart): Verdict | undefined {
  const granted = grantsThatHold(policy.granted, tool, text)
  return byRules({ ...policy, granted }, { tools: [tool], texts: spellings }, text, grantFor(tool, text))
}

/** Nobody can tell whether a command writes a path that it names. A skill's own scripts may be run where they are. */
const namesOrigin = (policy: Policy, path: string): Verdict | undefined => {
  const stray = strayFromWorktree(policy, path)
  return stray && !policy.isPointedTo(realPath(path)) ? stray : undefined
}

/** What the `deny` and `ask` rules hold against a part, and against the files that it names. */
function restrictionsOn(policy: Policy, part: ShellPart): Verdict[] {
  const { cwd, root } = policy.project
  const { redirect, args, unparsed } = part
  const { ask: asking, deny } = policy.rules
  // `--file=x` and `HEAD:x` name a file too.
  const named = args.flatMap((arg) => [arg, arg.replace(/^.*?[=:]/, '')])
  // To git, what follows a revision starts at the root.
  const inRevisions = part.text.startsWith('git ') ? args.flatMap((arg) => /:([^:]+)$/.exec(arg)?.[1] ?? []) : []
  const verdicts: (Verdict | undefined)[] = [
    byCommandRules(policy, 'bash', part),
    redirect && judgePath(policy, redirect.access, resolvePath(cwd, redirect.path)),
    ...named.map((arg) => fileRestriction(policy, resolvePath(cwd, arg))),
    ...inRevisions.map((path) => fileRestriction(policy, resolvePath(root, path))),
    ...(policy.project.origin ? named.map((arg) => namesOrigin(policy, resolvePath(cwd, arg))) : []),
    unparsed && asking.length + deny.length > 0
      ? { kind: 'ask', reason: UNPARSED, grants: [], isByRule: true }
      : undefined,
  ]
  return verdicts.filter((verdict): verdict is Verdict => verdict !== undefined && isRestriction(verdict))
}

/** Whether a part may run outside the sandbox, under this tool's rules. */
function judgePart(policy: Policy, tool: string, part: ShellPart): Verdict {
  const { redirect, isLiteral, unparsed } = part
  if (unparsed) return { kind: 'ask', reason: UNPARSED, grants: [] }
  if (redirect?.access === 'read' && isLiteral)
    return judgePath(policy, 'read', resolvePath(policy.project.cwd, redirect.path))
  return (
    byCommandRules(policy, tool, part) ?? ask(grantFor(tool, part.text), redirect && `it redirects to ${redirect.path}`)
  )
}

/** Only what rules hold against a command line. */
export function restrictionsOnCommand(policy: Policy, command: string, parts = shellParts(command)): Verdict {
  const denied = findRule(policy.rules.deny, { tools: ['bash'], texts: [command] }, true)
  if (denied) return { kind: 'deny', reason: `the rule '${denied}' denies it` }
  return strictest(parts.flatMap((part) => restrictionsOn(policy, part)))
}

/** Parts that no rule allows may still run if they are read-only, in a form that can do nothing else. */
async function judgeParts(
  policy: Policy,
  tool: string,
  command: string,
  parts: ShellPart[],
): Promise<{ verdict: Verdict; isReadOnly: boolean }> {
  const verdicts: Verdict[] = []
  let [rewritten, copied, isReadOnly, isConfined] = ['', 0, true, false]
  for (const part of parts) {
    const feedsInput = part.redirect?.access === 'read' && part.isLiteral
    const verdict = policy.mode === 'read-only' && !feedsInput ? ask('') : judgePart(policy, tool, part)
    const safe = verdict.kind === 'ask' && part.plain && (await asReadOnly(policy, part))
    if (safe && part.plain) {
      rewritten += command.slice(copied, part.plain.start) + safe.text
      isConfined ||= safe.isConfined
      copied = part.plain.end
    } else {
      verdicts.push(verdict)
      isReadOnly &&= feedsInput
    }
  }
  const verdict = strictest(verdicts)
  if (verdict.kind !== 'allow' || copied === 0) return { verdict, isReadOnly }
  const execution = { kind: 'rewritten', command: rewritten + command.slice(copied), isReadOnly, isConfined } as const
  return { verdict: { kind: 'allow', execution }, isReadOnly }
}

const allowsAll = ({ rules, granted }: Policy, tool: string): boolean =>
  [...rules.allow, ...granted].some((rule) => rule === tool || rule === `${tool}:*`)

/**
 * Input to a job's terminal. Rules can hold it back as they would a command. But any program may be reading it, so no
 * rule for some commands allows it, and neither does whatever allowed the job.
 */
export function judgeInput(
  policy: Policy,
  text: string,
  { confinement, cwd }: NonNullable<Effects['typedInto']>,
): Verdict {
  const { mode, rules } = policy
  const there = { ...policy, project: { ...policy.project, cwd } }
  // Most input is not meant for a shell, which matters only where there are rules about commands.
  const hasCommandRules = [...rules.ask, ...rules.deny].some((rule) => /^(bash|unconfined)\b/.test(rule))
  const parts = [...new Set([text, ...text.split('\n')])]
    .flatMap((each) => shellParts(each))
    .filter(({ unparsed }) => hasCommandRules || !unparsed)
  const isOutside = mode === 'sandbox' && !confinement
  const onLeaving = isOutside ? parts.flatMap((part) => byCommandRules(policy, 'unconfined', part) ?? []) : []
  const restriction = strictest([restrictionsOnCommand(there, text, parts), ...onLeaving])
  if (restriction.kind === 'deny' || mode === 'auto') return restriction
  if (confinement === 'read-only' || (confinement && mode === 'sandbox'))
    return { ...restriction, execution: { kind: 'sandbox', isReadOnly: confinement === 'read-only' } }
  if (allowsAll(policy, isOutside ? 'unconfined' : 'bash')) return restriction
  const always: Verdict = { kind: 'ask', reason: 'input to a job can run any command', grants: [] }
  // The first reason is the one shown, and that input is no shell command is not a reason.
  return strictest(parts.some(({ unparsed }) => unparsed) ? [always, restriction] : [restriction, always])
}

/** @param unconfined the model asks to run it outside any sandbox */
async function judgeCommand(policy: Policy, command: string, unconfined = false): Promise<Verdict> {
  const { mode } = policy
  const parts = shellParts(command)
  const onLeaving = unconfined ? parts.flatMap((part) => byCommandRules(policy, 'unconfined', part) ?? []) : []
  const restriction = strictest([restrictionsOnCommand(policy, command, parts), ...onLeaving])
  if (restriction.kind === 'deny' || mode === 'auto') return restriction
  if (mode === 'sandbox' && !unconfined) return { ...restriction, execution: { kind: 'sandbox' } }
  if (mode === 'read-only') {
    if (!unconfined && (await policy.canConfineReadOnly()))
      return { ...restriction, execution: { kind: 'sandbox', isReadOnly: true } }
    return unconfined || restriction.kind === 'ask'
      ? ask('')
      : (await judgeParts(policy, 'bash', command, parts)).verdict
  }
  // A `bash:` rule never opens the sandbox, since the model may have rewritten what `npm test` runs.
  const tool = mode === 'sandbox' ? 'unconfined' : 'bash'
  if (policy.hasOtherShell && !PORTABLE.test(command) && !allowsAll(policy, tool))
    return strictest([restriction, { kind: 'ask', reason: 'rules cannot tell how this shell reads it', grants: [] }])
  if (restriction.kind === 'allow') {
    const { verdict, isReadOnly } = await judgeParts(policy, tool, command, parts)
    // Whoever asks to run nothing but read-only commands unconfined wants them as they were written.
    if (!(unconfined && isReadOnly)) return verdict
  }
  return strictest([restriction, ...parts.map((part) => judgePart(policy, tool, part))])
}

/** @param folder where it is to run, if not in the working directory */
export async function judgeCommandIn(
  folder: string | undefined,
  policy: Policy,
  command: string,
  unconfined?: boolean,
): Promise<Verdict> {
  const { project, defaultRules } = policy
  const cwd = folder && realPath(folder)
  if (!cwd || cwd === realPath(project.cwd)) return judgeCommand(policy, command, unconfined)
  const stray = strayFromWorktree(policy, cwd)
  if (stray) return stray
  // What makes a read-only command safe was worked out for the working directory's repository, and this may be another.
  const there = { ...policy, project: { ...project, cwd }, defaultRules: { ...defaultRules, allow: [] } }
  const judged = await judgeCommand(there, command, unconfined)
  if (judged.kind === 'deny') return judged
  const restriction = fileRestriction(policy, cwd)
  const verdict = restriction && isRestriction(restriction) ? { ...restriction, execution: judged.execution } : judged
  if (verdict.kind === 'deny' || isInside(project.root, cwd)) return verdict
  return { kind: 'ask', reason: `${cwd} is outside the checkout`, grants: [], execution: verdict.execution }
}
