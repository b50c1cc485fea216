// Where other agents keep instructions, commands, skills and sub-agents. The code that reads them loads only if they exist.
import { homedir } from 'node:os'
import { childOf, type Finder, type Place } from '../context/finder.ts'
import type { ImportedItem, Importer, Offer } from '../context/imported.ts'
import type { Skill } from '../context/skills.ts'
import type { Settings } from '../settings/settings.ts'
import { configDir } from '../system/paths.ts'
import { PLUGIN_PARTS } from './places.ts'
import { unreadInstructions } from './unread.ts'

/** Whether this is a name that instructions go by, beside AGENTS.md. */
export const isStandIn = (path: string): boolean => /(^|\/)claude\.md$/i.test(path)

/** Those that Rille reads, and those that only describe a skill. */
const SKILL_KEYS =
  /^(name|description|argument[-_]hint|allowed[-_]tools|disable[-_]model[-_]invocation|license|compatibility|metadata|version|author)$/i

function unreadKeysOf({ path, scope, keys }: Skill): ImportedItem[] {
  const unread = scope === 'plugin' || path.includes('/.claude/') ? keys.filter((key) => !SKILL_KEYS.test(key)) : []
  return unread.map((what) => ({ path, what, status: 'unused', reason: 'the skill runs without it' }))
}

/** For one discovery of the context. `fromSettings` is the account of the files that hold settings. */
export function importerFor({ options, plugins }: Settings, cwd: string, fromSettings: ImportedItem[]): Importer {
  const isOn = options.other_tools_dirs
  const home: Place = { path: homedir(), scope: 'user' }
  const notes: ImportedItem[] = []
  const searched: Place[] = []

  /** Home's own .claude belongs to the user's scope, though home may lie on the way down to the checkout. */
  function innerFiles(finder: Finder, dir: Place): Place[] {
    const isUsers = dir.scope === 'user' && dir.path === configDir()
    const holder = isUsers ? home : dir.scope === 'repository' && dir.path !== home.path ? dir : undefined
    const folder = holder && finder.folder(holder, '.claude')
    return folder ? finder.named(folder, 'CLAUDE.md') : []
  }

  return {
    instructionsIn(finder, dir) {
      const names = finder.list(dir).filter(({ name }) => /^\.?claude/i.test(name))
      if (names.length === 0 && dir.scope !== 'user') return { standIns: [], additions: [] }
      const standIns = [finder.named(dir, 'CLAUDE.md')]
      if (!isOn) return { standIns, additions: [] }
      return { standIns: [...standIns, innerFiles(finder, dir)], additions: finder.named(dir, 'CLAUDE.local.md') }
    },

    async offerIn(finder, dir): Promise<Offer | undefined> {
      if (dir.scope === 'plugin') {
        const plugin = [...plugins.values()].find((each) => each.dir === dir.path)
        const parts = finder.list(dir).filter(({ name }) => PLUGIN_PARTS.includes(name))
        if (!isOn) for (const { name } of parts) finder.skip(childOf(dir, name).path, 'other_tools_dirs is off')
        return isOn && plugin && parts.length > 0
          ? (await import('./offers.ts')).pluginOffer(finder, plugin, notes)
          : undefined
      }
      if (!isOn) return undefined
      searched.push(dir)
      const [claude, shared] = [finder.folder(dir, '.claude'), finder.folder(dir, '.agents', 'skills')]
      if (!claude && !shared) return undefined
      const base = dir.scope === 'user' ? undefined : dir.path
      const offer = claude
        ? (await import('./offers.ts')).folderOffer(finder, claude, base, notes)
        : { rules: [], templates: [], skills: [], agents: [] }
      return { ...offer, skills: [...offer.skills, ...(shared ? [shared] : [])] }
    },

    account: (finder, taken, skills) => [
      ...fromSettings,
      ...notes,
      ...skills.flatMap(unreadKeysOf),
      ...searched.flatMap((dir) => unreadInstructions(finder, dir, taken, cwd)),
    ],
  }
}
