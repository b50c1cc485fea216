// The CLAUDE_ variables that Rille gives, and those that a hook expects.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { LoadedPlugin } from '../settings/settings.ts'
import { dataDir } from '../system/paths.ts'
import type { Site, Source } from './places.ts'

/** By name, so that it outlasts updates. A repository can give its plugin any name, so there the place counts too. */
function dataFolderOf({ name, dir, byRepository }: LoadedPlugin): string {
  const place = byRepository && process.getBuiltinModule('node:crypto').createHash('sha256').update(dir).digest('hex')
  return join(dataDir(), 'plugin-data', place ? `${name}@${place.slice(0, 16)}` : name)
}

export const makeDataFolder = (path: string): void => void mkdirSync(path, { recursive: true, mode: 0o700 })

/** Makes the data folder too, since whatever is told of it may enter it at once. */
export function pluginVariables(plugin: LoadedPlugin): Record<string, string> {
  const data = dataFolderOf(plugin)
  try {
    makeDataFolder(data)
  } catch {
    // Most of a plugin works without it. A hook tries again before it runs, and gives the cause.
  }
  return { CLAUDE_PLUGIN_ROOT: plugin.dir, CLAUDE_PLUGIN_DATA: data }
}

/** The variables that tell a hook or a server where it is. */
export const variablesOf = ({ kind, owner, dir, plugin }: Source, { root }: Site): Record<string, string> => ({
  CLAUDE_PROJECT_DIR: owner === 'repository' && kind !== 'plugin' ? dir : root,
  ...(plugin && pluginVariables(plugin)),
})

export interface Expected {
  name: string
  /** The code tests it or gives it a default, and so is written to work without it. */
  isOptional: boolean
}

const SOURCES_A_FILE = /(^|[;&|({]|\b(then|do|else)\s)\s*(\.|source)\s/m

/** The CLAUDE_ variables that pieces of shell code expand and do not set themselves. */
export function expectedBy(pieces: string[]): Expected[] {
  const code = pieces.join('\n').replace(/^\s*#.*/gm, '')
  const names = new Set(code.match(/(?<=(?<!\\)\$\{?)CLAUDE_\w+/g))
  // Claude Code fills these in with a plugin's options.
  const options = [...new Set(pieces[0]?.match(/(?<=\$\{)user_config\.\w+/g))].map((name) => ({
    name,
    isOptional: false,
  }))
  const variables = [...names].flatMap((name) => {
    const has = (pattern: string): boolean => new RegExp(pattern).test(code)
    if (has(String.raw`(?<![\w$\{])${name}\+?=|\b(for|read)\s[\w -]*\b${name}\b`)) return []
    const value = String.raw`"?\$\{?${name}\b\}?"?`
    const tests = [
      String.raw`\$\{${name}:?[-=+?]`,
      String.raw`(\[|\btest|!|&&|\|\|)\s+(-[a-z]\s+${value}(?!/)|-v\s+${name}\b|${value}\s+(\]|!?==?~?\s))`,
      String.raw`\bcase\s+${value}\s`,
    ]
    // The file that it loads may set the variable.
    return { name, isOptional: tests.some(has) || SOURCES_A_FILE.test(code) }
  })
  return [...options, ...variables]
}
