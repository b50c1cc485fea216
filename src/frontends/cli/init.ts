import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from '../../system/files.ts'
import { configDir, shipped, shortPath } from '../../system/paths.ts'
import { EXIT, print } from './exit.ts'

/** Writes a starting config, and settings that give lua-language-server the API. Overwrites nothing. */
export function init(): number {
  const luarc = { 'runtime.version': 'Lua 5.3', 'workspace.library': [shipped('lua', 'types')] }
  const files = {
    'config.lua': readFileSync(shipped('defaults', 'starter.lua')),
    '.luarc.json': `${JSON.stringify(luarc, null, 2)}\n`,
  }
  for (const [name, content] of Object.entries(files)) {
    const path = join(configDir(), name)
    const exists = lstatSync(path, { throwIfNoEntry: false })
    if (!exists) writeAtomic(path, content)
    print(exists ? `Kept ${shortPath(path)}, which already exists.` : `Wrote ${shortPath(path)}`)
  }
  return EXIT.done
}
