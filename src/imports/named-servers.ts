// The servers that the user names for one run. Unlike imported ones, none is left out for a fault.
import { messageOf, UsageError } from '../core/errors.ts'
import type { McpServer } from '../settings/settings.ts'
import { JsonFile } from './json-file.ts'
import { DISABLED, readServerFile, serverFrom } from './servers.ts'

/** @param name how messages refer to the text */
export function serversIn(text: string, name: string, root: string, warn: (text: string) => void): McpServer[] {
  const file = new JsonFile(name, 'user', { text })
  const site = { root, mainRoot: root, cwd: root, plugins: [] }
  const entries = readServerFile(file, { kind: 'settings', path: name, owner: 'user', dir: root }, site)
  if (!file.top && entries.length === 0) throw new UsageError(`${name} is empty.`)
  return entries.flatMap(({ effect, line, what, reason, fault }) => {
    const where = `${name}, line ${line}`
    if (fault) throw new UsageError(`${where}: ${what} ${reason}.`)
    if (effect?.kind === 'server') {
      try {
        return serverFrom(effect, {})
      } catch (error) {
        throw new UsageError(`${where}: the ${what} cannot start: ${messageOf(error)}.`)
      }
    }
    if (reason === DISABLED) return []
    if (what.startsWith('MCP server')) throw new UsageError(`${where}: the ${what} cannot start: ${reason}.`)
    warn(`${where}: ${what} is left out: ${reason}.`)
    return []
  })
}
