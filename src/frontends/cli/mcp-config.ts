// The servers that `--mcp-config` names, in Claude Code's format.
import { messageOf, UsageError } from '../../core/errors.ts'
import { JsonFile } from '../../imports/json-file.ts'
import { DISABLED, readServerFile, serverFrom } from '../../imports/servers.ts'
import type { McpServer } from '../../settings/settings.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import { printError } from './exit.ts'
import type { Flags } from './flags.ts'
import { readNamed, workingDirectory } from './session-options.ts'

function serversIn(given: string, root: string): McpServer[] {
  const isText = given.trimStart().startsWith('{')
  const path = isText ? '' : resolvePath(workingDirectory(), given)
  // The text may hold a token, so no message repeats it.
  const name = isText ? 'The text of --mcp-config' : `--mcp-config ${shortPath(path)}`
  const file = new JsonFile(path, 'user', { text: isText ? given : readNamed('mcp-config', path) })
  const site = { root, mainRoot: root, cwd: root, plugins: [] }
  const entries = readServerFile(file, { kind: 'settings', path, owner: 'user', dir: root }, site)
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
    // A run must not go ahead without a server that it asked for.
    if (what.startsWith('MCP server')) throw new UsageError(`${where}: the ${what} cannot start: ${reason}.`)
    printError(`warning: ${where}: ${what} is left out: ${reason}.`)
    return []
  })
}

export function readMcpConfig({ 'mcp-config': given = [], directory = '.' }: Flags): McpServer[] {
  return given.flatMap((each) => serversIn(each, resolvePath(workingDirectory(), directory)))
}
