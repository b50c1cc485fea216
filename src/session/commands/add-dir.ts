import { UsageError } from '../../core/errors.ts'
import { addableDir, addDirs } from '../../store/added-dirs.ts'
import { isInside, shortPath } from '../../system/paths.ts'
import type { Invocation } from './command.ts'

export async function addDir({ agents, config, events, workspace, text }: Invocation): Promise<void> {
  if (!text) throw new UsageError('Usage: /add-dir DIR')
  const dir = addableDir(agents.main.cwd, text.replace(/^(['"])(.*)\1$/, '$2'))
  const { root } = await workspace.checkout()
  if ([root, ...(config.settings.addedDirs ?? [])].some((known) => isInside(known, dir)))
    return events.notify('info', `${shortPath(dir)} is part of the workspace already.`)
  addDirs(agents.log, [dir])
  config.refresh()
  agents.main.notify('info', `Added ${shortPath(dir)} to this session's workspace.`)
}
