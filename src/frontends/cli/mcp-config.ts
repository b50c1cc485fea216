import { serversIn } from '../../imports/named-servers.ts'
import type { McpServer } from '../../settings/settings.ts'
import { resolvePath, shortPath } from '../../system/paths.ts'
import { printError } from './exit.ts'
import type { Flags } from './flags.ts'
import { readNamed, workingDirectory } from './session-options.ts'

/** The servers that `--mcp-config` names, in Claude Code's format. */
export function readMcpConfig({ 'mcp-config': all = [], directory = '.' }: Flags): McpServer[] {
  const root = resolvePath(workingDirectory(), directory)
  const warn = (text: string): void => printError(`warning: ${text}`)
  return all.flatMap((given) => {
    // The text may hold a token, so no message repeats it.
    if (given.trimStart().startsWith('{')) return serversIn(given, 'The text of --mcp-config', root, warn)
    const path = resolvePath(workingDirectory(), given)
    return serversIn(readNamed('mcp-config', path), `--mcp-config ${shortPath(path)}`, root, warn)
  })
}
