import type { Options, Provider } from '../settings/settings.ts'
import { DataFile } from '../system/data-file.ts'

/** What the user chose in /settings and /login. config.lua outranks it. */
export interface SavedSettings {
  options: Partial<Options>
  model?: string
  providers: Provider[]
}

export const savedSettings = new DataFile<SavedSettings>('settings.json', 1, () => ({ options: {}, providers: [] }))

/** By a checkout's real path: the hash of the Lua that the user trusted, or `never`. */
export const trust = new DataFile<{ checkouts: Record<string, string> }>('trust.json', 1, () => ({ checkouts: {} }))

/** By a checkout's real path, or the user's folder: the hashes of the imported settings that the user trusted, or `never`. */
export const importTrust = new DataFile<{ places: Record<string, string[] | 'never'> }>('import-trust.json', 1, () => ({
  places: {},
}))

/** By a remote's full address or a real path: the rules granted with "always". */
export const approvals = new DataFile<{ projects: Record<string, string[]> }>('approvals.json', 1, () => ({
  projects: {},
}))

/** By provider name. */
export const credentials = new DataFile<{ keys: Record<string, string> }>('credentials.json', 1, () => ({ keys: {} }))

export const storedKey = (provider: string): string | undefined =>
  new Map(Object.entries(credentials.read().keys)).get(provider)

/** What was typed in the chat, oldest first. */
export const inputHistory = new DataFile<{ entries: string[] }>('history.json', 1, () => ({ entries: [] }))
