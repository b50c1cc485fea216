// Decides which entries are in force, and lays them under a config's settings.
import { relative } from 'node:path'
import type { ImportedItem } from '../context/imported.ts'
import { messageOf } from '../core/errors.ts'
import { escapeGlob } from '../policy/rules.ts'
import type { McpServer, Rules, Settings } from '../settings/settings.ts'
import { shortPath } from '../system/paths.ts'
import type { Entry, Hook } from './entry.ts'
import { secretsIn } from './hook-files.ts'
import { serverFrom } from './servers.ts'

export interface InForce {
  items: ImportedItem[]
  hooks: Hook[]
  /** The settings with all but the hooks. */
  settings: Settings
}

type Outcome = Pick<ImportedItem, 'status' | 'reason'>

/** Why an entry that needs trust does not have it. */
export type Gate = (entry: Entry) => Outcome | undefined

const unused = (reason: string): Outcome => ({ status: 'unused', reason })

/** The entries that another one turns off or outranks, each with the reason. */
function overruled(entries: Entry[], { mcpServers }: Settings, gate: Gate): Map<Entry, string> {
  const reasons = new Map<Entry, string>()
  const switchOf = (owner: Entry['owner']): Entry | undefined => {
    const last = entries.findLast((entry) => entry.owner === owner && entry.effect?.kind === 'hooks-off')
    return last?.effect?.kind === 'hooks-off' && last.effect.isOff ? last : undefined
  }
  const [users, repositorys] = [switchOf('user'), switchOf('repository')]
  const servers = entries
    .flatMap((entry) => (entry.effect?.kind === 'server' && !gate(entry) ? { entry, ...entry.effect } : []))
    .sort((a, b) => a.precedence - b.precedence)
  for (const entry of entries) {
    const { effect, owner } = entry
    if (effect?.kind === 'hook') {
      const off = users ?? (repositorys && (owner === 'repository' || !gate(repositorys)) ? repositorys : undefined)
      if (off) reasons.set(entry, `${shortPath(off.path)} sets disableAllHooks`)
    } else if (effect?.kind === 'server') {
      const off = entries.find((other) => other.effect?.kind === 'servers-off' && other.effect.name === effect.name)
      const winner = servers.findLast(({ name }) => name === effect.name)?.entry
      if (mcpServers.has(effect.name)) reasons.set(entry, 'your config has a server of that name')
      else if (off) reasons.set(entry, `${shortPath(off.path)} disables it`)
      else if (winner && winner !== entry && !gate(entry)) reasons.set(entry, `shadowed by ${shortPath(winner.path)}`)
    }
  }
  return reasons
}

/** The variables that a hook expects and would find empty. */
function lackedBy(hook: Hook, env: Record<string, string>, isOptional: boolean): string[] {
  const isSet = (name: string): boolean => name in hook.env || name in env || name in process.env
  return hook.expects.flatMap((each) => (each.isOptional === isOptional && !isSet(each.name) ? each.name : []))
}

export function inForce(entries: Entry[], own: Settings, root: string, gate: Gate): InForce {
  const reasons = overruled(entries, own, gate)
  const outcomeOf = (entry: Entry): Outcome => {
    const reason = reasons.get(entry) ?? entry.reason
    if (entry.fault) return { status: 'broken', reason }
    return reason ? unused(reason) : (gate(entry) ?? { status: 'used' })
  }
  const outcomes = new Map(entries.map((entry) => [entry, outcomeOf(entry)]))
  const used = entries.filter((entry) => outcomes.get(entry)?.status === 'used')
  const env = Object.fromEntries(
    used.flatMap(({ effect }) => (effect?.kind === 'env' ? [[effect.name, effect.value]] : [])),
  )

  const rules: Rules = {
    allow: [...own.rules.allow],
    ask: [...own.rules.ask],
    deny: [...own.rules.deny],
    own: own.rules,
    fence: {
      bars: used.flatMap(({ effect }) => (effect?.kind === 'fence' ? effect.access : [])),
      dirs: used.flatMap(({ effect }) => (effect?.kind === 'directory' ? effect.dir : [])),
    },
  }
  const ruleSources = new Map(own.ruleSources)
  const addRule = (list: 'allow' | 'ask' | 'deny', rule: string, { path }: Entry): void => {
    if (ruleSources.has(`${list} ${rule}`)) return
    rules[list].push(rule)
    ruleSources.set(`${list} ${rule}`, shortPath(path))
  }
  const [hooks, servers, write]: [Hook[], McpServer[], string[]] = [[], [], [...own.sandbox.write]]
  const read = new Set<string>()
  const notes: ImportedItem[] = []
  for (const entry of used) {
    const { effect } = entry
    if (effect && 'rules' in effect) for (const rule of effect.rules) addRule(effect.kind, rule, entry)
    else if (effect?.kind === 'hook') {
      // With a variable empty, `cd "$X"` stays in the project and `rm -r "$X/"*` starts at the root.
      const needed = lackedBy(effect.hook, env, false)
      const unfit = needed.length > 0 ? `it uses ${needed.join(' and ')}, which Rille does not set` : undefined
      hooks.push({ ...effect.hook, unfit })
      if (!unfit) for (const path of effect.hook.reads) read.add(path)
      const { path, line, what } = entry
      const advice = 'Set a value, or give the hook a default'
      if (unfit) outcomes.set(entry, { status: 'broken', reason: `does not run: ${unfit}. ${advice}` })
      else
        for (const name of lackedBy(effect.hook, env, true))
          notes.push({ path, line, what: `${name} in the ${what}`, ...unused('the hook runs without it') })
      // An edit there would run as code, or take a guard away.
      for (const path of effect.hook.scripts) addRule('ask', `write:${escapeGlob(relative(root, path))}`, entry)
    } else if (effect?.kind === 'directory') {
      write.push(effect.dir)
      for (const tool of own.options.mode === 'ask' ? ['read'] : ['read', 'write'])
        addRule('allow', `${tool}:${escapeGlob(effect.dir)}`, entry)
    } else if (effect?.kind === 'server') {
      try {
        servers.push(serverFrom(effect, env))
      } catch (error) {
        outcomes.set(entry, unused(messageOf(error)))
      }
    }
  }
  const mcpServers = new Map([...own.mcpServers, ...servers.map((server) => [server.name, server] as const)])
  const items = [...outcomes].map(([{ path, line, what, lua }, outcome]) => ({ path, line, what, ...outcome, lua }))
  const hide = [...own.sandbox.hide, ...[...read].flatMap(secretsIn)]
  const sandbox = { ...own.sandbox, read: [...own.sandbox.read, ...read], write, hide }
  return {
    items: [...items, ...notes],
    hooks,
    settings: { ...own, rules, ruleSources, mcpServers, env, sandbox },
  }
}
