// Gives an agent its sandbox. Only a session that confines something loads this.

import { homedir } from 'node:os'
import { basename, dirname } from 'node:path'
import type { Context } from '../../context/discover.ts'
import type { Confining } from '../../lsp/server.ts'
import type { Checkout } from '../../project/checkout.ts'
import type { Profile } from '../../sandbox/profile.ts'
import { Sandbox } from '../../sandbox/sandbox.ts'
import { pluginDirs, type Settings } from '../../settings/settings.ts'
import { isInside, realPath, shipped } from '../../system/paths.ts'
import type { Agent } from '../agent.ts'

/** @param ownFolder gives the one for programs that also write this folder */
export function sandboxOf(agent: Agent, checkout: Checkout, ownFolder?: string): Sandbox {
  agent.signal.throwIfAborted()
  const sandbox = agent.sandboxes.get(ownFolder) ?? new Sandbox(checkout)
  agent.sandboxes.set(ownFolder, sandbox)
  return sandbox
}

/** A folder of skills counts as one, so that a new skill in it takes no new mount. */
function skillDirs({ skills, project }: Context): string[] {
  const dirs = skills
    .flatMap(({ path }) => [path, realPath(path)])
    .flatMap((path) => (basename(path).toLowerCase() === 'skill.md' ? dirname(path) : []))
  const wider = dirs.map((dir) => (basename(dirname(dir)) === 'skills' ? dirname(dir) : dir))
  return [...new Set(wider)]
    .filter(
      (dir) => !isInside(dir, homedir()) && ![project.root, shipped('defaults')].some((shown) => isInside(shown, dir)),
    )
    .sort()
}

/** @param context absent before the first turn */
export function profileOf(
  { host }: Agent,
  { sandbox, rules, providers, plugins, addedDirs = [] }: Settings,
  context?: Context,
): Profile {
  const keyNames = [...providers.values()].flatMap(({ api_key_env }) => api_key_env ?? [])
  return {
    ...sandbox,
    write: [...sandbox.write, ...addedDirs],
    deny: rules.deny,
    ask: rules.ask,
    keyNames,
    configFiles: host.configFiles(),
    pluginDirs: pluginDirs({ plugins }),
    skillDirs: context ? skillDirs(context) : [],
  }
}

/** How a language server is confined, if the mode wants that. */
export const serverConfining = (agent: Agent, settings: Settings, context: Context): Confining | undefined =>
  agent.host.mode() === 'sandbox'
    ? { checkout: context.project, profile: profileOf(agent, settings, context) }
    : undefined
