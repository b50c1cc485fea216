import type { Turn } from '../turn.ts'

/** To be called before files are written. The function that it gives makes the text to add to the result after. */
export async function watchDiagnostics(turn: Turn, writes: string[] = []): Promise<() => Promise<string>> {
  const { agent, settings, context, signal } = turn
  if (writes.length === 0 || settings.languageServers.size === 0) return async () => ''
  const { watch } = await import('../../lsp/watch.ts')
  const { serverConfining } = await import('./sandbox.ts')
  const confining = () => serverConfining(agent, settings, context)
  const warn = (text: string): void => agent.main.notify('warning', text)
  return watch(
    { servers: agent.host.lsp, settings, confining, root: context.project.root, cwd: agent.cwd, signal, warn },
    writes,
  )
}
