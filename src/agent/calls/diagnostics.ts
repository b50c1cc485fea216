import { projectOf, servedBy, textOf } from '../../lsp/files.ts'
import { report } from '../../lsp/report.ts'
import { statOf } from '../../system/files.ts'
import { realPath } from '../../system/paths.ts'
import type { Turn } from '../turn.ts'

/** To be called before files are written. The function that it gives says what language servers make of the changes since. */
export async function watchDiagnostics(turn: Turn, writes: string[] = []): Promise<() => Promise<string>> {
  const { agent, settings, context, signal } = turn
  if (writes.length === 0 || settings.languageServers.size === 0) return async () => ''
  const { serverConfining } = await import('./sandbox.ts')
  const { root } = context.project
  const paths = [...new Set(writes.map(realPath))]
  const watched = [...settings.languageServers.values()].flatMap((config) => {
    const files = paths
      .filter(servedBy(config, root))
      .map((path) => ({ path, before: textOf(path), project: projectOf(config, root, path) }))
    const projects = [...new Set(files.map(({ project }) => project))]
    return projects.map((project) => ({ config, project, files: files.filter((file) => file.project === project) }))
  })
  return async () => {
    const reports = watched.map(async ({ config, project, files }) => {
      const changes = files
        .map((file) => ({ ...file, after: textOf(file.path) }))
        .filter(({ path, before, after }) => before !== after && (after !== undefined || !statOf(path)))
      if (changes.length === 0) return []
      // Asked only now, since the mode may change in mid-call.
      const confining = serverConfining(agent, settings, context)
      const server = await agent.host.lsp.serverFor(config, root, settings, confining, project)
      if (!server) return []
      const { checked, trouble } = await server.check(changes, signal)
      const sections = report(config.name, checked, paths, agent.cwd)
      if (!trouble) return sections
      const named = `The language server ${config.name} ${trouble}.`
      agent.main.notify('warning', named)
      return [...sections, `${named} A change is unchecked unless its result says what ${config.name} finds.`]
    })
    return (await Promise.all(reports)).flatMap((sections) => sections.map((text) => `\n\n${text}`)).join('')
  }
}
