import { basename, join } from 'node:path'
import { isPointedTo } from '../../context/discover.ts'
import { oneLine, shellQuoted } from '../../core/text.ts'
import type { Question, ToolCall } from '../../core/types.ts'
import { type Call, isPlainQuestion, judge } from '../../policy/policy.ts'
import { hidingRules } from '../../policy/rules.ts'
import type { Execution, Policy, Verdict } from '../../policy/verdict.ts'
import { homeOf } from '../../project/checkout.ts'
import { approvalKey } from '../../project/identity.ts'
import { findConfiner } from '../../sandbox/availability.ts'
import { pluginDirs, type Rules } from '../../settings/settings.ts'
import { approvals } from '../../store/user-data.ts'
import { isInside, keptOutputDir, realPath, shortPath } from '../../system/paths.ts'
import { denial, fire, type Turn } from '../turn.ts'
import { sessionRules, updatePorts } from './session-rules.ts'

type Asking = Extract<Verdict, { kind: 'ask' }>

export interface ProposedCall extends ToolCall, Call {
  /** Rules that hold for this call alone. */
  granted?: string[]
  /** How to put it to the user, if not in the usual words. */
  question?: Pick<Question, 'title' | 'detail'>
  /** The diff that it would make. */
  preview?(): Promise<string | undefined>
}

export function policyFor({ agent, settings, context }: Turn, alsoGranted: string[] = []): Policy {
  // Rules go by the folder that the tools start in, which moves if it is removed.
  const project = { ...context.project, cwd: agent.cwd }
  const remembered = settings.bare ? [] : (approvals.read().projects[approvalKey(project)] ?? [])
  const mode = agent.host.mode()
  const hiding = mode === 'sandbox' ? hidingRules(settings.sandbox.hide, project.root) : []
  return {
    mode,
    hasOtherShell: basename(settings.options.shell) !== 'bash',
    isReader: agent.options.isReader ?? false,
    rules: { ...sessionRules(agent, settings), deny: [...settings.rules.deny, ...hiding] },
    defaultRules: settings.defaultRules,
    granted: [...alsoGranted, ...agent.host.granted, ...remembered],
    hosts: settings.sandbox.hosts,
    project,
    pluginDirs: pluginDirs(settings),
    isPointedTo: (path) => isPointedTo(context, path) || isInside(realPath(keptOutputDir(agent.host.log.id)), path),
    isScratch: (path) => agent.sandbox?.holds(path) ?? false,
    async readOnlyWrapper(program, files) {
      if (process.platform !== 'linux' || 'problem' in findConfiner(project.root)) return undefined
      const { sandboxOf, profileOf } = await import('./sandbox.ts')
      return sandboxOf(agent, project).readOnlyWrapper(profileOf(agent, settings, context), program, files)
    },
    async canConfineReadOnly() {
      // On macOS the sandbox is used only once the user has chosen it.
      const isChosen = process.platform === 'linux' || mode === 'sandbox' || agent.main.sandbox !== undefined
      if (!isChosen || 'problem' in findConfiner(project.root)) return false
      const { sandboxOf, profileOf } = await import('./sandbox.ts')
      return sandboxOf(agent, project).works({ ...profileOf(agent, settings, context), isReadOnly: true })
    },
  }
}

/** The rules that git's files have been checked against. */
const checkedRules = new WeakSet<Rules>()

async function warnOfHistory({ agent, settings }: Turn, policy: Policy): Promise<void> {
  if (checkedRules.has(settings.rules) || !settings.rules.deny.some((rule) => rule.startsWith('read:'))) return
  checkedRules.add(settings.rules)
  const { deniedTrackedFile } = await import('../../policy/denied-in-git.ts')
  const file = await deniedTrackedFile({ ...policy, rules: settings.rules }).catch(() => undefined)
  const message =
    "a rule denies reading it, but git tracks it, so a command that sets out to could dig it out of git's history. For that reason, read-only mode runs no commands here."
  if (file) agent.host.warn([{ path: join(homeOf(policy.project).root, file), message }])
}

const luaString = (text: string): string => (/['\\\n]/.test(text) ? JSON.stringify(text) : `'${text}'`)

function describeCall(
  { name, args, details, effects }: ProposedCall,
  { mode, project }: Policy,
): Pick<Question, 'title' | 'detail'> {
  const { command, cwd, unconfined, reads, writes, hosts, undeclared } = effects
  if (effects.typedInto)
    return {
      title: `Type this into job ${args.id}${unconfined && mode === 'sandbox' ? ', outside the sandbox' : ''}?`,
      detail:
        String(args.input).trim() === command
          ? command
          : `${JSON.stringify(args.input)}\n\nWith what was typed before, it reads:\n${command}`,
    }
  if (command !== undefined)
    return {
      title: `Run this command${cwd ? ` in ${args.cwd}` : ''}${unconfined && mode === 'sandbox' ? ' outside the sandbox' : ''}?`,
      detail: command,
    }
  if (undeclared && (reads ?? writes ?? hosts)) {
    const short = (paths?: string[]): string[] | undefined => paths?.map((path) => shortPath(path, project.cwd))
    const acts = Object.entries({ read: short(reads), write: short(writes), reach: hosts })
    const lines = acts.flatMap(([verb, all = []]) => all.map((each) => `${verb} ${each}`))
    // A title has little room, and what is being allowed must show in full.
    const [only] = lines.length === 1 ? lines : []
    const detail = [...(only ? [] : lines), JSON.stringify(args, null, 2)].join('\n')
    return { title: `Allow ${name} to ${only ?? 'do all this'}?`, detail }
  }
  if (reads ?? writes) return { title: `Allow ${name} ${details?.subject}?` }
  return { title: `Allow ${name}?`, detail: JSON.stringify(args, null, 2) }
}

function withNobodyToAsk({ grants, reason, isByRule, isFirm }: Asking, { mode }: Policy): string {
  const flags = grants.map((grant) => `--allow ${shellQuoted(grant)}`).join(' ')
  const rule = `pass ${flags}, or add to config.lua: agent.add_permissions { allow = { ${grants.map(luaString).join(', ')} } }`
  const ways = [
    mode !== 'sandbox' && !isFirm && 'run with --mode auto',
    isByRule ? 'change that rule' : grants.length > 0 && rule,
  ]
  const advice = ways.filter(Boolean).join(', or ')
  return `Not allowed: it needs approval${reason ? ` (${reason})` : ''} and nobody is here to give it.${advice && ` To allow it, ${advice}`}`
}

/** Throws unless the user agrees. Gives whether they granted other rules than those on offer. */
async function askUser(turn: Turn, policy: Policy, call: ProposedCall, { grants, reason }: Asking): Promise<boolean> {
  const { agent, asker = agent.name } = turn
  const { host } = agent
  const { id, name, args, details } = call
  const { title, detail } = call.question ?? describeCall(call, policy)
  const hint = oneLine(grants.join(', '), 200)
  const lasting = [
    { value: 'session', label: 'Yes, for this session', hint },
    { value: 'always', label: 'Yes, always in this project', hint },
  ]
  const question: Omit<Question, 'id'> = {
    kind: 'approval',
    title: `${asker ? `${asker} asks: ` : ''}${title}${reason ? ` (${reason})` : ''}`,
    agent: agent.isMain ? undefined : agent.id,
    detail,
    diff: await call.preview?.(),
    options: [
      { value: 'once', label: 'Yes, once' },
      ...(grants.length > 0 ? lasting : []),
      { value: 'no', label: 'No' },
    ],
    deliberate: true,
    rules: grants,
    tool_call: { id, name, args, details },
  }
  const { value, reason: why, rules = grants } = await host.ask(question, turn.signal)
  if (value === null || value === 'no') throw denial(turn, call, `The user refused this call${why ? `: ${why}` : '.'}`)
  // A bare run does not read what is remembered.
  if (value === 'session' || (value === 'always' && turn.settings.bare)) host.granted.push(...rules)
  const key = approvalKey(policy.project)
  if (value === 'always')
    approvals.update(({ projects }) => {
      projects[key] = [...new Set([...(projects[key] ?? []), ...rules])]
    })
  return value !== 'once' && String(rules) !== String(grants)
}

/** Resolves if the call may run, asking Lua and then the user where the policy says to. Otherwise throws what to tell the model. */
export async function authorize(turn: Turn, call: ProposedCall): Promise<Execution | undefined> {
  const { agent, settings } = turn
  if (call.effects.hosts && call.effects.undeclared) await updatePorts(agent)
  const policy = policyFor(turn, call.granted)
  if (call.effects.command !== undefined) await warnOfHistory(turn, policy)
  const verdict = await judge(policy, call)
  if (verdict.kind === 'deny') throw denial(turn, call, `Not allowed: ${verdict.reason}.`)
  if (verdict.kind === 'allow') return verdict.execution

  const { id, name, args } = call
  const { allow, block } = await fire(turn, 'approval', { id, name, args })
  if (block) throw denial(turn, call, `Blocked: ${block}`)
  if (allow) return verdict.execution
  if (name !== 'network' && (await settings.hooks.approves?.(call, isPlainQuestion(policy, call, verdict), turn)))
    return verdict.execution
  if (!agent.host.attended) throw denial(turn, call, withNobodyToAsk(verdict, policy))
  const wasEdited = await askUser(turn, policy, call, verdict)
  if (wasEdited && (await judge(policyFor(turn), call)).kind === 'ask')
    agent.main.notify(
      'warning',
      'The rule as you edited it does not cover this call, so the next one will ask again. See /permissions.',
    )
  return verdict.execution
}
