import type { Rules, SandboxSettings } from '../settings/settings.ts'

/** What the config and the mode say, as far as the sandbox goes by them. */
export interface Profile extends SandboxSettings {
  deny: Rules['deny']
  ask: Rules['ask']
  /** The variables that hold providers' keys. */
  keyNames: string[]
  /** The Lua files that the config was loaded from. */
  configFiles: string[]
  pluginDirs: string[]
  skillDirs: string[]
  /** Commands may write only their private folders, and have no network. */
  isReadOnly?: boolean
}
