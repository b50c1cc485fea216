// Where Claude Code keeps the files that hold settings.
import { homedir } from 'node:os'
import { join, relative } from 'node:path'
import type { LoadedPlugin } from '../settings/settings.ts'
import { directoriesDown } from '../system/paths.ts'

/** Whose word a file is. A plugin that the user's config adds is trusted by that. */
export type Owner = 'user' | 'repository' | 'plugin'

export interface Site {
  root: string
  /** The main checkout, which differs from the root in a worktree. */
  mainRoot: string
  cwd: string
  plugins: LoadedPlugin[]
}

export interface Source {
  kind: 'settings' | 'servers' | 'state' | 'plugin'
  path: string
  owner: Owner
  /** The folder that the file speaks for. */
  dir: string
  plugin?: LoadedPlugin
}

export const MANIFEST = '.claude-plugin/plugin.json'
export const MARKETPLACE = '.claude-plugin/marketplace.json'
export const PLUGIN_HOOKS = 'hooks/hooks.json'
export const SERVERS = '.mcp.json'

/** What makes a folder one of Claude Code's plugins. */
export const PLUGIN_PARTS = ['.claude-plugin', 'commands', 'agents', 'hooks', SERVERS]

export const userDir = (): string => join(homedir(), '.claude')

/** Every file that could hold settings, lowest precedence first. */
export function sourcesOf({ root, mainRoot, cwd, plugins }: Site): Source[] {
  const user: Source = { kind: 'settings', path: join(userDir(), 'settings.json'), owner: 'user', dir: userDir() }
  const ofPlugins = plugins.toReversed().flatMap((plugin) => {
    // The hash of a repository's Lua covers none of these files.
    const owner = plugin.byRepository ? 'repository' : 'plugin'
    const { dir } = plugin
    return [MANIFEST, MARKETPLACE, PLUGIN_HOOKS, SERVERS].map(
      (name): Source => ({ kind: 'plugin', path: join(dir, name), owner, dir, plugin }),
    )
  })
  const dirs = directoriesDown(root, cwd)
  const ofDir = (dir: string, kind: Source['kind'], path: string): Source => ({ kind, path, owner: 'repository', dir })
  const ofRepository = dirs.flatMap((dir) => [
    ofDir(dir, 'settings', join(dir, '.claude', 'settings.json')),
    ofDir(dir, 'settings', join(dir, '.claude', 'settings.local.json')),
    ofDir(dir, 'servers', join(dir, SERVERS)),
  ])
  // Git ignores this file, so a worktree has no copy of it.
  const ofMainCheckout = (mainRoot === root ? [] : dirs).map((dir) =>
    ofDir(dir, 'settings', join(mainRoot, relative(root, dir), '.claude', 'settings.local.json')),
  )
  const state: Source = { kind: 'state', path: join(homedir(), '.claude.json'), owner: 'user', dir: root }
  return [...ofPlugins, user, state, ...ofMainCheckout, ...ofRepository.filter(({ path }) => path !== user.path)]
}
