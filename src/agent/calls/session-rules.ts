// The rules that follow from the state of a session: its added folders, and the ports that its jobs have published.

import { escapeGlob } from '../../policy/rules.ts'
import type { Rules, Settings } from '../../settings/settings.ts'
import type { Agent } from '../agent.ts'

const everyone = ({ main }: Agent): Agent[] => [main, ...main.descendants]

/** Finds what the session's jobs listen on now, since the last poll may be a moment old. */
export const updatePorts = (agent: Agent): Promise<unknown> =>
  Promise.all(everyone(agent).map(({ sandbox }) => sandbox?.ports.update()))

const publishedHosts = (agent: Agent): string[] =>
  everyone(agent)
    .flatMap(({ jobs }) => jobs.all.flatMap(({ ports }) => ports))
    .filter(({ hosts }) => hosts.length > 0)
    .flatMap(({ port, hosts }) =>
      ['localhost', ...hosts].map((host) => `${host.includes(':') ? `[${host}]` : host}:${port}`),
    )

/** Like imported rules, these are not the user's own, and so open no protected path. */
export function sessionRules(agent: Agent, { rules, addedDirs = [] }: Settings): Rules {
  const tools = agent.host.mode() === 'ask' ? ['read'] : ['read', 'write']
  const allow = [
    ...addedDirs.flatMap((dir) => tools.map((tool) => `${tool}:${escapeGlob(dir)}`)),
    ...publishedHosts(agent).map((host) => `fetch:${host}`),
  ]
  return allow.length > 0 ? { ...rules, allow: [...rules.allow, ...allow], own: rules.own ?? rules } : rules
}
