import type { Settings } from '../settings/settings.ts'
import { statOf } from '../system/files.ts'
import { realPath } from '../system/paths.ts'
import { projectOf, servedBy, textOf } from './files.ts'
import { report } from './report.ts'
import type { Confining } from './server.ts'
import type { LanguageServers } from './servers.ts'

interface Needs {
  servers: LanguageServers
  settings: Settings
  /** Asked when a server is needed, since the mode may change in mid-call. */
  confining(): Confining | undefined
  root: string
  cwd: string
  signal: AbortSignal
  warn(text: string): void
}

/** Notes what the files hold. The function that it gives says what the servers make of the changes since. */
export function watch(
  { servers, settings, confining, root, cwd, signal, warn }: Needs,
  writes: string[],
): () => Promise<string> {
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
      const server = changes.length > 0 && (await servers.serverFor(config, root, settings, confining(), project))
      if (!server) return []
      const { checked, trouble } = await server.check(changes, signal)
      const sections = report(config.name, checked, paths, cwd)
      if (!trouble) return sections
      const named = `The language server ${config.name} ${trouble}.`
      warn(named)
      return [...sections, `${named} A change is unchecked unless its result says what ${config.name} finds.`]
    })
    return (await Promise.all(reports)).flatMap((sections) => sections.map((text) => `\n\n${text}`)).join('')
  }
}
